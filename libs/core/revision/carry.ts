/** A carry is a merge of a parcel. Where the target follows the source's upgrade, a rebase comes first. */
import { isDeepStrictEqual } from 'node:util';
import { refusal } from '../errors.js';
import type { Finding } from '../findings.js';
import type { Conflict, MergeReport, Note } from '../merge/outcome.js';
import type { FileTree } from '../package/files.js';
import { PackageSecrets } from '../secrets/package.js';
import { carrySides } from './carry-sides.js';
import type { Parcel } from './parcel.js';
import { conflictFinding } from './rebase.js';
import type { Carried, CarryInput, Merged, MergeInput } from './tasks.js';

export function mergeInputOf(input: CarryInput, parcel: Parcel): MergeInput {
  const { ancestors, definitions, admission, baseline, priors, sources } = input;
  const { waivers, formerAncestors, pointer, onConflict, sourceId } = input;
  return {
    ...{ ancestors, definitions, admission, baseline, priors, sources, pointer, onConflict },
    ...carrySides(input, parcel),
    ...{ waivers, formerAncestors, sourceId },
    decided: parcel.decided,
  };
}

const NO_FILES: FileTree = new Map();

export function withParcel<Output extends Merged>(
  merged: Output,
  { from, to }: CarryInput,
  { leftBehind, before, after }: Parcel,
): Output & Carried {
  const [carriedBefore, carriedAfter] =
    merged.conflicts.length > 0 ? [before, after] : [NO_FILES, NO_FILES];
  const told = leftBehind.map(({ file, resource, path, reason }): Note => {
    return { file, resource, ...(path && { path }), message: `not carried: ${reason}` };
  });
  const notes = [...merged.report.notes, ...new PackageSecrets([from, to]).flagged(told)];
  return { ...merged, carriedBefore, carriedAfter, report: { ...merged.report, notes } };
}

/** Tells whether the source had this very conflict in its own rebase. */
export function isDecidedBy(
  { decided = [] }: Pick<MergeInput, 'decided'>,
  conflict: Conflict,
): boolean {
  const { id, local, took, resolution } = conflict;
  const isSame = (each: Conflict): boolean =>
    each.id === id && isDeepStrictEqual(each.local, local);
  return took === 'local' && !resolution && decided.some(isSame);
}

/** A clash that both merges met is one conflict, between the target's value and the source's last. */
function joined(ofRebase: readonly Conflict[], ofCarry: readonly Conflict[]): Conflict[] {
  const open = new Map(ofRebase.flatMap((each) => (each.resolution ? [] : [[each.id, each]])));
  const later = new Set(ofCarry.map(({ id }) => id));
  return [
    ...ofRebase.filter((each) => each.resolution ?? !later.has(each.id)),
    ...ofCarry.map((each) =>
      open.has(each.id) ? { ...each, base: open.get(each.id)?.base } : each,
    ),
  ];
}

/** The first render's errors count only if the second has them too. Its warnings may hold a lost edit. */
function lastingWarnings(first: Merged, second: Merged): Finding[] {
  const told = new Set(second.render.results.map(({ message }) => message));
  return first.render.results.filter((it) => it.severity === 'warning' && !told.has(it.message));
}

function bothReports(first: MergeReport, second: MergeReport, notes: readonly Note[]): MergeReport {
  return {
    fromUpstream: [...first.fromUpstream, ...second.fromUpstream],
    fromFunctions: [...first.fromFunctions, ...second.fromFunctions],
    masked: [...first.masked, ...second.masked],
    notes: [...first.notes, ...notes, ...second.notes],
  };
}

export async function rebaseThenCarry(
  { carriedBefore: base, carriedAfter: upstream, ...input }: MergeInput,
  merge: (input: MergeInput) => Promise<Merged>,
): Promise<Merged> {
  if (!base || !upstream) return merge(input);
  const onConflict = input.onConflict === 'fail' ? 'local' : input.onConflict;
  // Only the second merge lists what has changed since the baseline.
  const first = await merge({ ...input, onConflict, baseline: undefined });
  const { files: local, blame } = first;
  const priors = [{ files: local, blame }];
  const sides = { mode: 'carry', base, upstream, local } as const;
  const second = await merge({ ...input, ...sides, priors, pointer: undefined, onConflict });

  const isDecided = (conflict: Conflict): boolean => isDecidedBy(input, conflict);
  const notes = first.conflicts.filter(isDecided).map(({ file, resource, path }): Note => {
    const message = 'the source had the same conflict with its upstream, and its decision stands';
    return { file, ...(resource && { resource }), ...(path && { path }), message };
  });
  const undecided = first.conflicts.filter((each) => !isDecided(each));
  const conflicts = joined(undecided, second.conflicts);
  const open = conflicts.filter(({ resolution }) => !resolution);
  if (input.onConflict === 'fail' && open.length > 0)
    throw refusal('MERGE_CONFLICT', open.map(conflictFinding));
  const results = [...second.render.results, ...lastingWarnings(first, second)];
  const report = bothReports(first.report, second.report, notes);
  return { ...second, conflicts, report, render: { ...second.render, results } };
}
