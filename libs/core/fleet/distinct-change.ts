/** The key under which packages that changed alike are reviewed together. */
import { hash } from 'node:crypto';
import { printJson } from '#json/numbers.js';
import { valueAt } from '../fields/access.js';
import { parsePath } from '../fields/path.js';
import type { Finding } from '../findings.js';
import { Memo } from '../memoise.js';
import { candidatesOf, Matching, type Candidate } from '../merge/match.js';
import type { Conflict, Place } from '../merge/outcome.js';
import { sameBytes, sameFile, type FileTree } from '../package/files.js';
import { readPackage, type Package } from '../package/package.js';
import { describeResource, isKptfile, isNamed, type Resource } from '../package/resource.js';
import { schemaOf, schemasOf } from '../package/schemas.js';
import type { SchemaRegistry } from '../schema/registry.js';
import { PackageSecrets } from '../secrets/package.js';
import { maskConflict, type Flagged } from '../secrets/places.js';
import { fromJson, type Json } from '../yaml/json.js';
import { slotsOf, type MapNode, type Node } from '../yaml/node.js';
import {
  commentDifferences,
  fieldDifferences,
  outerDifferences,
  textDifferences,
  valueDifference,
  type Difference,
  type MarkedDifference,
} from './differences.js';
import { localName, localPlaceholder, removesLocal, withKeptValue } from './local-sides.js';
import { ALL_OPEN, Placeholders, type ReplaceableNodes } from './placeholders.js';
import { settingsIn, type Setting } from './site-config.js';
import { withoutAffixes } from './site-values.js';

/** What all the members of a group have in common. */
export interface GroupChange {
  readonly differences: readonly Difference[];
  readonly conflicts: readonly Conflict[];
  /** Only warnings and errors are listed. */
  readonly findings: readonly Finding[];
}

export interface DistinctChange {
  readonly key: string;
  readonly change: GroupChange;
  /** What the placeholders stand for in this package. */
  readonly values: Readonly<Record<string, string>>;
}

export interface ChangedPackage {
  /** This is the package's path in its repository. */
  readonly package: string;
  readonly before: FileTree;
  readonly after: FileTree;
  /** The fields that functions wrote. */
  readonly written: readonly Place[] | 'all';
  readonly conflicts: readonly Conflict[];
  readonly findings: readonly Finding[];
  readonly definitions: readonly MapNode[];
  /** These are the package's own names for the image that the update moves. */
  readonly aliases?: readonly Setting[];
}

/** The sort is stable, so that the hunks of one text stay in their order. */
function sortedBy<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  const keyed = items.map((item) => ({ item, key: keyOf(item) }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key))).map(({ item }) => item);
}

function addTree(node: Node | undefined, nodes: Set<Node>): void {
  if (!node) return;
  nodes.add(node);
  for (const { value } of slotsOf(node)) addTree(value, nodes);
}

const KINDS_WITH_VALUES: readonly Difference['kind'][] = [
  'resource',
  'field',
  'item',
  'lines',
  'file',
];

interface KeyedDifference {
  readonly shown: Difference;
  readonly order: string;
  readonly digest: string;
}

const lastKeyed = new Memo<MarkedDifference, KeyedDifference>();

/** A difference that many packages share is hashed once. */
function keyed(
  difference: MarkedDifference,
  { file, resource }: Pick<Difference, 'file' | 'resource'>,
  isSecret: boolean,
): KeyedDifference {
  let known = lastKeyed.get(difference);
  if (known && known.shown.resource === resource && Boolean(known.shown.isSecret) === isSecret)
    return known;
  const { marks, ...plain } = difference;
  const shown = { ...(file ? { file } : { resource }), ...plain, ...(isSecret && { isSecret }) };
  const order = [file, resource, plain.path].join('\0');
  lastKeyed.set(difference, (known = { shown, order, digest: digestOf([shown, marks]) }));
  return known;
}

function digestOf(value: unknown): string {
  return hash('sha256', JSON.stringify(value)).slice(0, 32);
}

/** What a site added has no mark there, and its siblings have it under their own affixes. */
const bareNameIn =
  (pkg: Package) =>
  (name: string): string =>
    withoutAffixes(name, settingsIn(pkg))[0]?.[1].text ?? name;

class Comparison {
  readonly placeholders: Placeholders;
  private readonly before: Package;
  private readonly after: Package;
  private readonly schemas: SchemaRegistry;
  private readonly secrets: PackageSecrets;
  private readonly found: KeyedDifference[] = [];
  /** The files whose new bytes a change to one of their resources accounts for. */
  private readonly explained = new Set<string>();

