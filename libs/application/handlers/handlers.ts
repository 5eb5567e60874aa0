import type { Handlers } from '../context.js';
import { activityHandlers } from './activity.js';
import { definitionHandlers } from './definitions.js';
import { fileHandlers } from './files.js';
import { lifecycleHandlers } from './lifecycle.js';
import { mergeHandlers } from './merges.js';
import { packageHandlers } from './packages.js';
import { repositoryHandlers } from './repositories.js';
import { revisionHandlers } from './revisions.js';

/** A missing or mistyped handler fails to compile. */
export const handlers: Handlers = {
  ...repositoryHandlers,
  ...packageHandlers,
  ...revisionHandlers,
  ...fileHandlers,
  ...lifecycleHandlers,
  ...mergeHandlers,
  ...definitionHandlers,
  ...activityHandlers,
};
