import { Inject, Module } from '@nestjs/common';
import { OperationRegistry } from '#kernel/operations/registry.js';
import { Storage } from '#kernel/storage.js';
import { refusalIn } from '#platform/attempts.js';
import { Jobs } from '#platform/queue/jobs.js';
import { RevisionsModule } from '#revisions/revisions.module.js';
import { freezeHandlers, freezeScopes } from './handlers.js';
import { thawJob } from './store.js';
import { thaw, wakeThawed } from './thaw.js';

const WAKE_EVERY_MS = 1000;

/** This module sets freezes, and publishes what they held. The settlement is what obeys them. */
@Module({ imports: [RevisionsModule] })
export class FreezesModule {
  constructor(
    @Inject(OperationRegistry) operations: OperationRegistry,
    @Inject(Jobs) jobs: Jobs,
    @Inject(Storage) storage: Storage,
  ) {
    operations.serve(freezeHandlers, freezeScopes);
    jobs.handle(thawJob, ({ repository }) => thaw(storage, repository));
    jobs.every(WAKE_EVERY_MS, () =>
      wakeThawed(storage.db).catch((error: unknown) => {
        // The heartbeat reports an outage, so that it is not logged here once a second.
        if (refusalIn(error)?.code !== 'UNAVAILABLE') throw error;
      }),
    );
  }
}
