/**
 * Resolving conflicts on a draft. The merge is run with a conflict settled each way, and the
 * difference between the two is merged into the draft. So any conflict (a field, a resource, a file,
 * a subpackage) resolves alike, and later edits to the draft stay.
 */
import { isExactNumber } from '#json/numbers.js';
import { withValues } from '../bindings/resolve.js';
import type { Edits } from '../control/edits.js';
import type { ControlledOutcome, Governance } from '../control/render.js';
import { refusal } from '../errors.js';
import { parsePath, startsWith } from '../fields/path.js';
import type { Choice } from '../merge/ledger.js';
import { candidatesOf, Matching } from '../merge/match.js';
import { readSides, type MergeOutcome } from '../merge/merge.js';
import type { Conflict } from '../merge/outcome.js';
import { requireKptfile, type FileTree } from '../package/files.js';
import { overridesOf, withOverrideLines } from '../package/overrides.js';
import { asText, readPackage, writePackage, type Package } from '../package/package.js';
import { describeResource, withRoot } from '../package/resource.js';
import { replacedLocalEdits } from './local-edits.js';
import { mergeRevisions } from './merge.js';
import { conflictFinding, Merger } from './rebase.js';
import type { Resolution, ResolveInput } from './tasks.js';
import { renderWrite } from './write.js';

function conflictFor({ conflicts }: ResolveInput, { id, take }: Resolution): Conflict {
  const conflict = conflicts.find((each) => each.id === id);
  if (!conflict)
    throw refusal('INVALID_RESOLUTION', [
      { severity: 'error', message: `the draft has no conflict ${JSON.stringify(id)}` },
    ]);
  if (conflict.resolution === 'policy' && take !== 'upstream')
    throw refusal('POLICY_VIOLATION', [conflictFinding(conflict)]);
  return conflict;
}

type Remerge = (
  choices: ReadonlyMap<string, Choice>,
) => Promise<Pick<MergeOutcome, 'package' | 'conflicts'>>;

/** One choice serves both merges of a carry, since a clash at one place has one id. */
function remergeOf(input: ResolveInput, governance: Governance): Remerge {
  const merger = new Merger(readSides(input), input.mode, governance);
  const { carriedBefore: base, carriedAfter: upstream } = input;
  const late = new Set(input.conflicts.flatMap(({ id, merge }) => (base && merge ? id : [])));
  return async (choices) => {
    // The carry would take a new value for the one that it replaces, if the rebase had put it there.
    const early = [...choices].filter(
      ([id, choice]) => typeof choice === 'string' || !late.has(id),
    );
    const first = await merger.merge({ standing: 'local', choices: new Map(early) });
    if (!base || !upstream) return first;
    const sides = readSides({ base, upstream, local: writePackage(first.package) });
    const carrier = new Merger(sides, 'carry', governance);
    const second = await carrier.merge({ standing: 'local', choices });
    return { ...second, conflicts: [...first.conflicts, ...second.conflicts] };
  };
}

/** An override that kept local's value would go on to pin upstream's against the function. */
function withoutOverridesAt(pkg: Package, conflicts: readonly Conflict[]): Package {
  const resources = pkg.resources.map((each) => {
    const overrides = overridesOf(each.root);
    if (overrides.length === 0) return each;
    const paths = conflicts.flatMap(({ file, resource, path }) =>
      path && file === each.file && resource === describeResource(each.root)
        ? [parsePath(path)]
        : [],
    );
    const kept = overrides.filter(
      ({ path, fault }) => fault || !paths.some((outer) => startsWith(path, outer)),
    );
    if (kept.length === overrides.length) return each;
    return withRoot(
      each,
      withOverrideLines(
        each.root,
        kept.map(({ line }) => line),
      ),
    );
  });
  return { ...pkg, resources };
}

