/** Which packages an update takes, and in what order. */
import type { BulkRequest } from '#contract/bulk-updates.js';
import { assignWaves } from '#core/fleet/waves.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { covers, reachOf, type Caller } from '../access/caller.js';
import { invalidInput } from '../input.js';
import { notFound, parsePackageRef } from '../lookup.js';
import { packageFilterOf } from '../package-filter.js';
import type { Tables } from '../ports/store.js';
import type { NewTarget } from './creation.js';
import type { Candidate, Progress, UpdateSettings } from './ports.js';

/** By all of the selector but `where`, which needs the engine. */
export async function findCandidates(
  tables: Tables,
  { names, ...narrowing }: BulkRequest['select'],
): Promise<Candidate[]> {
  const filter = await packageFilterOf(tables, narrowing);
  const { repository } = filter;
  const keys = names?.map((name) =>
    repository ? { repository, package: name } : parsePackageRef(name),
  );
  const within = tables.readable;
  if (keys) {
    const present = new Set((await tables.bulk.candidates({ keys, within })).map(packageRef));
    const unknown = keys.map(packageRef).find((ref) => !present.has(ref));
    if (unknown) throw notFound(`package ${unknown}`);
  }
  return tables.bulk.candidates({ ...filter, keys, within });
}

interface Member extends Candidate {
  readonly parent: number | null;
}

/** Each after the one that it follows. In a ring of lineages, the first goes as if it followed none. */
function inLineageOrder(packages: readonly Candidate[]): Member[] {
  const copies = new Map<string | null, Candidate[]>();
  for (const each of packages) {
    if (!copies.get(each.upstreamPackageId)?.push(each)) copies.set(each.upstreamPackageId, [each]);
  }
  const left = new Set(packages.map(({ id }) => id));
  const tops = packages.filter(({ upstreamPackageId }) => !left.has(upstreamPackageId ?? ''));
  const members: Member[] = [];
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

export interface Selection {
  readonly targets: readonly NewTarget[];
  readonly leftOut: Progress['leftOut'];
  readonly note?: string;
}

function targetsOf(members: readonly Member[], { operation, waves }: UpdateSettings): NewTarget[] {
  const numbers = assignWaves(members, waves);
  const empty = waves.findIndex((rule, at) => rule.labelSelector && !numbers.includes(at + 1));
  if (empty >= 0 && members.length > 0) {
    throw invalidInput(`waves.${empty}.labelSelector`, 'matches none of the packages left for it');
  }
  // The latest is taken now, so that every wave gets what the first one got.
  const unpinned = operation?.kind === 'rebase' && operation.to === null ? operation : undefined;
  return members.map((member, index) => ({
    ...member,
    wave: numbers[index],
    operation: unpinned && { ...unpinned, to: member.upstreamLatestId },
  }));
}

export async function select(
  tables: Tables,
  caller: Caller,
  settings: UpdateSettings,
  matches: readonly Candidate[],
): Promise<Selection> {
  const [within, editable] = [reachOf(caller, 'read'), reachOf(caller, 'edit')];
  const { operation, cascade } = settings;
  const leftOut = { forbidden: 0, unpublished: 0, untested: 0 };
  // No package is rebased onto itself.
  const onto = operation?.kind === 'rebase' && operation.to ? [operation.to] : [];
  const met = new Set((await tables.revisions.get(onto)).map(({ packageId }) => packageId));
  const admits = (each: Candidate): boolean => {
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
    level = (await tables.bulk.candidates({ upstreamPackageIds, within })).filter(admits);
    levels.push(level);
  }
  const all = levels.flat();
  const members = cascade ? inLineageOrder(all) : all.map((each) => ({ ...each, parent: null }));
  return { targets: targetsOf(members, settings), leftOut };
}
