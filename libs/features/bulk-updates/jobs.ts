import type { Resolution } from '#core/revision/tasks.js';
import type { Criteria } from '#core/search/criteria.js';
import type { Author } from '#kernel/rights/author.js';
import { defineJob, type Lane } from '#platform/queue/job.js';
import type { PackageMatch } from './records.js';

export interface Chunk {
  readonly updateId: string;
  readonly positions: readonly number[];
  /** When this is set, the chunk resolves conflicts in its targets' drafts. */
  readonly resolving?: { readonly author: Author; readonly resolutions: readonly Resolution[] };
}

export interface PendingSelection {
  readonly updateId: string;
  readonly where?: string;
  readonly criteria?: Criteria;
  readonly from: PackageMatch[];
}

/** Each thread has a chunk that it runs, and another that is being read or committed. */
export const BULK_LANE: Lane = { slots: (threads) => threads * 2 + 1 };

export const bulkSelectJob = defineJob<PendingSelection>('bulkSelect', BULK_LANE);
export const bulkChunkJob = defineJob<Chunk>('bulkChunk', BULK_LANE);
/** This job runs when the targets' revisions were published or discarded. */
export const bulkFollowJob = defineJob<Omit<Chunk, 'resolving'>>('bulkFollow');
