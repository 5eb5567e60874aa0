/**
 * Waivers change what a task starts from, and not how it works. An upstream hands down its locked
 * values, a rebase finds a waived value on all three sides, and an ended waiver's value is put back.
 */
import { handedDown, withEditedRoots, type RootEdit } from '../control/handed-down.js';
import { inheritanceFrom } from '../control/inheritance.js';
import {
  isInForce,
  placesAmong,
  resourceKeys,
  waivedPlaces,
  type WaivedPlace,
} from '../control/waivers.js';
import { locate, valueAt } from '../fields/access.js';
import { formatPath, isIndex, overlaps } from '../fields/path.js';
import { hasRoomFor, transplant } from '../fields/transplant.js';
import type { Finding } from '../findings.js';
import { withoutBookkeeping } from '../merge/bookkeeping.js';
import { candidatesOf, matchResources, type Candidate } from '../merge/match.js';
import { readSides } from '../merge/merge.js';
import { eachSide } from '../merge/sides.js';
import type { FileTree } from '../package/files.js';
import { readPackage, type Package } from '../package/package.js';
import { describeResource, type Resource } from '../package/resource.js';
import { schemasOf } from '../package/schemas.js';
import { sameValue } from '../yaml/equality.js';
import { definitionsOf } from './governance.js';
import type { EngineTasks, MergeInput, MergeSides, Rendered, TaskContext } from './tasks.js';

export const WAIVER_ENDED = 'WAIVER_ENDED';

function placesIn(files: FileTree | undefined, context: TaskContext): WaivedPlace[] {
  if (!files || !context.waivers) return [];
  const pkg = readPackage(files);
  const inheritance = inheritanceFrom(handedDown(context.ancestors));
  return waivedPlaces(pkg, inheritance, context.waivers, schemasOf([pkg], definitionsOf(context)));
}

function endedIn(files: FileTree | undefined, context: TaskContext): WaivedPlace[] {
  return placesIn(files, context).filter(({ hasEnded }) => hasEnded);
}

/** Only what is still locked goes back, where a waiver covers more. */
function returned(files: FileTree, ended: readonly WaivedPlace[]): FileTree {
  const edits = ended.flatMap(({ original, heir, path, schema, unwaived }) => {
    const locked = withoutBookkeeping(original.root);
    return unwaived
      .flatMap((lock) => locate(locked, lock.path, schema))
      .filter((place) => overlaps(place.path, path))
      .map((place): RootEdit => {
        const deeper = place.path.length > path.length ? place.path : path;
        return [heir, (root) => transplant(root, locked, deeper, schema)];
      });
  });
  return withEditedRoots(files, edits);
}

function withReturns<Output extends Rendered>(
  output: Output,
  ended: readonly WaivedPlace[],
): Output {
  if (ended.length === 0) return output;
  const warnings = ended.map(({ heir, path }): Finding => {
    const place = {
      file: heir.file,
      resource: describeResource(heir.root),
      path: formatPath(path),
    };
    const message = "its waiver has ended, so it has upstream's value again";
    return { severity: 'warning', code: WAIVER_ENDED, ...place, message };
  });
  const distinct = new Map(warnings.map((each) => [JSON.stringify(each), each]));
  const results = [...output.render.results, ...distinct.values()];
  return { ...output, render: { ...output.render, results } };
}

/** The first ancestor has the files of `tree`. */
function asHandedDown(tree: FileTree, ancestors: readonly FileTree[] = []): FileTree {
  const [first] = handedDown(ancestors);
  return first && first !== ancestors[0] ? first : tree;
}

/** A position names the same item only while upstream leaves that item alone. */
function namesSameItem(
  old: Resource | undefined,
  { original, path, schema }: WaivedPlace,
): boolean {
  const end = path.findLastIndex(isIndex);
  const item = path.slice(0, end + 1);
  if (end < 0 || !old) return true;
  return sameValue(valueAt(old.root, item, schema), valueAt(original.root, item, schema));
}

