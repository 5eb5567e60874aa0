import type { EventOf } from '#contract/actions.js';
import { REMOTE_WEBHOOK_ROUTE, type Remote, type remoteOperations } from '#contract/remotes.js';
import type { Db } from '#kernel/db.js';
import type { Handlers } from '#kernel/operations/handlers.js';
import { ANY_CALLER, authorize, theServer, type ScopeFinders } from '#kernel/operations/scopes.js';
import type { Transaction } from '#kernel/transaction.js';
import { notFound } from '#platform/input.js';
import { newSigningSecret } from '#platform/secrets.js';
import { reviseRepository } from '#revisions/handlers/repositories.js';
import { getRepository } from '#revisions/lookups/lookup.js';
import { theRepository } from '#revisions/lookups/scopes.js';
import { repositoryStore } from '#revisions/storage/repositories.js';
import { remoteView } from './setting.js';
import { remoteStore } from './store.js';

async function getRemote(db: Db, name: string): Promise<Remote> {
  await getRepository(db, name);
  const [status] = await remoteStore(db).statuses([name]);
  if (!status) throw notFound(`git remote of the repository ${name}`);
  return remoteView(status);
}

function report({ record }: Transaction, event: EventOf<'repository'>, name: string): void {
  record([{ action: `repository.${event}`, target: name, repository: name }]);
}

export const remoteHandlers: Handlers<keyof typeof remoteOperations> = {
  async syncRepository({ name, acceptRewrite }, context) {
    const { db, caller } = context;
    await getRemote(db, name);
    if (acceptRewrite) {
      authorize(caller, 'administer', { repository: name });
      await repositoryStore(db).lock([name]);
      await remoteStore(db).forget(name, 'doubtful');
    }
    await remoteStore(db).wake([name]);
    report(context, acceptRewrite ? 'rewrite-accepted' : 'sync-requested', name);
    return getRemote(db, name);
  },

  async listRemoteProblems({ name, ...page }, { db }) {
    await getRepository(db, name);
    return remoteStore(db).listProblems(name, page, db.readable);
  },

  async rotateRemoteWebhook({ name, version }, context) {
    await reviseRepository(context, name, version);
    await getRemote(context.db, name);
    const secret = newSigningSecret();
    await remoteStore(context.db).setWebhookSecret(name, secret);
    report(context, 'webhook-rotated', name);
    return { url: context.publicUrl + REMOTE_WEBHOOK_ROUTE.replace(':name', name), secret };
  },

  async untieRepository({ name, version }, context) {
    await reviseRepository(context, name, version);
    const remote = await getRemote(context.db, name);
    await remoteStore(context.db).delete(name);
    report(context, 'untied', name);
    return remote;
  },
};

export const remoteScopes: ScopeFinders<keyof typeof remoteOperations> = {
  syncRepository: theRepository,
  listRemoteProblems: ANY_CALLER,
  rotateRemoteWebhook: theRepository,
  untieRepository: theServer,
};
