import { Inject, Injectable } from '@nestjs/common';
import { ManifestCache } from '#platform/contents/manifest-cache.js';
import type { Database } from '#platform/database/connections.js';
import { FullDisk } from '#platform/database/full-disk.js';
import { Listener } from '#platform/database/listener.js';
import { DiskFullError, reportingOutage } from '#platform/database/outages.js';
import type { SecretBox } from '#platform/secrets.js';
import { DATABASE, SECRETS } from '#platform/tokens.js';
import { Db, type SharedByDbs } from './db.js';
import { Hooks } from './hooks.js';
import { contentCache } from './storage/content-rows.js';
import { NEW_EVENTS } from './storage/journal.js';

/** Storage opens transactions, and tells of what other transactions commit. */
@Injectable()
export class Storage {
  /** It runs outside any transaction. Inside one, use that one's: the embedded database would hang. */
  readonly db: Db;
  private readonly shared: SharedByDbs;

  constructor(
    @Inject(DATABASE) { dataSource }: Database,
    @Inject(SECRETS) secrets: SecretBox,
    @Inject(Hooks) hooks: Hooks,
    @Inject(Listener) private readonly listener: Listener,
    @Inject(FullDisk) private readonly disk: FullDisk,
  ) {
    const caches = { blobCache: contentCache(64), partCache: contentCache(32) };
    this.shared = { dataSource, secrets, hooks, ...caches, manifestCache: new ManifestCache() };
    this.db = new Db(this.shared);
  }

  async transaction<T>(work: (db: Db) => Promise<T>, requestId?: string): Promise<T> {
    try {
      return await reportingOutage(() =>
        this.shared.dataSource.transaction(({ queryRunner: transaction }) =>
          work(new Db(this.shared, { transaction, requestId })),
        ),
      );
    } catch (error) {
      if (error instanceof DiskFullError) this.disk.noteRefusal();
      throw error;
    }
  }

  /**
   * It calls `wake` when the work under this key, such as an operation's id, may have finished. A
   * call can be lost. It gives a function that ends the watch.
   */
  watchWork(key: string, wake: () => void): () => void {
    return this.listener.watch(key, wake);
  }

  watchEvents(wake: () => void): () => void {
    return this.watchWork(NEW_EVENTS, wake);
  }
}
