/** Files that come from an older revision would undo what was published after it. */
import { ProblemError } from '#contract/errors.js';
import type { FindingPlace } from '#core/findings.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import { KPTFILE } from '#core/package/files.js';
import type { Db } from '#kernel/db.js';
import { only } from '#platform/attempts.js';
import { digestOf, type Contents, type Manifest } from '#platform/contents/manifest.js';
import { SectionJoiner } from '#platform/contents/sections.js';
import { getManifest, getRevision } from '../lookups/lookup.js';
import type { RevisionRecord } from '../storage/records.js';
import { revisionStore } from '../storage/revisions.js';
import type { Placement } from './placement.js';
import { isPlacement, type Plan } from './plan.js';
import { runTasks, type TaskContext } from './tasks.js';

const HISTORY = { limit: 500 };
const MOST_FORMER_UPSTREAMS = 20;
/** Each costs a merge. */
const MOST_RECENT_BASES = 10;
const ADVICE =
  'Bring them up to date, or name the revision that they came from as their base, so that both can be merged.';

/** The newest comes first. */
async function historyOf(db: Db, { packageId }: RevisionRecord): Promise<RevisionRecord[]> {
  const { items } = await revisionStore(db).list({ packageId }, HISTORY);
  return items
    .filter(({ number }) => number !== null)
    .sort((a, b) => (b.number ?? 0) - (a.number ?? 0));
}

function isUploadOf(sender: string, { uploadedBy, edited }: RevisionRecord): boolean {
  return uploadedBy === sender && !edited;
}

/** Files that name no base may come from their sender's last upload, or from any revision since. */
export async function possibleBases(
  db: Db,
  latest: RevisionRecord,
  sender: string,
): Promise<string[]> {
  const isOwn = (revision: RevisionRecord): boolean => isUploadOf(sender, revision);
  if (isOwn(latest)) return [];
  const history = await historyOf(db, latest);
  const own = history.findIndex(isOwn);
  const older = history.slice(1, own < 0 ? undefined : own + 1).map(({ id }) => id);
  return [...new Set([...older.slice(0, MOST_RECENT_BASES), ...older.slice(-1)])];
}

function hashOf(manifest: Manifest, file: string): string | undefined {
  return manifest.find(({ path }) => path === file)?.hash;
}

function keyOf({ file, resource, path }: FindingPlace): string {
  return JSON.stringify([file, resource, path]);
}

function keysOf(places: readonly FindingPlace[]): Set<string> {
  return new Set(places.map(keyOf));
}

/** What a merge would bring into the rendered files is what they lack. */
async function lackedBy(
  context: TaskContext,
  trees: { base: Manifest; upstream: Manifest; local: Manifest },
  contents: Contents,
): Promise<FindingPlace[]> {
  const values = { mode: 'refresh', onConflict: 'local', strategy: 'resource-merge' } as const;
  const task = { name: 'merge', trees, values } as const;
  const result = await runTasks<'merge'>(context, [{ task }], contents);
  const report = new SectionJoiner(result.contents).join(only(result.outputs).report);
  const named = new Set(report.fromUpstream.map(({ file }) => file));
  // A report has no place for a comment.
  const asTheyWere = trees.upstream.filter(({ path, hash }) => {
    const sent = hashOf(trees.local, path);
    return !named.has(path) && sent !== hash && sent === hashOf(trees.base, path);
  });
  return [
    ...report.fromUpstream.map(({ file, resource, path }) => ({ file, resource, path })),
    ...asTheyWere.map(({ path }) => ({ file: path })),
  ];
}

async function refuseAny(
  { db }: TaskContext,
  places: readonly FindingPlace[],
  baseId: string,
): Promise<void> {
  if (places.length === 0) return;
  const since = revisionRef(await getRevision(db, baseId));
  throw new ProblemError(
    'STALE_PARENT',
    `These files would undo changes that were published after ${since}. ${ADVICE} To undo the changes on purpose, name the latest revision.`,
    places.map((place) => ({ severity: 'error', ...place, message: `changed after ${since}` })),
  );
}

/**
 * A sender's files can be older than their last upload, as when a CI job is run again. They are if
 * they are an earlier revision's, or lack all that still stands of someone else's change.
 */
