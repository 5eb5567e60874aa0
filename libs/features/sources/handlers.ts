import type { sourceOperations } from '#contract/sources.js';
import type { Db } from '#kernel/db.js';
import type { Handlers } from '#kernel/operations/handlers.js';
import {
  ANY_CALLER,
  authorize,
  type ScopeFinder,
  type ScopeFinders,
} from '#kernel/operations/scopes.js';
import { covers } from '#kernel/rights/caller.js';
import { checkVersion } from '#kernel/storage/versions.js';
import { pageView } from '#platform/database/paging.js';
import { invalidInput, notFound } from '#platform/input.js';
import { getRepository } from '#revisions/lookups/lookup.js';
import { thePath } from '#revisions/lookups/scopes.js';
import { saveSource } from './save.js';
import { sourceStore, type SourceRecord } from './store.js';
import { sourceEntry, sourceView } from './views.js';

interface Named {
  readonly repository: string;
  readonly name: string;
}

async function getSource(
  db: Db,
  { repository, name }: Named,
  how: 'find' | 'lock' = 'find',
): Promise<SourceRecord> {
  const source = await sourceStore(db)[how]({ repository, name });
  if (source && covers(db.readable, source)) return source;
  await getRepository(db, repository);
  throw notFound(`source ${repository}/${name}`);
}

const theSource: ScopeFinder<Named> = (named, db) => getSource(db, named);

export const sourceScopes: ScopeFinders<keyof typeof sourceOperations> = {
  saveSource: ({ repository, name }, db) => thePath({ repository, package: name }, db),
  checkSource: theSource,
  getSource: theSource,
  listSources: ANY_CALLER,
  deleteSource: theSource,
};

export const sourceHandlers: Handlers<keyof typeof sourceOperations> = {
  saveSource: async (input, context) =>
    sourceView(context.caller, await saveSource(input, context)),

  async checkSource({ renew, ...named }, { db, caller, record }) {
    const source = await getSource(db, named, 'lock');
    if (renew) {
      authorize(caller, 'approve', source);
      if (source.kind !== 'helm') throw invalidInput('renew', 'only a chart makes values up');
      await sourceStore(db).update(source.id, { wantsRenewal: true });
    }
    await sourceStore(db).wake(source.id);
    record([sourceEntry(source, 'check-requested', { renew })]);
    return sourceView(caller, await getSource(db, named));
  },

  async getSource({ reveal, ...named }, { db, caller }) {
    const source = await getSource(db, named);
    if (reveal) authorize(caller, 'approve', source);
    return sourceView(caller, source, reveal);
  },

  listSources: async ({ repository, behind, ...page }, { db, caller }) =>
    pageView(await sourceStore(db).list({ repository, behind }, page), (each) =>
      sourceView(caller, each),
    ),

  async deleteSource({ version, ...named }, { db, caller, record }) {
    const source = await getSource(db, named, 'lock');
    checkVersion(`The source ${named.repository}/${named.name}`, source, version);
    await sourceStore(db).delete(source.id);
    record([sourceEntry(source, 'deleted')]);
    return sourceView(caller, source);
  },
};
