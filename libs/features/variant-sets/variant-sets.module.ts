import { Inject, Module } from '@nestjs/common';
import { Hooks } from '#kernel/hooks.js';
import { OperationRegistry } from '#kernel/operations/registry.js';
import { Storage } from '#kernel/storage.js';
import { Jobs } from '#platform/queue/jobs.js';
import { repositoryDeleting, repositorySaved } from '#revisions/handlers/repositories.js';
import { revisionsChanged, revisionsImported } from '#revisions/lifecycle/change.js';
import { BulkUpdatesModule } from '../bulk-updates/bulk-updates.module.js';
import { intentMakerWanted } from '../bulk-updates/chunk-job.js';
import { updateSteering } from '../bulk-updates/lookup.js';
import { updateStopped } from '../bulk-updates/schedule.js';
import { updateUndone } from '../bulk-updates/undo.js';
import { ClustersModule } from '../clusters/clusters.module.js';
import { clusterChanged } from '../clusters/handlers.js';
import { VARIANT_ENTITIES } from './entities.js';
import { variantSetHandlers, variantSetScopes } from './handlers.js';
import { loadIntentMaker } from './intents.js';
import { runReconciliation } from './reconcile.js';
import { variantSetJob, variantStore } from './store.js';
import {
  lockSetOf,
  releaseRepository,
  wakeForImports,
  wakeForRepository,
  wakeForRevisions,
  wakeSetOf,
} from './subscribers.js';
import { noteUndo } from './undo.js';

/** A variant set keeps one copy of a blueprint for each of its targets, by way of bulk updates. */
@Module({ imports: [ClustersModule, BulkUpdatesModule] })
export class VariantSetsModule {
  static readonly entities = VARIANT_ENTITIES;

  constructor(
    @Inject(OperationRegistry) operations: OperationRegistry,
    @Inject(Hooks) hooks: Hooks,
    @Inject(Jobs) jobs: Jobs,
    @Inject(Storage) storage: Storage,
  ) {
    operations.serve(variantSetHandlers, variantSetScopes);
    hooks.on(revisionsChanged, wakeForRevisions);
    hooks.on(revisionsImported, wakeForImports);
    hooks.on(repositorySaved, wakeForRepository);
    hooks.on(repositoryDeleting, releaseRepository);
    hooks.on(clusterChanged, ({ db }) => variantStore(db).wakeAll());
    hooks.on(intentMakerWanted, loadIntentMaker);
    hooks.on(updateSteering, lockSetOf);
    hooks.on(updateStopped, wakeSetOf);
    hooks.on(updateUndone, noteUndo);
    jobs.handle(variantSetJob, (wake) => runReconciliation(storage, wake));
    // Nothing else tells a set that its author's rights, or its upstream's labels, have changed.
    jobs.addChores(() => variantStore(storage.db).wakeAll());
  }
}
