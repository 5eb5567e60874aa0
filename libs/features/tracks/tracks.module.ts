import { Inject, Module } from '@nestjs/common';
import { Hooks } from '#kernel/hooks.js';
import { OperationRegistry } from '#kernel/operations/registry.js';
import { Storage } from '#kernel/storage.js';
import { Jobs } from '#platform/queue/jobs.js';
import { revisionsChanged, revisionsImported } from '#revisions/lifecycle/change.js';
import { packagesLabelled } from '#revisions/lifecycle/relabel.js';
import { deleting } from '#revisions/lifecycle/settlement.js';
import { BulkUpdatesModule } from '../bulk-updates/bulk-updates.module.js';
import { resultsStored } from '../bulk-updates/commit.js';
import { updateSteering } from '../bulk-updates/lookup.js';
import { previewStarting } from '../bulk-updates/previews.js';
import { updateUndone } from '../bulk-updates/undo.js';
import { RolloutsModule } from '../rollouts/rollouts.module.js';
import { TRACK_ENTITIES } from './entities.js';
import { trackHandlers, trackScopes } from './handlers.js';
import { adoptPreview, lockTrackOf } from './promotion.js';
import { heldVersions, noteResults, noteRevisions, noteUndo } from './receipts.js';
import { runTrack } from './settle.js';
import { trackJob, trackStore } from './store.js';

/** A track takes a source's changes through stages of packages, by way of bulk updates. */
@Module({ imports: [BulkUpdatesModule, RolloutsModule] })
export class TracksModule {
  static readonly entities = TRACK_ENTITIES;

  constructor(
    @Inject(OperationRegistry) operations: OperationRegistry,
    @Inject(Hooks) hooks: Hooks,
    @Inject(Jobs) jobs: Jobs,
    @Inject(Storage) storage: Storage,
  ) {
    operations.serve(trackHandlers, trackScopes);
    hooks.on(revisionsChanged, noteRevisions);
    hooks.on(deleting, heldVersions);
    hooks.on(revisionsImported, ({ db }) => trackStore(db).wakeAll());
    hooks.on(packagesLabelled, ({ db }) => trackStore(db).wakeAll());
    hooks.on(updateSteering, lockTrackOf);
    hooks.on(previewStarting, adoptPreview);
    hooks.on(resultsStored, noteResults);
    hooks.on(updateUndone, noteUndo);
    jobs.handle(trackJob, (wake) => runTrack(storage, wake));
    // Nothing else tells a track that its saver's rights have changed.
    jobs.addChores(() => trackStore(storage.db).wakeAll());
  }
}
