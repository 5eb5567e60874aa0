/** The difference between two revisions, by file, resource and field. */
import { FILE_HEADERS_ONLY, formatPatch, structuredPatch, type StructuredPatchHunk } from 'diff';
import { printJson } from '#json/numbers.js';
import {
  changeKind,
  diffFields,
  plainChange,
  type FieldChange,
  type PlainChange,
} from '../fields/diff.js';
import { resourceChanges } from '../merge/changes.js';
import { earlierForms } from '../merge/match.js';
import { fileValue } from '../merge/other-files.js';
import { comparePaths, sameBytes, sameFile } from '../package/files.js';
import { markAsCopyOf, markedIdentity, takesMarks } from '../package/marks.js';
import { OVERRIDES } from '../package/overrides.js';
import { readPackage, writePackage, type Package } from '../package/package.js';
import { describeResource, withRoot, type Resource } from '../package/resource.js';
import { schemaOf, schemasOf } from '../package/schemas.js';
import type { SchemaRegistry } from '../schema/registry.js';
import { PackageSecrets } from '../secrets/package.js';
import { plainMaskedChange } from '../secrets/values.js';
import { splitLines } from '../yaml/lines.js';
import { nodeAt } from '../yaml/node.js';
import { decodeText } from '../yaml/text.js';
import { definitionsOf } from './governance.js';
import type { DiffInput, FileDiff, ResourceDiff } from './tasks.js';

/** The search for the shortest patch is quadratic in this. */
const MOST_EDITED_LINES = 4000;

/** The hunk, with the lines that two other texts have in the same places. */
function relined(
  hunk: StructuredPatchHunk,
  olds: readonly string[],
  news: readonly string[],
): StructuredPatchHunk {
  let [old, now] = [hunk.oldStart - 1, hunk.newStart - 1];
  const lines = hunk.lines.map((line) => {
    if (line.startsWith('-')) return `-${olds[old++]}`;
    if (line.startsWith('+')) return `+${news[now++]}`;
    if (!line.startsWith(' ')) return line;
    // A value may be a Secret's on one side only.
    const [was, is] = [olds[old++], news[now++]];
    return ` ${was === line.slice(1) ? is : was}`;
  });
  return { ...hunk, lines };
}

/** The real texts are compared, so a Secret's value that changed shows as a line that did. */
function patchOf(path: string, input: DiffInput, secrets?: PackageSecrets): string | undefined {
  const [before, after] = [input.before.get(path), input.after.get(path)];
  if ([before, after].some((file) => file && !decodeText(file.bytes))) return undefined;
  if (sameBytes(before, after)) return '';
  const [from, to] = [before ? `a/${path}` : '/dev/null', after ? `b/${path}` : '/dev/null'];
  const [old, now] = [fileValue(before) ?? '', fileValue(after) ?? ''];
  const shownOld = secrets?.maskedText(input.before, path) ?? old;
  const shownNow = secrets?.maskedText(input.after, path) ?? now;
  const options = { context: 3, maxEditLength: MOST_EDITED_LINES };
  const patch =
    before && after
      ? structuredPatch(from, to, old, now, undefined, undefined, options)
      : undefined;
  if (patch) {
    const [olds, news] = [shownOld.split('\n'), shownNow.split('\n')];
    const hunks = patch.hunks.map((hunk) => relined(hunk, olds, news));
    return formatPatch({ ...patch, hunks }, FILE_HEADERS_ONLY);
  }
  const [removed, added] = [splitLines(shownOld), splitLines(shownNow)];
  const signed = (sign: string, lines: readonly string[]): string =>
    lines
      .map(
        (line) => sign + (line.endsWith('\n') ? line : `${line}\n\\ No newline at end of file\n`),
      )
      .join('');
  const range = ({ length }: readonly string[]): string => `${Math.min(length, 1)},${length}`;
  return `--- ${from}\n+++ ${to}\n@@ -${range(removed)} +${range(added)} @@\n${signed('-', removed)}${signed('+', added)}`;
}

