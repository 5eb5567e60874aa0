import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { MigrationInterface } from 'typeorm';
import { afterAll, beforeAll, expect } from 'vitest';
import type { Input, OperationName, Output } from '#contract/operations.js';
import type { File, Revision } from '#contract/revisions.js';
import { callerNamed } from '#kernel/access/authentication.js';
import type { Call } from '#kernel/operations/executor.js';
import { administrator, type Grant } from '#kernel/rights/caller.js';
import { grantStore, groupStore, userStore } from '#kernel/storage/access.js';
import { transact, type ActingTransaction } from '#kernel/transaction.js';
import type { Contents } from '#platform/contents/manifest.js';
import type { Database } from '#platform/database/connections.js';
import { readSettings, type Settings } from '#platform/settings.js';
import { DATABASE } from '#platform/tokens.js';
import { commitDrafts, type Draft } from '#revisions/writes/commit.js';
import { openService, type OpenService } from '#server/server.module.js';
import { createDatabase, fillDataDir, type DatabaseKind } from '../support/postgres.js';

export const KPTFILE = {
  path: 'Kptfile',
  content: 'apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: app\n',
};

export function configMap(data: Record<string, string>): File {
  const lines = Object.entries(data).map(([key, value]) => `  ${key}: ${value}\n`);
  const head = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n';
  return { path: 'settings.yaml', content: head + lines.join('') };
}

export function as(name: string): Call {
  return { caller: administrator(name), requestId: 'test' };
}

export function problem(code: string, message = /./) {
  return { code, message: expect.stringMatching(message) };
}

/** The real service in this process, called through its executor. */
export class Stemma {
  service!: OpenService;
  settings!: Settings;
  private count = 0;

  async call<K extends OperationName>(name: K, input: Input<K>, call = as('admin')) {
    const outcome = await this.service.executor.execute(name, input, call);
    if (!outcome.done) throw new Error(`${name} did not finish`);
    return outcome.output as Output<K>;
  }

  transact<T>(work: (transaction: ActingTransaction) => Promise<T>): Promise<T> {
    return transact(this.service.storage, { actor: 'admin', requestId: 'test' }, (transaction) =>
      work({ ...transaction, caller: administrator('admin') }),
    );
  }

  /** Stores new drafts as they are given, with no work of the engine. */
  store(drafts: readonly Draft[], contents: Contents) {
    return this.transact(async (transaction) => {
      const committed = await commitDrafts(transaction, drafts, contents, { until: 'Draft' });
      return committed.map((each) => each.refusal ?? each.revision!);
    });
  }

  /** Runs a migration again. `age` is SQL that makes rows look older, which no job must see. */
  migrate(migration: MigrationInterface, age?: string): Promise<void> {
    const { dataSource } = this.service.context.get<Database>(DATABASE);
    return dataSource.transaction(async ({ queryRunner }) => {
      if (age) await queryRunner!.query(age);
      await migration.up(queryRunner!);
    });
  }

  async repository(options: Omit<Input<'createRepository'>, 'name'> = {}): Promise<string> {
    return (await this.call('createRepository', { name: `repo-${++this.count}`, ...options })).name;
  }

  /** Stores a new user, and gives the call that they would make. A grant is global by default. */
  async user(
    name: string,
    grants: (Pick<Grant, 'role'> & Partial<Grant>)[] = [],
    groups: string[] = [],
  ): Promise<Call> {
    const caller = await this.transact(async ({ db, now: createdAt }) => {
      const user = { name, description: '', disabled: false, providerGroups: [], createdAt };
      if (!(await userStore(db).insert({ ...user, kind: 'person' }))) return undefined;
      for (const group of groups) {
        await groupStore(db).insert({ name: group, description: '', createdAt });
        await groupStore(db).setMember(group, name, true);
      }
      for (const grant of grants) {
        const blank = { group: null, repository: null, path: null };
        await grantStore(db).insert({
          ...blank,
          ...grant,
          id: randomUUID(),
          user: name,
          createdAt,
        });
      }
      return callerNamed(db, name);
    });
    if (!caller) throw new Error(`the user ${name} exists already`);
    return { caller, requestId: 'test' };
  }

  draft(repository: string, name: string, data: Record<string, string> = { a: 'one' }) {
    const files = [KPTFILE, configMap(data)];
    return this.call('createRevision', { repository, package: name, files });
  }

  async publish(draft: Revision | Promise<Revision>): Promise<Revision> {
    const { id } = await draft;
    await this.call('proposeRevision', { id });
    return this.call('approveRevision', { id });
  }

  async text(id: string, file = 'settings.yaml'): Promise<string | undefined> {
    return (await this.call('getFiles', { id })).files.find((each) => each.path === file)?.content;
  }
}

export async function settingsFor(
  kind: DatabaseKind,
  dataDir?: string,
  more = {},
): Promise<Settings> {
  if (kind === 'embedded' && dataDir) await fillDataDir(dataDir);
  return readSettings({
    DATABASE_URL: kind === 'postgres' ? await createDatabase() : undefined,
    STEMMA_DATA_DIR: dataDir,
    STEMMA_LOG_LEVEL: 'error',
    STEMMA_SECRET_KEY: 'a-key-that-is-only-for-these-tests',
    STEMMA_THREADS: '1',
    STEMMA_WRITE_WAIT_SECONDS: '120',
    ...more,
  });
}

/** One service for the suite, with its worker running. */
export function useStemma(
  kind: DatabaseKind,
  more = {},
  beyondLimits: Partial<Settings> = {},
): Stemma {
  const stemma = new Stemma();
  beforeAll(async () => {
    stemma.settings = await settingsFor(
      kind,
      mkdtempSync(path.join(tmpdir(), 'stemma-service-')),
      more,
    );
    stemma.service = await openService({ ...stemma.settings, ...beyondLimits });
    await stemma.service.startJobs();
  });
  afterAll(async () => {
    await stemma.service.close();
    rmSync(stemma.settings.dataDir, { recursive: true, force: true });
  });
  return stemma;
}
