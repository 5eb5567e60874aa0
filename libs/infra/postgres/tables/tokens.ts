import type { TokenStore } from '#application/ports/store.js';
import { TokenEntity } from '../entities.js';
import { sql, type Session } from '../sql.js';

const ON_EXISTING = {
  keep: sql`ON CONFLICT DO NOTHING`,
  replace: sql`ON CONFLICT (name) DO UPDATE SET hash = excluded.hash WHERE tokens.hash <> excluded.hash`,
};

export function tokenStore(db: Session): TokenStore {
  return {
    findByHash: (hash) => db.first(sql`SELECT * FROM tokens WHERE hash = ${hash}`),
    async save(token, onExisting) {
      // Processes that start together would otherwise clash on the hash, which the upsert doesn't cover.
      await db.run(sql`LOCK TABLE tokens IN SHARE ROW EXCLUSIVE MODE`);
      const columns = ['name', 'hash', 'subject', 'admin'] as const;
      return (await db.insert(TokenEntity, columns, [token], ON_EXISTING[onExisting])) > 0;
    },
  };
}
