import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { describe, inject } from 'vitest';
import { describeWith } from './components.js';

export type DatabaseKind = 'embedded' | 'postgres';

/** The URL of a new, empty database on the test run's PostgreSQL. It goes when the run ends. */
export async function createDatabase(): Promise<string> {
  const response = await fetch(inject('postgresStarter'));
  const server = await response.text();
  if (!response.ok) throw new Error(`PostgreSQL did not start: ${server}`);
  const name = `test_${randomBytes(8).toString('hex')}`;
  const client = new pg.Client(server);
  await client.connect();
  try {
    await client.query(`CREATE DATABASE ${name}`);
  } finally {
    await client.end();
  }
  return new URL(`/${name}`, server).href;
}

/** The same suite on the embedded database and on PostgreSQL. */
export function describeOnBothDatabases(name: string, suite: (kind: DatabaseKind) => void): void {
  describe(`${name}, on the embedded database`, () => suite('embedded'));
  describeWith('postgres', `${name}, on PostgreSQL`, () => suite('postgres'));
}
