/** Each package is compared with the source as a bulk update's results are, so alike ones fold. */
import { ProblemError } from '#contract/errors.js';
import type { Output, ParsedInput } from '#contract/operations.js';
import type { StageDifference } from '#contract/tracks.js';
import type { Difference } from '#core/fleet/differences.js';
import { groupBy } from '#core/group-by.js';
import { packageRef } from '#core/lifecycle/refs.js';
import type { QueryContext } from '#kernel/operations/handlers.js';
import { covers } from '#kernel/rights/caller.js';
import { byId, type Attempt } from '#platform/attempts.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { runTasks } from '#revisions/writes/tasks.js';
import { brief, Comparisons, NAMES_SHOWN } from './comparisons.js';
import { getTrack } from './lookup.js';
import { memberStore } from './member-store.js';
import { pageAmong } from './pages.js';
import type { Member, TrackRecord } from './records.js';

const BATCH_SIZE = 25;
const VALUES_SHOWN = 5;
const NAME_PATHS: readonly unknown[] = ['metadata.name', 'metadata.namespace'];

/** These differences are at one place, and each has the packages that have it. */
type Alike = readonly [[Difference, Member[]], ...[Difference, Member[]][]];
type Row = readonly [place: string, Alike];

const comparisons = new Comparisons<Difference>();

async function compare(
  context: QueryContext,
  { source }: TrackRecord,
  members: readonly Member[],
): Promise<Attempt<Difference[]>[]> {
  const ids = [source, ...members].flatMap(({ latestId }) => latestId ?? []);
  const files = byId(await revisionStore(context.db).files(ids));
  const tasks = members.map((member) => {
    const [model = [], own = []] = [source, member].map(
      ({ latestId }) => files.get(latestId ?? '')?.manifest,
    );
    const values = { modelName: source.package, name: member.package };
    return { task: { name: 'compare', trees: { model, files: own }, values } as const };
  });
  const { outputs } = await runTasks<'compare'>(context, tasks);
  return outputs.map((output) =>
    output instanceof ProblemError
      ? output
      : output.differences.map(
          (each) =>
            ({ ...each, removed: brief(each.removed), added: brief(each.added) }) as Difference,
        ),
  );
}

function rowOf({ stages }: TrackRecord, alike: Alike): StageDifference {
  const [[{ kind, file, resource, path, removed }]] = alike;
  const inStage = (stage: string): StageDifference['stages'][number] | [] => {
    const values = alike
      .map(([{ added }, members]) => ({ added, own: members.filter((it) => it.stage === stage) }))
      .filter(({ own }) => own.length > 0)
      .sort((a, b) => b.own.length - a.own.length);
    if (values.length === 0) return [];
    return {
      stage,
      count: new Set(values.flatMap(({ own }) => own)).size,
      distinct: values.length,
      values: values.slice(0, VALUES_SHOWN).map(({ added, own }) => {
        return {
          value: added,
          count: own.length,
          packages: own.slice(0, NAMES_SHOWN).map(packageRef),
        };
      }),
    };
  };
  const place = resource ?? file ?? '';
  return {
    kind,
    place,
    path,
    source: removed,
    stages: stages.flatMap(({ name }) => inStage(name)),
  };
}

/** A name prefix or a namespace differs in every resource and reference, and would bury the rest. */
function renamesLast(rows: readonly Row[]): Row[] {
  const differenceOf = ([, [[first]]]: Row): Difference => first;
  const renames = rows.map(differenceOf).filter(({ path }) => NAME_PATHS.includes(path));
  const names = new Set(renames.flatMap(({ removed }) => removed ?? []));
  const rank = (row: Row): number => Number(names.has(differenceOf(row).removed ?? null));
  return rows.toSorted((a, b) => rank(a) - rank(b) || (a[0] < b[0] ? -1 : 1));
}

export async function listDifferences(
  { name, ...page }: ParsedInput<'listTrackDifferences'>,
  context: QueryContext,
): Promise<Output<'listTrackDifferences'>> {
  const { db } = context;
  const track = await getTrack(db, name);
  const subjects = (await memberStore(db).members(track))
    .filter((member) => covers(db.readable, member))
    .map((it) => ({
      ...it,
      key: [track.source, it].map((each) => `${each.package} ${each.latestDigest}`).join(),
    }));
  const { found, ...progress } = await comparisons.of(subjects, BATCH_SIZE, (batch) =>
    compare(context, track, batch),
  );
  const holders = new Map<Difference, Member[]>();
  for (const { subject, items } of found) {
    for (const item of new Set(items))
      if (!holders.get(item)?.push(subject)) holders.set(item, [subject]);
  }
  const places = groupBy([...holders], ([{ resource, file, path = '', kind, removed }]) =>
    JSON.stringify([resource ?? file, path, kind, removed]),
  );
  const rows = renamesLast([...places]);
  const shown = await pageAmong(db, rows, page);
  const items = shown.items.map(([, alike]) => rowOf(track, alike));
  return { ...shown, items, total: rows.length, ...progress };
}
