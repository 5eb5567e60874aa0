import { Inject, Module } from '@nestjs/common';
import { OperationRegistry } from '#kernel/operations/registry.js';
import { Storage } from '#kernel/storage.js';
import { Engines } from '#platform/engine/engines.js';
import { Jobs } from '#platform/queue/jobs.js';
import type { Settings } from '#platform/settings.js';
import { SETTINGS } from '#platform/tokens.js';
import { waiverHandlers, waiverScopes } from './handlers.js';
import { settleWaivers } from './returns.js';
import { waiversJob, waiverStore } from './store.js';

/** A waiver lets one package hold one value past a lock, for a time. */
@Module({})
export class WaiversModule {
  constructor(
    @Inject(OperationRegistry) operations: OperationRegistry,
    @Inject(Jobs) jobs: Jobs,
    @Inject(Storage) storage: Storage,
    @Inject(Engines) engines: Engines,
    @Inject(SETTINGS) settings: Settings,
  ) {
    const needs = { storage, engine: engines.bulk, publicUrl: settings.publicUrl };
    operations.serve(waiverHandlers, waiverScopes);
    jobs.handle(waiversJob, ({ packageId }) => settleWaivers(needs, packageId));
    jobs.addChores(() => waiverStore(storage.db).wakeDue());
  }
}
