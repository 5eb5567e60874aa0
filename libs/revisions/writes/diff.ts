import type { Output } from '#contract/operations.js';
import { comparePaths } from '#core/package/files.js';
import type { DiffInput } from '#core/revision/tasks.js';
import { isSameEntry, type Contents, type Manifest } from '#platform/contents/manifest.js';
import type { Db } from '#kernel/db.js';
import { getFiles, getManifest, getRevision } from '../lookups/lookup.js';
import type { RevisionRecord } from '../storage/records.js';
import { runTask, type TaskContext } from './tasks.js';

export type Trees = Readonly<Record<'before' | 'after', Manifest>>;

interface Comparison {
  readonly other: RevisionRecord['parent'];
  /** The trees show what a proposed deletion does, so the revision's own comes first. */
  readonly isLeaving: boolean;
  readonly digest: string;
  readonly trees: Trees;
}

/** It finds what a revision's diff compares. */
export async function comparisonOf(
  db: Db,
  revision: RevisionRecord,
  against?: string,
): Promise<Comparison> {
  const isLeaving =
    !against && revision.lifecycle === 'DeletionProposed' && revision.id === revision.latestId;
  const restored = revision.retirement ? null : revision.predecessor;
  const other = isLeaving ? restored : against ? await getRevision(db, against) : revision.parent;
  const { manifest: own, digest } = await getFiles(db, revision.id);
  const others = await getManifest(db, other?.id ?? null);
  const trees = isLeaving ? { before: own, after: others } : { before: others, after: own };
  return { other, isLeaving, digest, trees };
}

export function differingPaths({ before, after }: Trees): string[] {
  const olds = new Map(before.map((entry) => [entry.path, entry]));
  const paths = new Set([...before, ...after].map(({ path }) => path));
  for (const entry of after) if (isSameEntry(entry, olds.get(entry.path))) paths.delete(entry.path);
  return [...paths].sort(comparePaths);
}

/** `unstored` holds the contents that the database doesn't have. */
export async function diffManifests(
  context: TaskContext,
  trees: Trees,
  values: Pick<DiffInput, 'reveal' | 'page'>,
  unstored?: Contents,
): Promise<Output<'diffRevision'>['files']> {
  const task = { name: 'diff', trees, values } as const;
  return (await runTask<'diff'>(context, { task }, unstored)).map((file) => ({
    ...file,
    resources: file.resources.map((resource) => ({ ...resource, fields: [...resource.fields] })),
  }));
}
