/** A parcel is a source's change in a form that any package can take. It is made once for a fleet. */
import type { Blame } from '../blame/origins.js';
import {
  changesBetween,
  valuesOf,
  withOnly,
  withoutChanges,
  type Pair,
  type SourceChange,
} from '../carry/changes.js';
import { leftBehind, reasonOf, type LeftBehind } from '../carry/left-behind.js';
import { sharedPath } from '../carry/overrides.js';
import type { Render } from '../carry/own-labels.js';
import { portableOf, type Portable } from '../carry/portable.js';
import { settingsOfBoth } from '../carry/site-terms.js';
import { refusal } from '../errors.js';
import { putAt, valueAt } from '../fields/access.js';
import { changeKind, plainChange } from '../fields/diff.js';
import { hasIndex, startsWith } from '../fields/path.js';
import { KeysMemo } from '../memoise.js';
import { earlierForms } from '../merge/match.js';
import type { Change, Conflict } from '../merge/outcome.js';
import type { FileTree } from '../package/files.js';
import { overrideLines } from '../package/overrides.js';
import { asText, readPackage, type Package } from '../package/package.js';
import { describeResource, withRoot } from '../package/resource.js';
import { schemaOf, schemasOf } from '../package/schemas.js';
import type { FunctionRunner } from '../pipeline/function.js';
import type { SchemaRegistry } from '../schema/registry.js';
import { definitionsOf, governanceOf } from './governance.js';
import { renderedBy } from './local-pipeline.js';
import { mergeRevisions } from './merge.js';
import type { CarryInput } from './tasks.js';

export interface Parcel extends Pair<FileTree> {
  /** These are the changes that it holds. */
  readonly changes: readonly SourceChange[];
  readonly leftBehind: readonly LeftBehind[];
  /** The source met these in its own rebase, and the parcel holds what it decided. */
  readonly decided: readonly Conflict[];
}

export function describeChange(change: SourceChange): Change {
  const { file, old, now, path } = change;
  const shown = now ?? old;
  if (!shown) return { file, change: 'changed' };
  const place = { file, resource: describeResource(shown.root) };
  if (path.length === 0) return { ...place, change: changeKind(old, now) };
  return { ...place, ...plainChange({ path, ...valuesOf(change) }) };
}

/** Gives the earlier revision as if it had stood on the later one's upstream, so that only edits differ. */
function onLaterUpstream(before: Package, input: CarryInput): [Package, readonly Conflict[]] {
  const { fromUpstream = new Map(), toUpstream } = input;
  if (!input.leavesUpgradeOut || !toUpstream) return [before, []];
  const sides = {
    base: readPackage(fromUpstream),
    upstream: readPackage(toUpstream),
    local: before,
  };
  const options = { standing: 'local', mode: 'rebase', definitions: definitionsOf(input) } as const;
  const { package: merged, conflicts } = mergeRevisions(sides, options);
  return [asText(merged), conflicts];
}

/** A list that goes by position is one change, so an override inside it gets the value that it had. */
function withOverriddenAsBefore(
  before: Package,
  { package: after, overridden }: Portable,
  schemas: SchemaRegistry,
): Package {
  const earlier = earlierForms(before, after);
  const resources = after.resources.map((now, at) => {
    const [old, schema] = [earlier.get(now), schemaOf(now.root, schemas)];
    let { root } = now;
    for (const own of overridden[at] ?? []) {
      if (!old || !hasIndex(own)) continue;
      const path = sharedPath(own, [root, old.root], schema);
      if (valueAt(old.root, path.slice(0, -1), schema))
        root = putAt(root, path, valueAt(old.root, path, schema), schema);
    }
    return withRoot(now, root);
  });
  return asText({ ...after, resources });
}

/** A value that an override or a function has taken over reads as the blueprint's again, which is no change. */
function takenOverAmong(
  changes: readonly SourceChange[],
  after: Package,
  { overridden, replaced }: Portable,
): SourceChange[] {
  const pathsIn = new Map(
    after.resources.map((each, at) => [each, [...(overridden[at] ?? []), ...(replaced[at] ?? [])]]),
  );
  return changes.filter(
    ({ now, path }) => now && pathsIn.get(now)?.some((own) => startsWith(path, own)),
  );
}

const SEALED_OVERRIDE = 'it is encrypted, and holds an override of the source';

