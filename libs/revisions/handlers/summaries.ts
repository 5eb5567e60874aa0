/** A summary is worked out when it is read, so it costs a write nothing. */
import type { ParsedInput } from '#contract/operations.js';
import type { summaryOperations } from '#contract/summaries.js';
import { groupBy } from '#core/group-by.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import type { Change } from '#core/merge/outcome.js';
import { changesOf } from '#core/revision/diff-changes.js';
import { maskConflict } from '#core/secrets/places.js';
import { summaryLines } from '#core/summary/lines.js';
import { resourceOf } from '#core/summary/summary.js';
import type { Handlers, QueryContext } from '#kernel/operations/handlers.js';
import type { ScopeFinders } from '#kernel/operations/scopes.js';
import { eventStore } from '#kernel/storage/events.js';
import type { Manifest } from '#platform/contents/manifest.js';
import { invalidInput } from '#platform/input.js';
import { getFiles, getRevision } from '../lookups/lookup.js';
import { theRevision } from '../lookups/scopes.js';
import type { RevisionRecord } from '../storage/records.js';
import { pageOfLines } from '../views/line-pages.js';
import { comparisonOf, type Trees } from '../writes/diff.js';
import { runTask } from '../writes/tasks.js';
import { reportOf } from './merges.js';

interface Changes {
  readonly digest: string;
  readonly changes: readonly Change[];
}

async function changesBetween(
  context: QueryContext,
  trees: Trees,
  reveal?: boolean,
): Promise<Change[]> {
  const task = { name: 'diff', trees, values: { reveal, isForSummary: true } } as const;
  const files = await runTask<'diff'>(context, { task });
  return changesOf(files.filter(({ marksOnly }) => !marksOnly));
}

/** A report only names a new resource, so its content is taken from the revision. */
async function withNewContent(
  context: QueryContext,
  changes: readonly Change[],
  manifest: Manifest,
  reveal?: boolean,
): Promise<readonly Change[]> {
  const isNew = ({ change, resource, path }: Change): boolean =>
    change === 'added' && resource !== undefined && path === undefined;
  const files = new Set(changes.filter(isNew).map(({ file }) => file));
  if (files.size === 0) return changes;
  const trees = { before: manifest.filter(({ path }) => !files.has(path)), after: manifest };
  const found = groupBy((await changesBetween(context, trees, reveal)).filter(isNew), resourceOf);
  return changes.map((change) =>
    isNew(change) ? { ...change, after: found.get(resourceOf(change))?.[0].after } : change,
  );
}

async function readChanges(
  context: QueryContext,
  revision: RevisionRecord,
  { against, merge, reveal }: ParsedInput<'summarizeChanges'>,
): Promise<Changes> {
  if (!merge) {
    const { digest, trees } = await comparisonOf(context.db, revision, against);
    return { digest, changes: await changesBetween(context, trees, reveal) };
  }
  if (against) throw invalidInput('against', 'give against or merge, not both');
  const { fromUpstream, fromFunctions } = await reportOf(context.db, revision, reveal);
  const { digest, manifest } = await getFiles(context.db, revision.id);
  const changes = [...fromUpstream, ...fromFunctions];
  return { digest, changes: await withNewContent(context, changes, manifest, reveal) };
}

export const summaryScopes: ScopeFinders<keyof typeof summaryOperations> = {
  summarizeChanges: theRevision,
};

export const summaryHandlers: Handlers<keyof typeof summaryOperations> = {
  async summarizeChanges(input, context) {
    const { id, topics, reveal } = input;
    const resourceVersion = String((await eventStore(context.db).range()).last);
    const revision = await getRevision(context.db, id);
    const { digest, changes } = await readChanges(context, revision, input);
    const conflicts = reveal ? revision.conflicts : revision.conflicts.map(maskConflict);
    const lines = summaryLines(changes, conflicts).filter(
      ({ topic }) => topics?.includes(topic) ?? true,
    );
    const page = pageOfLines(lines, input, { subject: revisionRef(revision), digest });
    return { ...page, resourceVersion, digest };
  },
};
