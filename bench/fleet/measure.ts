/** Measures one update on a cold server, and kpt beside it. */
import type { BulkUpdate } from '#contract/bulk-updates.js';
import { timeKptUpdates } from '../kpt.js';
import { tableSizes, type Cluster } from '../support/postgres.js';
import type { StemmaServer } from '../support/server.js';
import { timed } from '../support/timing.js';
import { cpuSeconds, peakMemoryMiB } from '../support/usage.js';
import type { Fleet } from './fleet.js';
import type { Job } from './run.js';

/** Each figure is under its label, which names its unit. */
export type Figures = Map<string, number>;

const SECONDS = 'The update, s';
const CPU = 'CPU in all, s';
export const PROMOTION_RATIO = "Times the rebase's time";

async function sizesOf({ databaseUrl }: StemmaServer): Promise<Map<string, number>> {
  return databaseUrl ? tableSizes(databaseUrl) : new Map();
}

function sum(values: readonly [string, number][]): number {
  return values.reduce((total, [, value]) => total + value, 0);
}

export async function measureUpdate(
  server: StemmaServer,
  job: Job,
  cluster?: Cluster,
): Promise<{ update: BulkUpdate; figures: Figures }> {
  const processes = Object.entries({ API: server.api, worker: server.worker, PostgreSQL: cluster });
  const pids = processes.flatMap(([name, each]) => (each?.pid ? [{ name, pid: each.pid }] : []));
  const sizesBefore = await sizesOf(server);
  const started = pids.map((each) => ({ ...each, cpu: cpuSeconds(each.pid) }));
  const { result: update, seconds } = await timed(() => job.run(server));
  const cpu = started.map(({ name, pid, cpu }): [string, number] => [
    `  ${name}`,
    cpuSeconds(pid) - cpu,
  ]);
  const sites = update.counts.total;
  const stored = [...(await sizesOf(server))]
    .map(([table, bytes]): [string, number] => [
      `  ${table}`,
      (bytes - (sizesBefore.get(table) ?? 0)) / 1024 / sites,
    ])
    .filter(([, growth]) => growth !== 0)
    .sort(([, a], [, b]) => b - a);
  const figures = new Map([
    [SECONDS, seconds],
    ['Sites a second', sites / seconds],
    [CPU, sum(cpu)],
    ...cpu,
    ...pids.map(({ name, pid }) => [`Peak memory, ${name}, MiB`, peakMemoryMiB(pid)] as const),
    ...(cluster ? [['Stored a site, KiB', sum(stored)] as const, ...stored] : []),
  ]);
  return { update, figures };
}

export async function measureKpt(
  fleet: Fleet,
  kptSites: number,
  stemma: { figures: Figures; sites: number },
): Promise<Figures> {
  const kpt = await timeKptUpdates(kptSites, undefined, fleet);
  const perSite = (label: string): number => (stemma.figures.get(label) ?? NaN) / stemma.sites;
  return new Map([
    ["kpt's sites a second", kptSites / kpt.seconds],
    ["kpt's CPU a site, s", kpt.cpuSeconds / kptSites],
    [`kpt's lost edits, of ${kpt.edits}`, kpt.editsLost],
    ["Times kpt's rate", kpt.seconds / kptSites / perSite(SECONDS)],
    ["Times kpt's rate, by CPU", kpt.cpuSeconds / kptSites / perSite(CPU)],
  ]);
}

export function comparePromotion(promotion: Figures, rebase: Figures): Figures {
  const ratio = (label: string): number =>
    (promotion.get(label) ?? NaN) / (rebase.get(label) ?? NaN);
  return new Map([
    ['The rebase, s', rebase.get(SECONDS) ?? NaN],
    ['The promotion, s', promotion.get(SECONDS) ?? NaN],
    [PROMOTION_RATIO, ratio(SECONDS)],
    ["Times the rebase's CPU", ratio(CPU)],
  ]);
}