/** Base and upstream get each waived value, so the merge sees no change there and no broken lock. */
function withWaivedValues<Input extends TaskContext & MergeSides>(input: Input): Input {
  const { upstream, locks } = inheritanceFrom(handedDown(input.ancestors));
  if (!input.waivers || !upstream) return input;
  const { base, local } = readSides(input);
  const candidates = (pkg: Package): readonly Candidate[] =>
    candidatesOf(pkg.resources, pkg.folders);
  const matches = matchResources(candidates(base), candidates(upstream), candidates(local));
  const resources = matches.flatMap((match) => {
    const [old, original, heir] = [match.base, match.upstream, match.local].map(
      (it) => it?.resource,
    );
    return original ? { old, original, heir, locks: locks.get(original) ?? [] } : [];
  });
  // A waiver follows a resource that upstream has renamed.
  const [oldKeys, keys] = [resourceKeys(base), resourceKeys(upstream)];
  const renamed = new Map(
    resources.map((it) => [it.old && oldKeys.get(it.old), keys.get(it.original)]),
  );
  const waivers = input.waivers.map((waiver) => ({
    ...waiver,
    keys: waiver.keys.map((key) => renamed.get(key) ?? key),
  }));
  const schemas = schemasOf([upstream, local], definitionsOf(input));
  const olds = new Map(resources.map(({ original, old }) => [original, old]));
  const [ofBase, ofUpstream]: [RootEdit[], RootEdit[]] = [[], []];
  for (const place of placesAmong(resources, upstream, waivers, schemas).filter(isInForce)) {
    const { original, heir, path, schema } = place;
    const old = olds.get(original);
    if (!namesSameItem(old, place)) continue;
    const edit: RootEdit[1] = (root) =>
      transplant(root, withoutBookkeeping(heir.root), path, schema);
    ofUpstream.push([original, edit]);
    if (old && hasRoomFor(old.root, path, schema)) ofBase.push([old, edit]);
  }
  return {
    ...input,
    waivers,
    base: withEditedRoots(input.base, ofBase),
    upstream: withEditedRoots(upstream.files, ofUpstream),
  };
}

type Sides = TaskContext & MergeSides & Pick<MergeInput, 'formerAncestors'>;

/** A rebase merges what its upstream hands down. A fleet gets the same trees each time. */
export function withSidesHandedDown<Input extends Sides>(input: Input): Input {
  if (input.mode !== 'rebase') return input;
  const base = asHandedDown(input.base, input.formerAncestors);
  const upstream = asHandedDown(input.upstream, input.ancestors);
  return { ...input, base, upstream, formerAncestors: undefined };
}

function rebasing<Input extends Sides>(input: Input): Input {
  return withWaivedValues(withSidesHandedDown(input));
}

function withoutEnded(files: FileTree, context: TaskContext): FileTree {
  return returned(files, endedIn(files, context));
}

/** A rebase needs none of this, since it puts in locked values anyway. */
function refreshing<Input extends TaskContext & MergeSides>(input: Input): Input {
  if (!input.waivers) return input;
  return { ...input, ...eachSide(readSides(input), ({ files }) => withoutEnded(files, input)) };
}

export function underWaivers(tasks: EngineTasks): EngineTasks {
  return {
    ...tasks,

    async write(input) {
      const { previous } = input;
      const held = endedIn(previous, input);
      if (!previous || held.length === 0) return tasks.write(input);
      // Whoever writes the value anew is refused instead.
      const ended = endedIn(input.files, input).filter(({ key, path }) =>
        held.some((each) => each.key === key && formatPath(each.path) === formatPath(path)),
      );
      const trees = { files: returned(input.files, ended), previous: returned(previous, held) };
      return withReturns(await tasks.write({ ...input, ...trees }), ended);
    },

    clone: async (input) =>
      tasks.clone({ ...input, upstream: asHandedDown(input.upstream, input.ancestors) }),

    async merge(input) {
      if (input.mode === 'rebase') return tasks.merge(rebasing(input));
      const merged = await tasks.merge(refreshing(input));
      const ended = [input.local, input.upstream].flatMap((files) => endedIn(files, input));
      return withReturns(merged, ended);
    },

    async resolve(input) {
      const sides = input.mode === 'rebase' ? rebasing(input) : refreshing(input);
      const ended = endedIn(input.files, sides);
      const previous = input.previous && withoutEnded(input.previous, sides);
      const files = returned(input.files, ended);
      return withReturns(await tasks.resolve({ ...sides, files, previous }), ended);
    },

    liftedRules: async ({ formerAncestors, ancestors }) =>
      tasks.liftedRules({
        formerAncestors: handedDown(formerAncestors),
        ancestors: handedDown(ancestors),
      }),
  };
}
