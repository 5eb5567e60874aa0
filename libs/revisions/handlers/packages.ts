import type { packageOperations } from '#contract/packages.js';
import { packageRef } from '#core/lifecycle/refs.js';
import type { Handlers } from '#kernel/operations/handlers.js';
import { ANY_CALLER, type ScopeFinders } from '#kernel/operations/scopes.js';
import { journalStore } from '#kernel/storage/journal.js';
import { checkVersion } from '#kernel/storage/versions.js';
import { byId } from '#platform/attempts.js';
import { pageView } from '#platform/database/paging.js';
import { distinct } from '#platform/distinct.js';
import { checkLabels } from '#platform/input.js';
import { relabel } from '../lifecycle/relabel.js';
import { getPackage, parsePackageRef } from '../lookups/lookup.js';
import { packageFilterOf } from '../lookups/package-filter.js';
import { thePackage } from '../lookups/scopes.js';
import { formerNameStore } from '../storage/former-names.js';
import { packageStore } from '../storage/packages.js';
import { revisionStore } from '../storage/revisions.js';
import { linkTo, packageView } from '../views/views.js';

interface EntryDetail {
  readonly id?: string;
  readonly carriedToId?: string;
}

export const packageScopes: ScopeFinders<keyof typeof packageOperations> = {
  listPackages: ANY_CALLER,
  getPackage: thePackage,
  listPackageHistory: thePackage,
  setPackageLabels: thePackage,
};

export const packageHandlers: Handlers<keyof typeof packageOperations> = {
  async listPackages(input, { db }) {
    const filter = { ...(await packageFilterOf(db, input)), search: input.search };
    return pageView(await packageStore(db).list(filter, input), packageView);
  },

  getPackage: async ({ ref }, { db }) => packageView(await getPackage(db, parsePackageRef(ref))),

  async listPackageHistory({ ref, ...page }, { db }) {
    const pkg = await getPackage(db, parsePackageRef(ref));
    const found = await journalStore(db).listHistory(
      await formerNameStore(db).historyOf(pkg.id),
      page,
    );
    const sourceIds = distinct(
      found.items.map(({ detail }) => (detail as EntryDetail).carriedToId),
    );
    const sources = byId(await revisionStore(db).get(sourceIds));
    return pageView(found, ({ id, at, actor, action, target, detail }) => {
      const { id: subject = null, carriedToId } = detail as EntryDetail;
      const source = sources.get(carriedToId ?? '');
      return {
        ...{ id, at: at.toISOString(), actor, action, target },
        revisionId: action.startsWith('revision.') ? subject : null,
        ...(carriedToId && { carriedFrom: source ? linkTo(source) : null }),
      };
    });
  },

  async setPackageLabels({ ref, version, labels }, context) {
    const { db } = context;
    checkLabels(labels);
    const key = parsePackageRef(ref);
    await packageStore(db).lock([key]);
    const before = await getPackage(db, key);
    checkVersion(`The package ${packageRef(key)}`, before, version);
    await relabel(context, { kind: 'outright', packages: [{ pkg: before, labels }] });
    return packageView(await getPackage(db, key));
  },
};
