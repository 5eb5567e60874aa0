import { setMaxListeners } from 'node:events';
import { Inject, Module } from '@nestjs/common';
import { Hooks } from '#kernel/hooks.js';
import { OperationRegistry } from '#kernel/operations/registry.js';
import { Storage } from '#kernel/storage.js';
import { refusalIn } from '#platform/attempts.js';
import { Engines } from '#platform/engine/engines.js';
import { Jobs } from '#platform/queue/jobs.js';
import type { Settings } from '#platform/settings.js';
import { SETTINGS } from '#platform/tokens.js';
import { revisionsChanged } from '#revisions/lifecycle/change.js';
import { vendoring } from '#revisions/storage/revisions.js';
import { BulkUpdatesModule } from '../bulk-updates/bulk-updates.module.js';
import { resultsStored } from '../bulk-updates/commit.js';
import { SOURCE_ENTITIES } from './entities.js';
import { sourceHandlers, sourceScopes } from './handlers.js';
import { sourceJob, sourceStore, writesPackage } from './store.js';
import { noteRejections, replaceProposals } from './updates.js';

const WAKE_EVERY_MS = 5000;

/** A source follows a vendor's chart, git releases or image, and updates what uses them. */
@Module({ imports: [BulkUpdatesModule] })
export class SourcesModule {
  static readonly entities = SOURCE_ENTITIES;

  constructor(
    @Inject(OperationRegistry) operations: OperationRegistry,
    @Inject(Hooks) hooks: Hooks,
    @Inject(Jobs) jobs: Jobs,
    @Inject(Storage) storage: Storage,
    @Inject(Engines) engines: Engines,
    @Inject(SETTINGS) settings: Settings,
  ) {
    const stopping = new AbortController();
    const { signal } = stopping;
    setMaxListeners(0, signal);
    const needs = {
      storage,
      engine: engines.bulk,
      publicUrl: settings.publicUrl,
      settings,
      signal,
    };
    operations.serve(sourceHandlers, sourceScopes);
    hooks.addSql(vendoring, writesPackage);
    hooks.on(resultsStored, replaceProposals);
    hooks.on(revisionsChanged, noteRejections);
    jobs.handle(sourceJob, async ({ id }, attempt) =>
      (await import('./check.js')).runCheck(needs, id, attempt),
    );
    jobs.every(Math.min(WAKE_EVERY_MS, settings.sourcePollMs), () =>
      sourceStore(storage.db)
        .wakeDue()
        .catch((error: unknown) => {
          // The heartbeat reports an outage.
          if (refusalIn(error)?.code !== 'UNAVAILABLE') throw error;
        }),
    );
    jobs.addChores(() => sourceStore(storage.db).deletePublishedProposals());
    jobs.interruptWith(() => stopping.abort());
  }
}
