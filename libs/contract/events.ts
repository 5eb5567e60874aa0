import { z } from 'zod';
import { Json, PackageName, RepositoryName, Timestamp } from './common.js';

/** What an event and an audit record both say. */
export const happening = {
  at: Timestamp,
  actor: z.string(),
  action: z.string().describe('What happened: revision.published'),
  target: z.string().describe('Its name or ref at the time'),
  repository: z.string().nullable(),
  package: z.string().nullable(),
};

export const Event = z
  .object({
    resourceVersion: z.string().describe('Its number. Events are numbered in the order of commit'),
    ...happening,
    detail: Json,
  })
  .meta({ id: 'Event' });
export type Event = z.infer<typeof Event>;

/** The input fields that choose events, for a watch and for a webhook. */
export const eventFilter = {
  repository: RepositoryName.optional().describe('Only events in this repository'),
  package: PackageName.optional().describe('Only events of this package. Needs a repository'),
  action: z
    .array(
      z
        .string()
        .max(100)
        .regex(/^[\w-]+\.([\w-]+|\*)$/, 'must look like revision.published or revision.*'),
    )
    .max(50)
    .optional()
    .describe('Only these actions: revision.published, or revision.* for all of a kind'),
};

export const WatchInput = z.strictObject({
  resourceVersion: z
    .string()
    .regex(/^\d{1,15}$/, 'must be one that a list, an event or a bookmark gave')
    .optional()
    .describe('Start after this version, from a list or an earlier watch. By default, start now'),
  ...eventFilter,
});
export type WatchInput = z.infer<typeof WatchInput>;

export const WatchItem = z
  .object({
    resourceVersion: z.string().describe('Resume from here'),
    event: Event.nullable().describe('Null in a bookmark'),
  })
  .meta({ id: 'WatchItem' });
export type WatchItem = z.infer<typeof WatchItem>;

/** A stream doesn't fit an operation, so each surface has an adapter of its own for this. */
export const watch = {
  summary: 'Follow changes as they happen, with no gap and no repeat',
  input: WatchInput,
  http: 'GET /watch',
} as const;

/** A watch's answer says here how many seconds it may stay silent, so that a dead one is noticed. */
export const BOOKMARK_HEADER = 'stemma-bookmark-seconds';