async function applied(
  draft: Package,
  resolutions: readonly Resolution[],
  input: ResolveInput,
  governance: Governance,
): Promise<Package> {
  const from = new Map<string, Choice>(input.conflicts.map(({ id, took }) => [id, took]));
  const to = new Map(from);
  const moved = resolutions.filter((resolution) => {
    const { id, path, took, resolution: earlier } = conflictFor(input, resolution);
    // Keeping a whole resource or file must not take back what was done to it since.
    if (
      earlier === 'policy' ||
      (resolution.take === took && path === undefined && earlier !== 'value')
    )
      return false;
    if (resolution.take !== 'value')
      from.set(id, resolution.take === 'local' ? 'upstream' : 'local');
    to.set(id, resolution.take === 'value' ? { value: resolution.value } : resolution.take);
    return true;
  });
  if (moved.length === 0) return draft;

  const remerge = remergeOf(input, governance);
  const [before, after] = [await remerge(from), await remerge(to)];
  // One conflict may arise only from the side that stands in another, as a repeated name does.
  const current = new Set([...before.conflicts, ...after.conflicts].map(({ id }) => id));
  const stale = moved.find(({ id }) => !current.has(id));
  if (stale) {
    const message =
      'the merge no longer gives this conflict; edit the draft and accept it, or rebase again';
    throw refusal('INVALID_RESOLUTION', [
      { ...conflictFinding(conflictFor(input, stale)), code: undefined, message },
    ]);
  }
  const sides = { base: asText(before.package), upstream: asText(after.package), local: draft };
  const { package: merged } = mergeRevisions(sides, {
    standing: 'upstream',
    mode: 'refresh',
    definitions: governance.definitions,
  });
  const yielded = moved.flatMap((each) =>
    each.take === 'upstream' ? conflictFor(input, each) : [],
  );
  return asText(withoutOverridesAt(merged, yielded));
}

/**
 * A new value is an edit, and so is local's: a function's value causes no conflict. A whole map or
 * list of local's is not, since it may hold functions' values too: `replacedInWholes` looks inside.
 */
function isEdit({ take }: Resolution, { path, local }: Conflict): boolean {
  const isSingle =
    path !== undefined && (typeof local !== 'object' || local === null || isExactNumber(local));
  return take === 'value' || (take === 'local' && isSingle);
}

/** The edits inside the maps, lists and resources that came back from local, if the render replaced any. */
async function replacedInWholes(
  draft: Package,
  render: ControlledOutcome,
  input: ResolveInput,
  governance: Governance,
): Promise<Edits | undefined> {
  const merger = new Merger(readSides(input), input.mode, governance);
  const { resources, package: merged } = await merger.merge({ standing: 'local' });
  const mergeOf = new Map([...resources].map(([merge, result]) => [result, merge]));
  const news = candidatesOf(draft.resources, draft.folders);
  const olds = candidatesOf(merged.resources, merged.folders);
  const { partners } = new Matching(olds, news).byIdentity().byName();
  return replacedLocalEdits({
    outcome: render,
    merges: news.map((each) => partners.get(each)).map((old) => old && mergeOf.get(old.resource)),
    sides: merger.sides,
    governance,
    rendering: () => merger.rendering(),
  });
}

export interface ResolveOutcome {
  readonly render: ControlledOutcome;
  readonly conflicts: Conflict[];
  /** What was rendered, and what its edits were found against. */
  readonly submitted: Package;
  readonly previous: Package;
}

export async function resolveConflicts(
  input: ResolveInput,
  governance: Governance,
): Promise<ResolveOutcome> {
  const edits = input.resolutions.filter((each) => isEdit(each, conflictFor(input, each)));
  const sides = input.resolutions.filter((each) => !edits.includes(each));
  const withSides = (files: FileTree): Promise<Package> =>
    applied(readPackage(files), sides, input, governance);
  const sided = await withSides(input.files);
  const previous = input.previous ? await withSides(input.previous) : sided;
  const edited = withValues(await applied(sided, edits, input, governance), input);
  requireKptfile(edited.files);
  let render = await renderWrite(edited, previous, governance);
  if (render.written.length > 0 && sides.some(({ take }) => take === 'local')) {
    const inWholes = await replacedInWholes(edited, render, input, governance);
    if (inWholes) render = await renderWrite(edited, previous, governance, inWholes);
  }

  const taken = new Map(input.resolutions.map(({ id, take }) => [id, take]));
  const conflicts = input.conflicts.map((conflict): Conflict => {
    const take = conflict.resolution === 'policy' ? undefined : taken.get(conflict.id);
    return take
      ? { ...conflict, resolution: take, took: take === 'value' ? conflict.took : take }
      : conflict;
  });
  return { render, conflicts, submitted: edited, previous };
}