  constructor(private readonly input: ChangedPackage) {
    this.before = readPackage(input.before);
    this.after = readPackage(input.after);
    this.schemas = schemasOf([this.after, this.before], input.definitions);
    this.secrets = new PackageSecrets([input.before, input.after]);
    this.placeholders = new Placeholders(input, this.before, this.after, this.secrets);
  }

  differences(): KeyedDifference[] {
    const { before, after } = this.input;
    const paths = new Set([...after.keys(), ...before.keys()]);
    for (const path of paths) if (sameFile(before.get(path), after.get(path))) paths.delete(path);
    const [olds = [], news = []] = [this.before, this.after].map(({ resources, folders }) =>
      candidatesOf(
        resources.filter(({ file }) => paths.has(file)),
        folders,
      ),
    );
    const { partners } = new Matching(olds, news)
      .byIdentity()
      .byName()
      .byStems(bareNameIn(this.before), bareNameIn(this.after))
      .byContent();
    const kept = new Set(partners.values());
    for (const now of news) this.compareResource(partners.get(now), now);
    for (const old of olds) if (!kept.has(old)) this.noteRemoval(old);
    const [held, holds] = [olds, news].map((all) => new Set(all.map((it) => it.resource.file)));
    for (const path of paths) this.compareFile(path, held?.has(path), holds?.has(path));
    return sortedBy(this.found, ({ order }) => order);
  }

  /** Turns the name that a report gives a resource into the one that its blueprint knows. */
  labelOf(name: string | undefined): string | undefined {
    if (name === undefined) return undefined;
    for (const { resources, folders } of [this.after, this.before]) {
      const named = resources.filter(({ root }) => describeResource(root) === name);
      const [candidate] = candidatesOf(named, folders);
      if (candidate) return this.label(candidate);
    }
    return this.placeholders.inMessage(name);
  }

  private label({ resource, folder, identity, isMarked }: Candidate): string {
    if (isKptfile(resource) || !isNamed(resource.root)) return resource.file;
    const { group, kind, namespace = '', name } = identity;
    const { placeholders } = this;
    const names = [namespace, name].filter(Boolean);
    const shared = isMarked
      ? names
      : names.map((each) => placeholders.for(placeholders.site.text(each)));
    const label = [group ? `${kind}.${group}` : kind, ...shared].join('/');
    return folder ? `${folder}: ${label}` : label;
  }

  private add(candidate: Candidate, differences: readonly MarkedDifference[]): void {
    if (differences.length === 0) return;
    const resource = this.label(candidate);
    const { file, root } = candidate.resource;
    const [place, name] = [{ resource }, describeResource(root)];
    this.explained.add(file);
    for (const difference of differences) {
      const isSecret = this.isSecret(difference, { file, resource: name, path: difference.path });
      this.found.push(keyed(difference, place, isSecret));
    }
  }

  private isSecret({ kind }: Difference, place: Place): boolean {
    return KINDS_WITH_VALUES.includes(kind) && this.secrets.hides(place);
  }

  /** Goes by file and kind, since a later function may have renamed the resource. */
  private writtenIn(old: Resource | undefined, now: Resource): ReplaceableNodes {
    const { written } = this.input;
    if (written === 'all') return ALL_OPEN;
    const [kind] = describeResource(now.root).split('/');
    const schema = schemaOf(now.root, this.schemas);
    const nodes = new Set<Node>();
    for (const { file, resource, path } of written) {
      if (file !== now.file || resource?.split('/')[0] !== kind) continue;
      if (path === undefined && resource !== describeResource(now.root)) continue;
      const steps = path === undefined ? [] : parsePath(path);
      for (const side of [old, now]) addTree(valueAt(side?.root, steps, schema), nodes);
    }
    return nodes;
  }

  private compareResource(old: Candidate | undefined, now: Candidate): void {
    const [before, after] = [old?.resource, now.resource];
    const open = this.writtenIn(before, after);
    const { placeholders } = this;
    for (const side of before ? [before, after] : [after]) placeholders.site.readSetters(side.root);
    const values = before
      ? fieldDifferences(before, after, schemaOf(after.root, this.schemas), placeholders, open)
      : [valueDifference('resource', undefined, placeholders.mask(after.root, open))];
    const moves: MarkedDifference[] =
      before && before.file !== after.file
        ? [{ kind: 'location', removed: before.file, added: after.file }]
        : [];
    if (before && moves.length > 0) this.explained.add(before.file);
    this.add(now, [...values, ...moves, ...commentDifferences(before, after)]);
  }

