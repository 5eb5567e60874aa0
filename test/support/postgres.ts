import { describe, inject } from 'vitest';
import { createDatabaseOn } from '../../bench/support/postgres.js';
import { describeWith } from './components.js';

export type DatabaseKind = 'embedded' | 'postgres';

/** The URL of a new, empty database on the test run's PostgreSQL. It goes when the run ends. */
export async function createDatabase(): Promise<string> {
  const response = await fetch(inject('postgresStarter'));
  const server = await response.text();
  if (!response.ok) throw new Error(`PostgreSQL did not start: ${server}`);
  return createDatabaseOn(server);
}

/** The same suite on the embedded database and on PostgreSQL. */
export function describeOnBothDatabases(name: string, suite: (kind: DatabaseKind) => void): void {
  describe(`${name}, on the embedded database`, () => suite('embedded'));
  describeWith('postgres', `${name}, on PostgreSQL`, () => suite('postgres'));
}
