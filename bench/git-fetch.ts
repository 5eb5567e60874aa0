/**
 * Whether a fetch after one publication grows with the repository: the real git against 1,000 and
 * 10,000 packages, on PostgreSQL. Exits 1 unless both are sent the same number of objects.
 */
import { readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { commitOf, type Publication } from '#platform/contents/git-objects.js';
import { describeFile, type Manifest } from '#platform/contents/manifest.js';
import { runGit } from './support/git.js';
import { Cluster, createDatabaseOn, withConnection } from './support/postgres.js';
import { publishBlueprint } from './support/seed.js';
import { StemmaServer } from './support/server.js';
import { median } from './support/timing.js';
import { peakMemoryMiB } from './support/usage.js';

const SIZES = [1000, 10_000];
const ROUNDS = 5;

// $1: how many more. Each has a file of its own, so that no two share a tree.
const COPIES = [
  `CREATE TEMPORARY TABLE copies AS
   SELECT gen_random_uuid() AS id, 'site-' || n AS name, convert_to(n::text, 'UTF8') AS bytes
   FROM generate_series(1, $1::int) AS n`,
  `INSERT INTO packages SELECT made.* FROM copies copy, packages model, jsonb_populate_record(
     model, jsonb_build_object('id', copy.id, 'name', copy.name, 'latest_id', copy.id)) made`,
  `INSERT INTO revisions SELECT made.* FROM copies copy, revisions model, jsonb_populate_record(
     model, jsonb_build_object('id', copy.id, 'package_id', copy.id)) made`,
  `INSERT INTO blobs SELECT encode(sha256(bytes), 'hex'), bytes FROM copies`,
  `INSERT INTO main_backlog (repository, package) SELECT 'blueprints', name FROM copies`,
] as const;

/** One package is published through the API, and SQL repeats its rows. */
async function seed(server: StemmaServer, databaseUrl: string, size: number): Promise<void> {
  await server.client.call('createRepository', { name: 'blueprints' });
  await publishBlueprint(server.client, 'webapp', 'first');
  await withConnection(databaseUrl, async (db) => {
    const [create, ...inserts] = COPIES;
    await db.query(create, [size - 1]);
    for (const insert of inserts) await db.query(insert);
    const { rows } = await db.query<
      Publication & { id: string; bytes: Buffer; manifest: Manifest }
    >(
      `SELECT id, bytes, repository, name AS package, number, workspace, manifest,
         published_at AS "publishedAt", published_by AS "publishedBy"
       FROM copies JOIN revisions USING (id)`,
    );
    const own = rows.map((row) => {
      const manifest = [
        ...row.manifest,
        describeFile('site.txt', { bytes: row.bytes, executable: false }),
      ];
      return { id: row.id, manifest, commit: commitOf(row, manifest).id };
    });
    await db.query(
      `UPDATE revisions r SET manifest = own.manifest, commit = own.commit
       FROM json_to_recordset($1) AS own (id uuid, manifest json, commit text) WHERE r.id = own.id`,
      [JSON.stringify(own)],
    );
    await db.query('VACUUM (ANALYZE)');
  });
}

async function timed(work: Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work;
  return Math.round(performance.now() - start);
}

/** The slowest answer to a health check while the work goes on. */
async function longestStall(server: StemmaServer, work: Promise<unknown>): Promise<number> {
  const ended = work.then(() => true);
  let longest = 0;
  do
    longest = Math.max(
      longest,
      await timed(fetch(`${server.url}/healthz`).then((it) => it.text())),
    );
  while (!(await Promise.race([ended, setTimeout(20, false)])));
  return longest;
}

async function measure(server: StemmaServer): Promise<Record<string, number>> {
  const url = `${server.url}/git/blueprints.git`;
  const [clone, trace] = [path.join(server.folder, 'clone'), path.join(server.folder, 'pack')];
  const config = { 'http.extraHeader': `Authorization: Bearer ${server.token}` };
  const git = (cwd: string, ...args: string[]): Promise<unknown> =>
    runGit(cwd, args, { config, env: { GIT_TRACE_PACKFILE: trace } });

  const firstMain = await timed(git(server.folder, 'ls-remote', '--heads', url));
  const cloning = timed(git(server.folder, 'clone', '--no-checkout', url, clone));
  const stall = await longestStall(server, cloning);
  const whole = readFileSync(trace).readUInt32BE(8);
  await git(clone, 'fsck', '--strict');
  const rounds: Record<'publish' | 'fetch' | 'objects' | 'bytes', number>[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    rmSync(trace);
    const publish = await timed(publishBlueprint(server.client, 'webapp', `round-${round}`));
    const fetch = await timed(git(clone, 'fetch', '--no-tags'));
    const pack = readFileSync(trace);
    rounds.push({ publish, fetch, objects: pack.readUInt32BE(8), bytes: pack.length });
  }
  return {
    'first commit of main, ms': firstMain,
    'whole clone, objects': whole,
    'whole clone, ms': await cloning,
    'slowest health check meanwhile, ms': stall,
    "API's peak memory, MiB": peakMemoryMiB(server.api?.pid ?? NaN),
    'one publication, ms': median(rounds.map(({ publish }) => publish)),
    'fetch after it, objects': Math.max(...rounds.map(({ objects }) => objects)),
    'fetch after it, bytes of pack': Math.max(...rounds.map(({ bytes }) => bytes)),
    'fetch after it, ms': median(rounds.map(({ fetch }) => fetch)),
  };
}

const cluster = await Cluster.create();
const table: Record<string, Record<string, number>> = {};
try {
  for (const size of SIZES) {
    const databaseUrl = await createDatabaseOn(cluster.url);
    const server = new StemmaServer(databaseUrl);
    try {
      await server.start();
      await seed(server, databaseUrl, size);
      for (const [name, value] of Object.entries(await measure(server)))
        (table[name] ??= {})[`${size} packages`] = value;
    } finally {
      await server.remove();
    }
  }
} finally {
  await cluster.remove();
}
console.table(table);
if (new Set(Object.values(table['fetch after it, objects'] ?? {})).size !== 1) process.exitCode = 1;
