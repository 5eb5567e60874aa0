import type { LRUCache } from 'lru-cache';
import type { DataSource, QueryRunner } from 'typeorm';
import type { ManifestCache } from '#platform/contents/manifest-cache.js';
import { Session } from '#platform/database/session.js';
import { sql } from '#platform/database/sql.js';
import type { Job } from '#platform/queue/job.js';
import type { SecretBox } from '#platform/secrets.js';
import type { Hooks } from './hooks.js';
import { EVERYWHERE, reachOf, type Caller, type Reach } from './rights/caller.js';

export interface SharedByDbs {
  readonly dataSource: DataSource;
  readonly secrets: SecretBox;
  readonly hooks: Hooks;
  /** A hash's content never changes, so nothing in it goes stale. */
  readonly blobCache: LRUCache<string, Uint8Array>;
  /** Parts have a cache of their own, since the large contents that they make would push them out. */
  readonly partCache: LRUCache<string, Uint8Array>;
  readonly manifestCache: ManifestCache;
}

interface DbOptions {
  readonly transaction?: QueryRunner;
  /** The jobs that it adds are logged under this. */
  readonly requestId?: string;
  readonly readable?: Reach;
}

/**
 * A `Db` is the database as one request or job sees it. Each module reaches its own tables through
 * its own stores, such as `revisionStore(db)`. They only store, and take arrays where a fleet calls
 * them.
 *
 * A change to a revision holds its package's lock. Locks are taken in this order: repositories,
 * packages, revisions, the journal.
 */
export class Db extends Session {
  readonly secrets: SecretBox;
  readonly hooks: Hooks;
  readonly blobCache: SharedByDbs['blobCache'];
  readonly partCache: SharedByDbs['partCache'];
  readonly manifestCache: ManifestCache;
  /** Lookups and lists find only this: everything, or in a handler what its caller may read. */
  readonly readable: Reach;

  constructor(
    private readonly shared: SharedByDbs,
    private readonly options: DbOptions = {},
  ) {
    super(shared.dataSource, options.transaction);
    ({ secrets: this.secrets, hooks: this.hooks } = shared);
    ({ blobCache: this.blobCache, partCache: this.partCache } = shared);
    this.manifestCache = shared.manifestCache;
    this.readable = options.readable ?? EVERYWHERE;
  }

  seenBy(caller: Caller): Db {
    return new Db(this.shared, { ...this.options, readable: reachOf(caller, 'read') });
  }

  addJob<Payload>({ name }: Job<Payload>, payload: NoInfer<Payload>): Promise<void> {
    const json = JSON.stringify({ ...payload, requestId: this.options.requestId });
    return this.run(sql`SELECT FROM graphile_worker.add_job(${name}, ${json}::json)`);
  }
}

/** A store is one object, which is its own type. A method's comment is its contract. */
export function defineStore<Store, Args extends unknown[] = []>(
  create: (db: Db, ...args: Args) => Store,
): (db: Db, ...args: Args) => Readonly<Store> {
  return create;
}