  /** Nobody knows who wrote a removed resource's values, so any of them may become a placeholder. */
  private noteRemoval(old: Candidate): void {
    this.placeholders.site.readSetters(old.resource.root);
    const removed = this.placeholders.mask(old.resource.root, ALL_OPEN);
    this.add(old, [valueDifference('resource', removed, undefined)]);
  }

  private compareFile(file: string, heldResources = false, holdsResources = false): void {
    const [old, now] = [this.input.before.get(file), this.input.after.get(file)];
    const isRead = (!old || heldResources) && (!now || holdsResources);
    let differences: Difference[] = [];
    if (isRead && this.explained.has(file))
      differences = now ? outerDifferences(file, old, now) : [];
    else if (!sameBytes(old, now)) differences = textDifferences(old, now);
    if (now && now.executable !== (old?.executable ?? false)) {
      differences.push({ kind: 'executable', added: now.executable });
    }
    for (const difference of differences)
      this.found.push(keyed(difference, { file }, this.isSecret(difference, { file })));
  }
}

/** A site's own lines shift the numbers of the contested ones. */
const NUMBERED_LINES = /^lines? [\d\W]+$/;

function sharedConflict(conflict: Flagged<Conflict>, comparison: Comparison): Flagged<Conflict> {
  const { placeholders } = comparison;
  const { id, file, resource, path, part, reason, took, resolution, merge, isSecret } = conflict;
  const isWhole = resource !== undefined && path === undefined;
  const [base, upstream] = [conflict.base, conflict.upstream].map((value): Json | undefined =>
    isWhole && value ? placeholders.mask(fromJson(value), ALL_OPEN).value : value,
  );
  const local = conflict.local === undefined ? undefined : localPlaceholder(conflict);
  if (local) placeholders.note(localName(conflict), printJson(maskConflict(conflict).local));
  const place = {
    file,
    resource: comparison.labelOf(resource),
    path: path && placeholders.site.text(path),
    part: part?.replace(NUMBERED_LINES, 'some lines'),
  };
  return { id, ...place, reason, base, upstream, local, took, resolution, merge, isSecret };
}

/** Where the result doesn't hold a conflict's local side, a difference takes that away. */
function withoutLocalSide(
  differences: KeyedDifference[],
  conflict: Conflict,
  comparison: Comparison,
): KeyedDifference[] {
  const { local, took, resolution } = conflict;
  if (local === undefined || (took === 'local' && (resolution ?? took) === took))
    return differences;
  const shared = sharedConflict(conflict, comparison);
  const sides = [local, comparison.placeholders.mask(fromJson(local), ALL_OPEN).value];
  return differences.map((each) => {
    if (!sides.some((side) => removesLocal(each.shown, shared, side))) return each;
    const placeholder = localPlaceholder(conflict);
    const removed = each.shown.kind === 'lines' ? [placeholder] : placeholder;
    const shown = { ...each.shown, removed };
    return { ...each, shown, digest: digestOf([shown, conflict.id]) };
  });
}

function sharedFinding(finding: Finding, comparison: Comparison): Finding {
  const { placeholders } = comparison;
  const { severity, code, function: step, file, path } = finding;
  const resource = comparison.labelOf(finding.resource);
  const told =
    code === 'MASKED_CHANGE'
      ? withKeptValue(finding.message, (kept, cause) => {
          const name = `kept.${digestOf(placeholders.inMessage(cause)).slice(0, 6)}`;
          placeholders.note(name, kept);
          return `\${${name}}`;
        })
      : finding.message;
  const place = { file, resource, path: path && placeholders.site.text(path) };
  return { severity, code, function: step, ...place, message: placeholders.inMessage(told) };
}

export function distinctChange(input: ChangedPackage): DistinctChange {
  const comparison = new Comparison(input);
  const differences = input.conflicts.reduce(
    (all, conflict) => withoutLocalSide(all, conflict, comparison),
    comparison.differences(),
  );
  const conflicts = sortedBy(
    input.conflicts.map((conflict) => sharedConflict(conflict, comparison)),
    ({ id }) => id,
  );
  const findings = sortedBy(
    input.findings
      .filter(({ severity }) => severity !== 'info')
      .map((finding) => sharedFinding(finding, comparison)),
    (finding) => JSON.stringify(finding),
  );
  return {
    key: digestOf([differences.map(({ digest }) => digest), conflicts, findings]),
    change: { differences: differences.map(({ shown }) => shown), conflicts, findings },
    values: comparison.placeholders.values(),
  };
}
