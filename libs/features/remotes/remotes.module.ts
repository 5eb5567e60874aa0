import { Inject, Module, type OnApplicationShutdown } from '@nestjs/common';
import { Hooks } from '#kernel/hooks.js';
import { OperationRegistry } from '#kernel/operations/registry.js';
import { Storage } from '#kernel/storage.js';
import { refusalIn } from '#platform/attempts.js';
import { Engines } from '#platform/engine/engines.js';
import { Jobs } from '#platform/queue/jobs.js';
import type { Settings } from '#platform/settings.js';
import { SETTINGS } from '#platform/tokens.js';
import {
  repositoryDeleting,
  repositoryPartsWanted,
  repositorySaved,
} from '#revisions/handlers/repositories.js';
import { approvalsElsewhereWanted } from '#revisions/lifecycle/auto-approvals.js';
import { RevisionsModule } from '#revisions/revisions.module.js';
import { remoteModeOf } from '#revisions/storage/revisions.js';
import { REMOTE_ENTITIES } from './entities.js';
import { GitClient } from './git/client.js';
import { remoteHandlers, remoteScopes } from './handlers.js';
import { tie } from './setting.js';
import { remoteStore, selectMode, syncJob } from './store.js';
import { emptyMirror, remoteParts, reviewedOnRemotes } from './subscribers.js';
import { runSync } from './sync.js';

/** What is published within this time goes in one push. */
const WAKE_EVERY_MS = 1000;

/** This module keeps a repository in step with a git remote. */
@Module({
  imports: [RevisionsModule],
  providers: [
    {
      provide: GitClient,
      inject: [SETTINGS],
      useFactory: ({ git }: Settings) => new GitClient(git),
    },
  ],
})
export class RemotesModule implements OnApplicationShutdown {
  static readonly entities = REMOTE_ENTITIES;

  constructor(
    @Inject(OperationRegistry) operations: OperationRegistry,
    @Inject(Hooks) hooks: Hooks,
    @Inject(Jobs) jobs: Jobs,
    @Inject(Storage) storage: Storage,
    @Inject(Engines) engines: Engines,
    @Inject(GitClient) private readonly remotes: GitClient,
  ) {
    operations.serve(remoteHandlers, remoteScopes);
    hooks.on(repositorySaved, async (context, { after, input }) => {
      if (input.git) await tie(context, after.name, input.git);
    });
    hooks.on(repositoryDeleting, emptyMirror);
    hooks.on(repositoryPartsWanted, remoteParts);
    hooks.addSql(remoteModeOf, selectMode);
    hooks.on(approvalsElsewhereWanted, reviewedOnRemotes);
    jobs.handle(syncJob, ({ repository }) =>
      runSync({ storage, engine: engines.bulk, remotes }, repository),
    );
    jobs.every(WAKE_EVERY_MS, () =>
      remoteStore(storage.db)
        .wakeDue()
        .catch((error: unknown) => {
          // The heartbeat reports an outage, so that it is not logged here once a second.
          if (refusalIn(error)?.code !== 'UNAVAILABLE') throw error;
        }),
    );
    jobs.interruptWith(() => remotes.stop());
  }

  onApplicationShutdown(): Promise<void> {
    return this.remotes.close();
  }
}
