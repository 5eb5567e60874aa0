/**
 * Whether a request's cost grows with what is stored: the same requests against 1,000 and 100,000
 * revisions, on PostgreSQL and through the built API. Exits 1 if any takes more than twice as long.
 */
import type { Client } from '#client/client.js';
import type { Input } from '#contract/operations.js';
import { Cluster, createDatabaseOn } from './support/postgres.js';
import {
  packageFiles,
  publishBlueprint,
  RARE,
  REVISIONS_A_SITE,
  seedFleet,
} from './support/seed.js';
import { StemmaServer } from './support/server.js';
import { median } from './support/timing.js';

const SIZES = [1000, 100_000];
const MOST_RATIO = 2;
const WARM_UP = 10;
const ROUNDS = 40;
/** Below the number of sites with a rare trait, so that every page is full at both sizes. */
const limit = 20;

interface Fleet {
  readonly client: Client;
  readonly sites: number;
}

type Request = (fleet: Fleet, round: number) => Promise<unknown>;

/** Another each round, from all over the fleet, and never one with a rare trait. */
function siteFor({ sites }: Fleet, round: number): string {
  const stride = sites / RARE;
  const number = (round % RARE) * stride + 5 + (Math.floor(round / RARE) % 5);
  return `site-${String(number).padStart(6, '0')}`;
}

function full({ items }: { items: unknown[] }, expected = limit): void {
  if (items.length !== expected) throw new Error(`a page had ${items.length} of ${expected} items`);
}

const packages =
  (filter: Input<'listPackages'>): Request =>
  async ({ client }) =>
    full(await client.call('listPackages', { ...filter, limit }));

const revisions =
  (filter: Input<'listRevisions'>): Request =>
  async ({ client }) =>
    full(await client.call('listRevisions', { ...filter, limit }));

const READS: Record<string, Request> = {
  'get a revision': (fleet, round) =>
    fleet.client.call('getRevision', { id: `sites/${siteFor(fleet, round)}@v2` }),
  "get a revision's files": (fleet, round) =>
    fleet.client.call('getFiles', { id: `sites/${siteFor(fleet, round)}` }),
  packages: packages({}),
  'packages, next page': async ({ client }) => {
    const { next } = await client.call('listPackages', { limit: 1 });
    full(await client.call('listPackages', { cursor: next ?? undefined, limit }));
  },
  'packages of a large repository': packages({ repository: 'sites' }),
  'packages of a small repository': packages({ repository: 'lab' }),
  'packages of a common upstream': packages({ upstream: 'blueprints/webapp' }),
  'packages of a rare upstream': packages({ upstream: 'blueprints/other' }),
  'packages of an upstream revision': packages({ upstream: 'blueprints/webapp@v1' }),
  'packages with a common label': packages({ labelSelector: 'tier=edge,region in (eu,us)' }),
  'packages with a rare label': packages({ labelSelector: 'canary=true' }),
  'packages with a rare label key': packages({ labelSelector: 'canary' }),
  'packages without a label': packages({ labelSelector: '!canary,region!=eu' }),
  'outdated packages, few': packages({ outdated: true }),
  'outdated packages of a repository': packages({ outdated: true, repository: 'sites' }),
  'current packages, most': packages({ outdated: false }),
  revisions: revisions({}),
  'revisions of a large repository': revisions({ repository: 'sites' }),
  'revisions of a small repository': revisions({ repository: 'lab' }),
  'published revisions': revisions({ lifecycle: 'Published' }),
  drafts: revisions({ lifecycle: 'Draft' }),
  'drafts of a repository': revisions({ lifecycle: 'Draft', repository: 'sites' }),
  'revisions of a workspace': revisions({ workspace: 'pending' }),
  'revisions of a package': async (fleet, round) => {
    const filter = { repository: 'sites', package: siteFor(fleet, round) };
    full(await fleet.client.call('listRevisions', filter), REVISIONS_A_SITE);
  },
  downstreams: async ({ client }) =>
    full(await client.call('listDownstreams', { id: 'blueprints/webapp@v2', limit })),
};

const WRITES: Record<string, Request> = {
  'clone a draft': ({ client }, round) =>
    client.call('createRevision', {
      repository: 'sites',
      package: `new-${round}`,
      workspace: 'edit',
      clone: { upstream: 'blueprints/webapp' },
    }),
  'write to a draft': ({ client }, round) =>
    client.call('patchFiles', {
      id: `sites/new-${round}@edit`,
      version: 1,
      files: packageFiles(`round-${round}`).slice(1),
    }),
};

const AFTER_A_RELEASE: Record<string, Request> = {
  'outdated packages, most': packages({ outdated: true }),
  'current packages, few': packages({ outdated: false }),
};

/** The fleets take turns, so that whatever else the machine does slows both alike. */
async function compare(fleets: Fleet[], requests: Record<string, Request>): Promise<void> {
  for (const [name, request] of Object.entries(requests)) {
    const runs = fleets.map((fleet) => ({ fleet, times: [] as number[] }));
    for (let round = 0; round < WARM_UP + ROUNDS; round++) {
      for (const { fleet, times } of round % 2 ? runs : runs.toReversed()) {
        const start = performance.now();
        await request(fleet, round);
        if (round >= WARM_UP) times.push(performance.now() - start);
      }
    }
    const [small = NaN, large = NaN] = runs.map(({ times }) => median(times));
    const isWithin = large / small <= MOST_RATIO;
    if (!isWithin) process.exitCode = 1;
    const cells = [small, large, large / small].map((value) => value.toFixed(2));
    printRow(name, [...cells, isWithin ? '' : 'too slow']);
  }
}

function printRow(name: string, cells: string[]): void {
  console.log((name.padEnd(36) + cells.map((cell) => cell.padStart(10)).join('')).trimEnd());
}

const cluster = await Cluster.create();
const servers: StemmaServer[] = [];
try {
  const fleets: Fleet[] = [];
  for (const size of SIZES) {
    const databaseUrl = await createDatabaseOn(cluster.url);
    const server = new StemmaServer(databaseUrl);
    servers.push(server);
    await server.start();
    const fleet = { client: server.client, sites: size / REVISIONS_A_SITE };
    await seedFleet(fleet.client, databaseUrl, fleet.sites);
    fleets.push(fleet);
  }
  printRow('median ms, by revisions stored', [...SIZES.map(String), 'ratio']);
  await compare(fleets, { ...READS, ...WRITES });
  for (const { client } of fleets) await publishBlueprint(client, 'webapp', 'three');
  await compare(fleets, AFTER_A_RELEASE);
} finally {
  await Promise.all(servers.map((server) => server.remove())).finally(() => cluster.remove());
}