/** An override is still in a portable file only where the file's seal kept it there. */
function filesWithOverrides({ resources }: Package): Set<string> {
  return new Set(
    resources.filter(({ root }) => overrideLines(root).length > 0).map(({ file }) => file),
  );
}

/** What is gone has no blame, so the source's pipeline is asked whether it removes that. */
async function removedByFunctions(
  before: Package,
  changes: readonly SourceChange[],
  render: Render,
): Promise<SourceChange[]> {
  const removals = changes.filter((each) => each.old && !valuesOf(each).after);
  if (removals.length === 0) return [];
  const forms = await render(before.resources);
  return removals.filter(({ old, path, schema }) => {
    const form = old && forms?.get(old);
    if (!form || path.length === 0) return form === null;
    // A function that rewrote an item's key has not removed the item.
    const holder = typeof path.at(-1) === 'string' && valueAt(form, path.slice(0, -1), schema);
    return holder && !valueAt(form, path, schema);
  });
}

function checkChosen(changes: readonly SourceChange[], only: readonly string[] = []): void {
  const unknown = only.find((id) => !changes.some((each) => each.id === id));
  if (unknown === undefined) return;
  const message = `the source has no change ${JSON.stringify(unknown)} to carry between these revisions`;
  throw refusal('INVALID_RESOLUTION', [{ severity: 'error', message }]);
}

async function pack(input: CarryInput, functions: FunctionRunner): Promise<Parcel> {
  const { from, to, fromUpstream, toUpstream, blames, only } = input;
  const definitions = definitionsOf(input);
  const stored = { before: readPackage(from), after: readPackage(to) };
  const schemas = schemasOf([stored.after, stored.before], definitions);
  const rendererOf = (files: FileTree, upstream?: FileTree): Render => {
    const setting = { ancestors: upstream ? [upstream] : [], definitions: input.definitions };
    const site = readPackage(files);
    return (resources) =>
      renderedBy(site, { ...site, resources }, governanceOf(setting, functions));
  };
  const settings = settingsOfBoth(stored);
  const portable = (files: FileTree, blame: Blame, upstream?: FileTree): Promise<Portable> =>
    portableOf({ files, blame, upstream, settings }, definitions, rendererOf(files, upstream));
  const portables = {
    before: await portable(from, blames.from, fromUpstream),
    after: await portable(to, blames.to, toUpstream),
  };
  const [before, met] = onLaterUpstream(portables.before.package, input);
  const whole = { before, after: withOverriddenAsBefore(before, portables.after, schemas) };
  const all = changesBetween(whole, schemas);
  const removed = await removedByFunctions(before, all, rendererOf(to, toUpstream));
  const own = [...new Set([...removed, ...takenOverAmong(all, whole.after, portables.after)])];
  // The rest is compared anew, since a file's comments may now be all that it has to carry.
  const rest = own.length > 0 && withoutChanges(whole, own);
  const sides = rest ? { before: readPackage(rest.before), after: readPackage(rest.after) } : whole;
  const changes = rest ? changesBetween(sides, schemas) : all;
  const held = filesWithOverrides(sides.after);
  const edits = changes.filter(({ file }) => !held.has(file));
  checkChosen(edits, only);
  const taken = new Set(edits.filter(({ id }) => only?.includes(id) ?? true));
  const reason = reasonOf({ by: 'function' });
  return {
    ...withOnly(sides, edits, (change) => taken.has(change)),
    changes: [...taken],
    leftBehind: [
      ...leftBehind(stored, portables, changes, schemas),
      ...changes
        .filter(({ file }) => held.has(file))
        .map((each) => ({ ...describeChange(each), reason: SEALED_OVERRIDE })),
      ...removed.map((each) => ({ ...describeChange(each), reason })),
    ],
    decided: taken.size === edits.length ? met : [],
  };
}

const parcels = new KeysMemo<{ parcel?: Parcel }>();

export async function parcelOf(input: CarryInput, functions: FunctionRunner): Promise<Parcel> {
  const { to, from, toUpstream, fromUpstream, definitions, blames, leavesUpgradeOut, only } = input;
  const values = JSON.stringify([blames, leavesUpgradeOut, only]);
  const kept = parcels.obtain(
    [to, from, toUpstream, fromUpstream, definitions, values],
    () => ({}),
  );
  return (kept.parcel ??= await pack(input, functions));
}
