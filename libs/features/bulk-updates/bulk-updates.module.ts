import { Inject, Module } from '@nestjs/common';
import { Hooks } from '#kernel/hooks.js';
import { OperationRegistry } from '#kernel/operations/registry.js';
import { Storage } from '#kernel/storage.js';
import type { DataChecks } from '#platform/database/data-checks.js';
import { Engines } from '#platform/engine/engines.js';
import { Jobs } from '#platform/queue/jobs.js';
import type { Settings } from '#platform/settings.js';
import { SETTINGS } from '#platform/tokens.js';
import { revisionsChanged } from '#revisions/lifecycle/change.js';
import { FunctionsModule } from '../functions/functions.module.js';
import { runChunk } from './chunk-job.js';
import { BULK_ENTITIES } from './entities.js';
import { followTargets, wakeBulkUpdates } from './following.js';
import { bulkGroupHandlers, bulkGroupScopes } from './group-handlers.js';
import { bulkChunkJob, bulkFollowJob, bulkSelectJob } from './jobs.js';
import { runSelection } from './select-job.js';
import { bulkStore } from './store.js';
import { bulkUpdateHandlers, bulkUpdateScopes } from './update-handlers.js';
import { checkTargetJobs } from './verify.js';

/** A bulk update makes one change to many packages, in waves, and groups the results for review. */
@Module({ imports: [FunctionsModule] })
export class BulkUpdatesModule {
  static readonly entities = BULK_ENTITIES;
  static readonly checks: DataChecks = { jobs: checkTargetJobs };

  constructor(
    @Inject(OperationRegistry) operations: OperationRegistry,
    @Inject(Hooks) hooks: Hooks,
    @Inject(Jobs) jobs: Jobs,
    @Inject(Storage) storage: Storage,
    @Inject(Engines) engines: Engines,
    @Inject(SETTINGS) settings: Settings,
  ) {
    const needs = { storage, engine: engines.bulk, publicUrl: settings.publicUrl };
    operations.serve(bulkUpdateHandlers, bulkUpdateScopes);
    operations.serve(bulkGroupHandlers, bulkGroupScopes);
    hooks.on(revisionsChanged, wakeBulkUpdates);
    jobs.handle(bulkSelectJob, (job, attempt) => runSelection(needs, job, attempt));
    jobs.handle(bulkChunkJob, (chunk, attempt) =>
      engines.precedence.givingWay(() => runChunk(needs, chunk, attempt)),
    );
    jobs.handle(bulkFollowJob, (job) => followTargets(storage, job));
    jobs.addChores((keptSince) => bulkStore(storage.db).deletePreviews(keptSince));
  }
}
