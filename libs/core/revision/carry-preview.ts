/** Says of each of a source's changes what a carry would do with it. */
import type { SourceChange } from '../carry/changes.js';
import type { Governance } from '../control/render.js';
import { changeKind } from '../fields/diff.js';
import { overlaps, parsePath } from '../fields/path.js';
import { groupBy } from '../group-by.js';
import { resourceChanges } from '../merge/changes.js';
import type { Conflict, Place } from '../merge/outcome.js';
import type { ResourceMerge } from '../merge/resource.js';
import { sameFile } from '../package/files.js';
import { describeResource } from '../package/resource.js';
import { PackageSecrets } from '../secrets/package.js';
import type { Flagged } from '../secrets/places.js';
import { isDecidedBy } from './carry.js';
import { describeChange, type Parcel } from './parcel.js';
import { rebasePackage } from './rebase.js';
import type { CarryInput, MergeInput, PreviewedChange } from './tasks.js';

type Verdict = Pick<PreviewedChange, 'state' | 'reason' | 'own'>;

function conflicting({ reason, local }: Conflict): Verdict {
  return { state: 'conflict', reason, ...(local !== undefined && { own: local }) };
}

/** They have no ids, since they go with the upgrade as a whole. */
export function upgradeConflicts(
  conflicts: readonly Flagged<Conflict>[],
  parcel: Parcel,
): Flagged<PreviewedChange>[] {
  return conflicts
    .filter((each) => !each.resolution && !isDecidedBy(parcel, each))
    .map((each) => {
      const { file, resource, path, base: before, upstream: after, isSecret } = each;
      const verdict = conflicting({ ...each, reason: `in the upgrade: ${each.reason}` });
      return {
        file,
        resource,
        path,
        change: changeKind(before, after),
        before,
        after,
        isSecret,
        ...verdict,
      };
    });
}

/** `merge` is the carry's own, on the target as any rebase has left it. */
export async function previewCarry(
  input: CarryInput,
  parcel: Parcel,
  merge: MergeInput,
  governance: Governance,
): Promise<PreviewedChange[]> {
  const { conflicts, report, files, render, detail } = await rebasePackage(merge, governance);
  const merges = groupBy(detail.outcome.resources.keys(), ({ identity }) => identity);
  const refused = render.results.filter(({ severity }) => severity === 'error');
  const finals = new Map(detail.merges.map((each, id) => [each, detail.render.finalForms[id]]));

  const verdictOf = (change: SourceChange, own: ResourceMerge | undefined): Verdict => {
    const { file, resource }: Place = own?.place([]) ?? { file: change.file };
    const isHere = (place: Partial<Place>): boolean =>
      place.file === file &&
      (place.resource === undefined || place.resource === resource) &&
      overlaps(place.path ? parsePath(place.path) : [], change.path);
    const conflict = conflicts.find(isHere);
    if (conflict) return conflicting(conflict);
    const [was, is] = [own?.sides.local, own && finals.get(own)];
    const isChanged =
      own && was && is && was.file === is.file
        ? resourceChanges(was, is, own.schema).some(({ path }) => overlaps(path, change.path))
        : own
          ? was !== is
          : !sameFile(merge.local.get(file), files.get(file));
    if (!isChanged) {
      const masked = change.path.length > 0 && report.masked.find(isHere);
      if (!masked) return { state: 'present' };
      const by = masked.by === 'override' ? 'an override' : `the function ${masked.by}`;
      return { state: 'staysBehind', reason: `${by} holds the target's value` };
    }
    const fault = refused.find((each) => each.resource !== undefined && isHere(each));
    return { state: 'applies', ...(fault && { reason: fault.message }) };
  };

  const secrets = new PackageSecrets([input.from, input.to, parcel.before, parcel.after, files]);
  const carried = parcel.changes.map((change): PreviewedChange => {
    const known = merges.get(change.identity ?? '') ?? [];
    const own = known.find(({ sides }) => sides.upstream?.file === change.now?.file) ?? known[0];
    const [was, is] = [parcel.before, parcel.after].map((tree) => tree.get(change.file));
    const described = { ...describeChange(change), ...(!own && { change: changeKind(was, is) }) };
    const added = own && !own.sides.local && finals.get(own);
    const place = { ...own?.place([]), ...(added && { resource: describeResource(added.root) }) };
    return { id: change.id, ...described, ...place, ...verdictOf(change, own) };
  });
  const left = parcel.leftBehind.map((each) => ({ ...each, state: 'staysBehind' as const }));
  return secrets.flagged([...carried, ...left]);
}
