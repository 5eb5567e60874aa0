/**
 * Rebases a fleet through the real API, worker and database, beside kpt on the same edits.
 * With `--promote`, a promotion to the same sites takes kpt's place.
 *
 *   npm run bench -- [--sites N] [--runs 1] [--database postgres|embedded] [--kpt-sites N]
 *     [--generated | --from DIR --to DIR] [--namespaces] [--unlike] [--update-only] [--promote]
 */
import assert from 'node:assert/strict';
import { cpSync, mkdtempSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { known } from '#platform/attempts.js';
import { bytesOf, type Fleet } from './fleet/fleet.js';
import { generatedRelease } from './fleet/generated.js';
import {
  comparePromotion,
  measureKpt,
  measureUpdate,
  PROMOTION_RATIO,
  type Figures,
} from './fleet/measure.js';
import { setUpPromotion } from './fleet/promote.js';
import { fleetOf } from './fleet/releases.js';
import { compareWrites, review } from './fleet/review.js';
import { rebaseJob, setUp, type Job } from './fleet/run.js';
import { WEBAPP } from './fleet/webapp.js';
import { Cluster, createDatabaseOn, dropDatabaseOn, withConnection } from './support/postgres.js';
import { findProgram } from './support/programs.js';
import { StemmaServer } from './support/server.js';
import { median, report, timed } from './support/timing.js';
import { readFolder } from './workload.js';

const PROMOTION_LIMIT = 1.5;

const { values: flags } = parseArgs({
  options: {
    sites: { type: 'string' },
    runs: { type: 'string', default: '1' },
    database: { type: 'string', default: 'postgres' },
    'kpt-sites': { type: 'string' },
    from: { type: 'string' },
    to: { type: 'string' },
    generated: { type: 'boolean', default: false },
    namespaces: { type: 'boolean', default: false },
    unlike: { type: 'boolean', default: false },
    'update-only': { type: 'boolean', default: false },
    promote: { type: 'boolean', default: false },
  },
});

function chosenFleet(): Fleet {
  const { from, to, generated, namespaces, unlike } = flags;
  const sites = { namespaces, unlike };
  assert(!from === !to, '--from and --to go together');
  assert(!(from && generated), '--generated takes no --from');
  if (from && to) return fleetOf(readFolder(from), readFolder(to), sites);
  if (generated) return fleetOf(generatedRelease('v1'), generatedRelease('v2'), sites);
  assert(!namespaces && !unlike, '--namespaces and --unlike need --generated or --from');
  return WEBAPP;
}

function countOf(flag: 'sites' | 'runs' | 'kpt-sites', least: number, usual: number): number {
  const count = Number(flags[flag] ?? usual);
  assert(Number.isInteger(count) && count >= least, `--${flag} must be ${least} or more`);
  return count;
}

assert(['postgres', 'embedded'].includes(flags.database), '--database is postgres or embedded');
assert(!flags.promote || flags.database === 'postgres', '--promote needs PostgreSQL');
const fleet = chosenFleet();
const sites = countOf('sites', 3, fleet === WEBAPP ? 1000 : 100);
const runs = countOf('runs', 1, 1);
const kptSites = countOf('kpt-sites', 0, fleet === WEBAPP ? 50 : 2 * availableParallelism());
const rebase = rebaseJob(fleet, sites);
const cluster = flags.database === 'postgres' ? await Cluster.create() : undefined;
const original = new StemmaServer(cluster && (await createDatabaseOn(cluster.url)));

function print(figures: Figures): void {
  for (const [label, value] of figures)
    report(label, String(value >= 100 ? Math.round(value) : Number(value.toPrecision(3))));
}

/** It gives the promotion, if there is to be one. */
async function seed(): Promise<Job | undefined> {
  await setUp(original, sites, fleet);
  if (!original.databaseUrl) return undefined;
  const promotion = flags.promote ? await setUpPromotion(original, fleet, sites) : undefined;
  // Free space in a table would hide what the update stores.
  await withConnection(original.databaseUrl, async (db) => {
    await db.query('VACUUM (FULL)');
    await db.query('VACUUM (ANALYZE)');
  });
  return promotion;
}

async function copyOfOriginal(): Promise<StemmaServer> {
  const url = cluster && (await createDatabaseOn(cluster.url, original.databaseUrl));
  if (url) await withConnection(url, (db) => db.query('CHECKPOINT'));
  const server = new StemmaServer(url);
  server.folder = mkdtempSync(path.join(tmpdir(), 'stemma-bench-'));
  cpSync(original.folder, server.folder, { recursive: true });
  return server;
}

async function runStemma(server: StemmaServer, job: Job, hasSequel: boolean): Promise<Figures> {
  await server.start();
  const { update, figures } = await measureUpdate(server, job, cluster);
  print(figures);
  const { seconds } = await timed(() => job.verify(server.client, update));
  const conflicts = `${update.counts.conflicted} conflicts`;
  report(`Checked in ${seconds.toFixed(1)} s`, `every site right, no edit lost, ${conflicts}`);
  if (hasSequel) {
    await review(server.client, update);
    await compareWrites(server.client, fleet);
  }
  return figures;
}

async function runOnCopy(job: Job, hasSequel = false): Promise<Figures> {
  const server = await copyOfOriginal();
  const figures = await runStemma(server, job, hasSequel).finally(() => server.remove());
  if (cluster && server.databaseUrl) await dropDatabaseOn(cluster.url, server.databaseUrl);
  return figures;
}

async function runBesideKpt(run: number): Promise<Figures> {
  const figures = await runOnCopy(rebase, run === runs && !flags['update-only']);
  if (kptSites === 0 || !findProgram('kpt')) {
    report('kpt', 'not run');
    return figures;
  }
  const kpt = await measureKpt(fleet, kptSites, { figures, sites });
  print(kpt);
  return new Map([...figures, ...kpt]);
}

/** The two take turns to go first. */
async function runBesideRebase(run: number, promotion: Job): Promise<Figures> {
  const measured = new Map<Job, Figures>();
  for (const job of run % 2 ? [rebase, promotion] : [promotion, rebase]) {
    console.log(job === rebase ? '\nThe rebase' : '\nThe promotion');
    measured.set(job, await runOnCopy(job));
  }
  const figures = comparePromotion(known(measured, promotion), known(measured, rebase));
  console.log();
  print(figures);
  return figures;
}

async function runAll(): Promise<void> {
  const size = `${Object.keys(fleet.releases.v2).length} files, ${Math.round(bytesOf(fleet) / 1024)} KiB`;
  report(`${sites} sites`, size);
  const { result: promotion, seconds } = await timed(seed);
  report('Set-up', `${seconds.toFixed(1)} s`);
  const all: Figures[] = [];
  for (let run = 1; run <= runs; run++) {
    console.log(`\nRun ${run} of ${runs}`);
    all.push(await (promotion ? runBesideRebase(run, promotion) : runBesideKpt(run)));
  }
  const medianOf = (label: string): number => median(all.map((run) => run.get(label) ?? 0));
  if (runs > 1) {
    console.log(`\nMedians of ${runs} runs`);
    const labels = all.flatMap((figures) => [...figures.keys()]);
    print(new Map(labels.map((label) => [label, medianOf(label)])));
  }
  if (!promotion) return;
  const isMet = medianOf(PROMOTION_RATIO) <= PROMOTION_LIMIT;
  report(`The limit of ${PROMOTION_LIMIT} times`, isMet ? 'met' : 'missed');
  if (!isMet) process.exitCode = 1;
}

await runAll().finally(() => original.remove().finally(() => cluster?.remove()));
