import { cpSync, existsSync } from 'node:fs';
import path from 'node:path';
import { describe, inject } from 'vitest';
import { createDatabaseOn } from '../../bench/support/postgres.js';
import { findProgram } from '../../bench/support/programs.js';
import { describeWith } from './components.js';
import { IS_THOROUGH } from './thorough.js';

export type DatabaseKind = 'embedded' | 'postgres';

/** For a suite that needs just one of them. */
export const QUICKEST_DATABASE: DatabaseKind = findProgram('postgres') ? 'postgres' : 'embedded';

/** Where the test run's one component of a kind is. */
export async function shared(kind: DatabaseKind | 'kubernetes'): Promise<string> {
  const response = await fetch(`${inject('databaseMaker')}/${kind}`);
  const text = await response.text();
  if (!response.ok) throw new Error(`The ${kind} component did not start: ${text}`);
  return text;
}

/** The URL of a new, empty database on the test run's PostgreSQL. It goes when the run ends. */
export async function createDatabase(): Promise<string> {
  return createDatabaseOn(await shared('postgres'));
}

/** Gives a data folder an empty embedded database if it has none, without the seconds of initdb. */
export async function fillDataDir(dataDir: string): Promise<void> {
  const template = await shared('embedded');
  const folder = path.join(dataDir, path.basename(template));
  if (!existsSync(folder)) cpSync(template, folder, { recursive: true });
}

/** The same suite on the embedded database and on PostgreSQL. */
export function describeOnBothDatabases(name: string, suite: (kind: DatabaseKind) => void): void {
  describe(`${name}, on the embedded database`, () => suite('embedded'));
  describeWith('postgres', `${name}, on PostgreSQL`, () => suite('postgres'));
}

/** On the quickest database, and on both in a thorough run. */
export function describeOnADatabase(name: string, suite: (kind: DatabaseKind) => void): void {
  if (IS_THOROUGH) describeOnBothDatabases(name, suite);
  else describe(name, () => suite(QUICKEST_DATABASE));
}
