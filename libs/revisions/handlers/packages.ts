import type { packageOperations } from '#contract/packages.js';
import { packageRef } from '#core/lifecycle/refs.js';
import type { Handlers } from '#kernel/operations/handlers.js';
import { ANY_CALLER, type ScopeFinders } from '#kernel/operations/scopes.js';
import { journalStore } from '#kernel/storage/journal.js';
import { checkVersion } from '#kernel/storage/versions.js';
import { pageView } from '#platform/database/paging.js';
import { checkLabels } from '#platform/input.js';
import { relabel } from '../lifecycle/relabel.js';
import { getPackage, parsePackageRef } from '../lookups/lookup.js';
import { packageFilterOf } from '../lookups/package-filter.js';
import { thePackage } from '../lookups/scopes.js';
import { formerNameStore } from '../storage/former-names.js';
import { packageStore } from '../storage/packages.js';
import { packageView } from '../views/views.js';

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
    return pageView(found, ({ id, at, actor, action, target, detail }) => {
      const revisionId = action.startsWith('revision.') ? (detail as { id?: string }).id : null;
      return { id, at: at.toISOString(), actor, action, target, revisionId: revisionId ?? null };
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