async function checkNotSentAgain(
  context: TaskContext,
  { parentId, uploadedBy: sender }: Placement,
  { upstream: latest, local }: { upstream: Manifest; local: Manifest },
  contents: Contents,
): Promise<void> {
  if (!parentId || !sender || digestOf(local) === digestOf(latest)) return;
  const { db } = context;
  const history = await historyOf(db, await getRevision(db, parentId));
  const lastOwn = history.findIndex((each) => isUploadOf(sender, each));
  const changes = history
    .flatMap((made, at) => {
      const before = history[at + 1];
      return before && lastOwn >= 0 && at > lastOwn && !isUploadOf(sender, made)
        ? { made, before, at }
        : [];
    })
    .slice(0, MOST_RECENT_BASES);
  if (changes.length === 0) return;
  const compare = (base: Manifest, upstream: Manifest, files: Manifest): Promise<FindingPlace[]> =>
    lackedBy(context, { base, upstream, local: files }, contents);
  const differing = keysOf(await compare(local, latest, local));
  const same = history.findIndex(({ digest }) => digest === digestOf(local));
  for (const { made, before, at } of changes) {
    const [base, upstream] = [await getManifest(db, before.id), await getManifest(db, made.id)];
    const isInBoth = ({ path }: Manifest[number]): boolean =>
      hashOf(base, path) !== hashOf(upstream, path) && hashOf(local, path) !== hashOf(latest, path);
    if (![...base, ...upstream].some(isInBoth)) continue;
    const changed = await compare(base, upstream, base);
    const undone = changed.filter((place) => differing.has(keyOf(place)));
    if (undone.length === 0) continue;
    const overtaken = keysOf(await compare(upstream, latest, upstream));
    const stands = (place: FindingPlace): boolean => !overtaken.has(keyOf(place));
    const lacked = keysOf(same > at ? changed : await compare(base, upstream, local));
    if (changed.filter(stands).every((place) => lacked.has(keyOf(place))))
      await refuseAny(context, undone.filter(stands), before.id);
  }
}

async function locksOf(
  context: TaskContext,
  manifests: readonly Manifest[],
  contents: Contents,
): Promise<(string | undefined)[]> {
  const tasks = manifests.map(
    (files) => ({ task: { name: 'inspect', trees: { files }, values: {} } }) as const,
  );
  const { outputs } = await runTasks<'inspect'>(context, tasks, contents);
  return outputs.map((each) =>
    each instanceof ProblemError ? undefined : (each.lock?.commit ?? ''),
  );
}

/** A Kptfile that names a former upstream shows its age, whatever base the write names. */
async function checkLock(
  context: TaskContext,
  { parentId, upstreamId }: Plan['target'],
  { files, previous }: { files: Manifest; previous: Manifest },
  contents: Contents,
): Promise<void> {
  if (parentId === null || upstreamId === null) return;
  if (hashOf(files, KPTFILE) === hashOf(previous, KPTFILE)) return;
  const [sent, present] = await locksOf(context, [files, previous], contents);
  if (sent === undefined || sent === present) return;
  const { db } = context;
  const history = await historyOf(db, await getRevision(db, parentId));
  const formers = history
    .filter(
      (each, at) =>
        each.upstreamId !== upstreamId && each.upstreamId !== history[at - 1]?.upstreamId,
    )
    .slice(0, MOST_FORMER_UPSTREAMS);
  const manifests = await Promise.all(formers.map(({ id }) => getManifest(db, id)));
  const former = formers[(await locksOf(context, manifests, contents)).indexOf(sent)];
  if (!former) return;
  throw new ProblemError(
    'STALE_PARENT',
    `These files would undo a rebase: their Kptfile is from ${revisionRef(former)} or before. ${ADVICE}`,
    [
      {
        severity: 'error',
        file: KPTFILE,
        path: 'upstreamLock',
        message: 'names a former upstream',
      },
    ],
  );
}

/** `rendered` is what the plan's files came to. */
export async function checkNotOld(
  context: TaskContext,
  { task, target, possibleBaseIds = [] }: Plan,
  rendered: Manifest,
  contents: Contents,
): Promise<void> {
  if (task.name !== 'write' || !task.trees.previous) return;
  const { files, previous } = task.trees;
  const trees = { upstream: previous, local: rendered };
  for (const baseId of possibleBaseIds) {
    const base = await getManifest(context.db, baseId);
    await refuseAny(context, await lackedBy(context, { base, ...trees }, contents), baseId);
  }
  await checkLock(context, target, { files, previous }, contents);
  if (isPlacement(target)) await checkNotSentAgain(context, target, trees, contents);
}
