import { Inject, Module } from '@nestjs/common';
import { Hooks } from '#kernel/hooks.js';
import { OperationRegistry } from '#kernel/operations/registry.js';
import { repositoryDeleting } from '#revisions/handlers/repositories.js';
import { AccountsModule } from '../accounts/accounts.module.js';
import { BindingsModule } from '../bindings/bindings.module.js';
import { RolloutsModule } from '../rollouts/rollouts.module.js';
import { ServingModule } from '../serving/serving.module.js';
import { VariantSetsModule } from '../variant-sets/variant-sets.module.js';
import { moveHandlers, moveScopes } from './handlers.js';
import { checkNoCopyPointsInto } from './pointers.js';

/** A move gives a package another name, and takes along all that knows it by its name. */
@Module({
  imports: [AccountsModule, ServingModule, RolloutsModule, VariantSetsModule, BindingsModule],
})
export class MovesModule {
  constructor(
    @Inject(OperationRegistry) operations: OperationRegistry,
    @Inject(Hooks) hooks: Hooks,
  ) {
    operations.serve(moveHandlers, moveScopes);
    hooks.on(repositoryDeleting, checkNoCopyPointsInto);
  }
}
