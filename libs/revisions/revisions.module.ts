import { Inject, Module } from '@nestjs/common';
import { OperationRegistry } from '#kernel/operations/registry.js';
import { Storage } from '#kernel/storage.js';
import { Engines } from '#platform/engine/engines.js';
import { Jobs } from '#platform/queue/jobs.js';
import { blameHandlers, blameScopes } from './handlers/blame.js';
import { carryHandlers, carryScopes } from './handlers/carry.js';
import { controlHandlers, controlPrechecks, controlScopes } from './handlers/control.js';
import { definitionHandlers, definitionScopes } from './handlers/definitions.js';
import { fileHandlers, fileScopes } from './handlers/files.js';
import { lifecycleHandlers, lifecycleScopes } from './handlers/lifecycle.js';
import { mergeHandlers, mergeScopes } from './handlers/merges.js';
import { packageHandlers, packageScopes } from './handlers/packages.js';
import {
  repositoryHandlers,
  repositoryPrechecks,
  repositoryScopes,
} from './handlers/repositories.js';
import { reviewHandlers, reviewScopes } from './handlers/reviews.js';
import { revisionHandlers, revisionScopes } from './handlers/revisions.js';
import { summaryHandlers, summaryScopes } from './handlers/summaries.js';
import { REVISION_ENTITIES } from './storage/entities.js';
import { shownTo } from './views/visibility.js';
import { runWrite } from './writes/job.js';
import { writeJob } from './writes/plan.js';

/** This module has repositories, packages, the lifecycle, reviews and the write path. */
@Module({})
export class RevisionsModule {
  static readonly entities = REVISION_ENTITIES;

  constructor(
    @Inject(OperationRegistry) operations: OperationRegistry,
    @Inject(Jobs) jobs: Jobs,
    @Inject(Storage) storage: Storage,
    @Inject(Engines) engines: Engines,
  ) {
    operations.serve(repositoryHandlers, repositoryScopes, repositoryPrechecks);
    operations.serve(packageHandlers, packageScopes);
    operations.serve(revisionHandlers, revisionScopes);
    operations.serve(fileHandlers, fileScopes);
    operations.serve(lifecycleHandlers, lifecycleScopes);
    operations.serve(reviewHandlers, reviewScopes);
    operations.serve(mergeHandlers, mergeScopes);
    operations.serve(carryHandlers, carryScopes);
    operations.serve(summaryHandlers, summaryScopes);
    operations.serve(controlHandlers, controlScopes, controlPrechecks);
    operations.serve(blameHandlers, blameScopes);
    operations.serve(definitionHandlers, definitionScopes);
    operations.presentWith(shownTo);
    jobs.handle(writeJob, ({ operationId }, attempt) =>
      runWrite({ storage, engine: engines.interactive }, operationId, attempt),
    );
  }
}