/** Identity marks are bookkeeping, but an override is something that a reviewer must see. */
function fieldChanges(old: Resource, now: Resource, schemas: SchemaRegistry): FieldChange[] {
  const path = ['metadata', 'annotations', OVERRIDES];
  const overrides = diffFields(
    nodeAt(old.root, ...path),
    nodeAt(now.root, ...path),
    undefined,
    path,
  );
  return [...resourceChanges(old, now, schemaOf(now.root, schemas)), ...overrides];
}

function resourceDiffs(
  before: Package,
  after: Package,
  schemas: SchemaRegistry,
  secrets: PackageSecrets | undefined,
  withContent?: boolean,
): Map<string, ResourceDiff[]> {
  const earlier = earlierForms(before, after);
  const byFile = new Map<string, ResourceDiff[]>();
  const plain = (change: FieldChange): PlainChange =>
    secrets ? plainMaskedChange(change, secrets) : plainChange(change);
  const add = (shown: Resource, old: Resource | undefined, now: Resource | undefined): void => {
    const fields = old && now ? fieldChanges(old, now, schemas) : [];
    const hasMoved = old !== undefined && old.file !== shown.file;
    if (old && now && fields.length === 0 && !hasMoved) return;
    const diff = {
      resource: describeResource(shown.root),
      change: changeKind(old, now),
      ...(hasMoved && { movedFrom: old.file }),
      fields: fields.map(plain),
      ...(withContent &&
        !old && { content: plain({ path: [], before: old, after: shown.root }).after }),
    };
    if (!byFile.get(shown.file)?.push(diff)) byFile.set(shown.file, [diff]);
  };
  for (const now of after.resources) add(now, earlier.get(now), now);
  const kept = new Set(earlier.values());
  for (const old of before.resources) if (!kept.has(old)) add(old, old, undefined);
  return byFile;
}

/** The files whose new bytes are just what marking their old resources gives. */
function filesOnlyMarked(
  before: Package,
  after: Package,
  told: ReadonlyMap<string, unknown>,
): Set<string> {
  const isOpen = (file: string): boolean =>
    !told.has(file) && !sameBytes(before.files.get(file), after.files.get(file));
  const copies = new Map<string, Resource[]>();
  for (const copy of after.resources.toReversed()) {
    if (!copies.get(copy.file)?.push(copy) && isOpen(copy.file)) copies.set(copy.file, [copy]);
  }
  if (copies.size === 0) return new Set();
  const resources = before.resources.map((old) => {
    const copy = copies.get(old.file)?.pop();
    const isMarked = copy && takesMarks(old) && markedIdentity(copy.root);
    return isMarked ? withRoot(old, markAsCopyOf(old.root, copy.root)) : old;
  });
  const marked = writePackage({ ...before, resources });
  return new Set(
    [...copies.keys()].filter((file) => sameFile(marked.get(file), after.files.get(file))),
  );
}

export function diffTrees(input: DiffInput): FileDiff[] {
  const [before, after] = [readPackage(input.before), readPackage(input.after)];
  const secrets = input.reveal ? undefined : new PackageSecrets([input.before, input.after]);
  const schemas = schemasOf([after, before], definitionsOf(input));
  const resources = resourceDiffs(before, after, schemas, secrets, input.isForSummary);
  const onlyMarked = filesOnlyMarked(before, after, resources);
  const paths =
    input.page?.files ??
    [...new Set([...input.before.keys(), ...input.after.keys()])].sort(comparePaths);
  const diffs: FileDiff[] = [];
  let room = input.page?.room ?? Infinity;
  for (const file of paths) {
    const [old, now] = [input.before.get(file), input.after.get(file)];
    if (sameFile(old, now)) continue;
    const patch = input.isForSummary ? undefined : patchOf(file, input, secrets);
    const hasNewMode = now !== undefined && now.executable !== (old?.executable ?? false);
    const diff = {
      file,
      change: changeKind(old, now),
      ...(patch !== undefined && { patch }),
      ...(hasNewMode && { executable: now.executable }),
      ...(onlyMarked.has(file) && { marksOnly: true }),
      resources: resources.get(file) ?? [],
    };
    if (input.page) room -= printJson(diff).length;
    if (room < 0 && diffs.length > 0) break;
    diffs.push(diff);
  }
  return diffs;
}
