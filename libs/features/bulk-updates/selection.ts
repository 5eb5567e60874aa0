import type { BulkRequest } from '#contract/bulk-updates.js';
import { assignWaves } from '#core/fleet/waves.js';
import { groupBy } from '#core/group-by.js';
import { packageRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { covers, reachOf, type Caller } from '#kernel/rights/caller.js';
import { invalidInput, notFound } from '#platform/input.js';
import { checkNotMoved, parsePackageRef } from '#revisions/lookups/lookup.js';
import { packageFilterOf } from '#revisions/lookups/package-filter.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import type { NewTarget, TargetSelection } from './creation.js';
import type { PackageMatch } from './records.js';
import { bulkStore } from './store.js';
import type { UpdateSettings } from './values.js';

/** It applies all of the selector but `where` and `resources`, which need the engine. */
export async function findCandidates(
  db: Db,
  { names, ...narrowing }: BulkRequest['select'],
): Promise<PackageMatch[]> {
  const filter = await packageFilterOf(db, narrowing);
  const { repository } = filter;
  const keys = names?.map((name) =>
    repository ? { repository, package: name } : parsePackageRef(name),
  );
  const within = db.readable;
  if (keys) {
    const present = new Set((await bulkStore(db).candidates({ keys, within })).map(packageRef));
    const unknown = keys.find((key) => !present.has(packageRef(key)));
    if (unknown) {
      await checkNotMoved(db, unknown);
      throw notFound(`package ${packageRef(unknown)}`);
    }
  }
  return bulkStore(db).candidates({ ...filter, keys, within });
}

interface CascadeMember extends PackageMatch {
  readonly parent: number | null;
}

/** Each copy comes after its upstream. In a ring of lineages, the first goes as if it had none. */
function inLineageOrder(packages: readonly PackageMatch[]): CascadeMember[] {
  const copies = groupBy(packages, ({ upstreamPackageId }) => upstreamPackageId);
  const left = new Set(packages.map(({ id }) => id));
  const tops = packages.filter(({ upstreamPackageId }) => !left.has(upstreamPackageId ?? ''));
  const members: CascadeMember[] = [];
  for (const top of [...tops, ...packages]) {
    if (!left.delete(top.id)) continue;
    for (let at = members.push({ ...top, parent: null }) - 1; at < members.length; at++) {
      for (const copy of copies.get(members[at]?.id ?? '') ?? []) {
        if (left.delete(copy.id)) members.push({ ...copy, parent: at });
      }
    }
  }
  return members;
}

function targetsOf(
  members: readonly CascadeMember[],
  { operation, waves }: UpdateSettings,
): NewTarget[] {
  const numbers = assignWaves(members, waves);
  const empty = waves.findIndex((rule, at) => rule.labelSelector && !numbers.includes(at + 1));
  if (empty >= 0 && members.length > 0) {
    throw invalidInput(`waves.${empty}.labelSelector`, 'matches none of the packages left for it');
  }
  // The latest upstream is pinned now, so that every wave gets what the first one got.
  const unpinned = operation?.kind === 'rebase' && operation.to === null ? operation : undefined;
  return members.map((member, index) => ({
    ...member,
    wave: numbers[index],
    operation: unpinned && { ...unpinned, to: member.upstreamLatestId },
  }));
}

export async function select(
  db: Db,
  caller: Caller,
  settings: UpdateSettings,
  matches: readonly PackageMatch[],
): Promise<TargetSelection> {
  const [within, editable] = [reachOf(caller, 'read'), reachOf(caller, 'edit')];
  const { operation, cascade } = settings;
  const leftOut = { forbidden: 0, unpublished: 0, untested: 0 };
  // No package is rebased onto itself, or takes its own change.
  const hasSource = operation?.kind === 'rebase' || operation?.kind === 'carry';
  const onto = hasSource && operation.to ? [operation.to] : [];
  const met = new Set((await revisionStore(db).get(onto)).map(({ packageId }) => packageId));
  for (const id of settings.source?.rejectedBy ?? []) met.add(id);
  const admits = (each: PackageMatch): boolean => {
    if (met.has(each.id)) return false;
    met.add(each.id);
    if (!covers(editable, each)) leftOut.forbidden++;
    else if (each.latestId === null) leftOut.unpublished++;
    else return true;
    return false;
  };
  let level = matches.filter(admits);
  const levels = [level];
  while (cascade && level.length > 0) {
    const upstreamPackageIds = level.map(({ id }) => id);
    level = (await bulkStore(db).candidates({ upstreamPackageIds, within })).filter(admits);
    levels.push(level);
  }
  const all = levels.flat();
  const members = cascade ? inLineageOrder(all) : all.map((each) => ({ ...each, parent: null }));
  return { targets: targetsOf(members, settings), leftOut };
}
