import { Inject, Module } from '@nestjs/common';
import { Hooks } from '#kernel/hooks.js';
import { OperationRegistry } from '#kernel/operations/registry.js';
import { deleting } from '#revisions/lifecycle/settlement.js';
import { BindingsModule } from '../bindings/bindings.module.js';
import { ClusterClients } from '../clusters/clients.js';
import { ClustersModule } from '../clusters/clusters.module.js';
import { DryRunsModule } from '../dry-runs/dry-runs.module.js';
import { DryRunner } from '../dry-runs/runner.js';
import { RolloutsModule } from '../rollouts/rollouts.module.js';
import { VariantSetsModule } from '../variant-sets/variant-sets.module.js';
import { neededPackages, retirementHandlers, retirementScopes } from './handlers.js';

/** This module proposes a whole package's deletion. The lifecycle and the rollouts carry it out. */
@Module({
  imports: [ClustersModule, DryRunsModule, RolloutsModule, VariantSetsModule, BindingsModule],
})
export class RetirementsModule {
  constructor(
    @Inject(OperationRegistry) operations: OperationRegistry,
    @Inject(ClusterClients) clusters: ClusterClients,
    @Inject(DryRunner) dryRunner: DryRunner,
    @Inject(Hooks) hooks: Hooks,
  ) {
    operations.serve(retirementHandlers({ clusters, dryRunner }), retirementScopes);
    hooks.on(deleting, neededPackages);
  }
}
