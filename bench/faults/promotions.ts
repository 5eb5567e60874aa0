/** Kills every process in the middle of a promotion, and then checks each package and the track. */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import type { Client } from '#client/client.js';
import { slices } from '#platform/slices.js';
import { checkQueueDrains, checkStoreVerifies } from '../crowd/checker.js';
import { Gateway, Person } from '../crowd/person.js';
import { Dev } from '../fleet/dev.js';
import { setUp } from '../fleet/run.js';
import { WEBAPP } from '../fleet/webapp.js';
import { withConnection } from '../support/postgres.js';
import { StemmaServer } from '../support/server.js';
import { ADMIN_TOKEN, Installation } from './installation.js';

const TRACK = 'fleet';
/** Each stage then has more packages than one chunk takes. */
const SITES = 110;
const PATIENCE_MS = 180_000;

const siteNumbers = [...Array(SITES).keys()].filter((site) => !WEBAPP.hasConflict(site));
const STAGES = {
  manual: siteNumbers.filter((_, at) => at % 2 === 0),
  automatic: siteNumbers.filter((_, at) => at % 2 === 1),
};
type StageName = keyof typeof STAGES;

interface Promotion {
  readonly stage: StageName;
  /** These are revision numbers of dev. */
  readonly from: number;
  readonly to: number;
}

/** Each statement takes a lock that stops the promotion at that moment, with its transaction open. */
export const MOMENTS = {
  'as it starts': () => 'LOCK track_deliveries IN SHARE MODE',
  'with only some packages done': ({ stage }) =>
    `SELECT FROM packages WHERE name = 'site-${STAGES[stage][0]}' FOR NO KEY UPDATE`,
  'between a publication and its receipt': () => 'LOCK track_receipts IN SHARE MODE',
  'as the version passes the stage': ({ stage, to }) =>
    `INSERT INTO track_gates SELECT id, '${stage}', ${to}, '{}', false FROM tracks`,
} satisfies Record<string, (promotion: Promotion) => string>;

/** A number is the milliseconds from the request to the kill. */
export type Moment = keyof typeof MOMENTS | number;

const namesIn = (stage: StageName): string[] => STAGES[stage].map((site) => `sites/site-${site}`);

async function waitUntil(what: string, holds: () => Promise<unknown>): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; !(await holds()); await sleep(50))
    assert(Date.now() < deadline, `It never came about that ${what}`);
}

async function reach(moment: Moment, db: pg.Client, { stage, to }: Promotion): Promise<void> {
  if (typeof moment === 'number') return sleep(moment);
  const finds = async (query: string): Promise<unknown> => (await db.query(query)).rowCount;
  await waitUntil(`the promotion stopped ${moment}`, () =>
    finds(
      'SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))',
    ),
  );
  if (moment !== 'with only some packages done') return;
  await waitUntil('a chunk was committed', () =>
    finds(`SELECT FROM track_receipts JOIN track_members USING (package_id)
           WHERE stage = '${stage}' AND holds = ${to}`),
  );
}

async function killDuring(
  installation: Installation,
  person: Person,
  promotion: Promotion,
  moment: Moment,
): Promise<void> {
  const { stage, to } = promotion;
  await withConnection(installation.postgres.url, async (db) => {
    await db.query('BEGIN');
    if (typeof moment !== 'number') await db.query(MOMENTS[moment](promotion));
    const kill = async (): Promise<void> => {
      await reach(moment, db, promotion);
      await Promise.all(installation.replicas.map((replica) => replica.signal('SIGKILL')));
      await db.query('ROLLBACK');
    };
    await Promise.all([
      kill(),
      stage === 'manual'
        ? person.call('promoteStage', { name: TRACK, stage })
        : person.call('openStageGate', { name: TRACK, stage: 'manual', revision: `v${to}` }),
    ]);
  });
  await installation.whenWhole();
  await waitUntil(`${stage} held v${to}`, async () => {
    const { stages } = await person.call('getTrack', { name: TRACK });
    return stages.find(({ name }) => name === stage)?.holds === `v${to}`;
  });
  await checkQueueDrains(installation.postgres.url);
}

/** `promotions` are all that the stage has had. Each must have left one revision in each package. */
async function checkStage(
  client: Client,
  dev: Dev,
  stage: StageName,
  promotions: readonly Promotion[],
): Promise<void> {
  const version = `v${promotions.at(-1)?.to}`;
  const updates = await client.all('listBulkUpdates', { limit: 1000 });
  assert.deepEqual(
    updates
      .filter(({ title }) => title.endsWith(` to ${stage}`))
      .map(({ title, state, counts }) => [title, state, counts.changed])
      .reverse(),
    promotions.map(({ to }) => [
      `Promote v${to} of ${TRACK} to ${stage}`,
      'Done',
      STAGES[stage].length,
    ]),
  );
  const members = await client.all('listTrackMembers', { name: TRACK, stage, limit: 1000 });
  assert.deepEqual(
    members.map((it) => [it.package, it.holds, it.state]).sort(),
    namesIn(stage)
      .map((name) => [name, version, 'Current'])
      .sort(),
  );
  const { stages } = await client.call('getTrack', { name: TRACK });
  if (stage === 'automatic')
    assert.deepEqual(
      stages.map(({ passed }) => passed),
      [version, version, version],
    );

  const revisions = await client.all('listRevisions', { repository: 'sites', limit: 1000 });
  const checkSite = async (site: number): Promise<void> => {
    const id = `sites/site-${site}`;
    const history = revisions
      .filter((it) => it.package === `site-${site}` && it.number !== 1)
      .sort((a, b) => Number(a.number) - Number(b.number));
    assert.deepEqual(
      history.map(({ ref, carried }) => [ref, carried?.from?.ref, carried?.to?.ref]),
      promotions.map(({ from, to }, at) => [
        `${id}@v${at + 2}`,
        `${dev.ref}@v${from}`,
        `${dev.ref}@v${to}`,
      ]),
    );
    dev.verify(site, (await client.call('getFiles', { id })).files);
  };
  for (const some of slices(STAGES[stage], 20)) await Promise.all(some.map(checkSite));
}

async function addTrack(client: Client, databaseUrl: string): Promise<Dev> {
  const seeder = new StemmaServer(databaseUrl);
  await setUp(seeder, SITES).finally(() => seeder.remove());
  const dev = await Dev.create(client, WEBAPP, SITES);
  const ruleOf = (name: StageName) =>
    ({ name, select: { names: namesIn(name) }, until: 'Published' }) as const;
  const stages = [
    { ...ruleOf('manual'), gate: { manual: true } },
    { ...ruleOf('automatic'), automatic: true },
  ];
  await client.call('saveTrack', { name: TRACK, source: dev.ref, stages });
  return dev;
}

/** Each round promotes one more edit through both stages, and the first also the blueprint's upgrade. */
export async function runPromotionFaults(
  rounds: readonly Record<StageName, Moment>[],
  onKill?: (stage: StageName, moment: Moment) => void,
): Promise<void> {
  const installation = await Installation.start();
  try {
    await installation.whenWhole();
    const { url: databaseUrl } = installation.postgres;
    const client = new Gateway(installation.urls).clientFor(ADMIN_TOKEN);
    const dev = await addTrack(client, databaseUrl);
    await dev.upgrade(client);
    const done: Promotion[] = [];
    for (const [round, moments] of rounds.entries()) {
      await dev.edit(client);
      await checkQueueDrains(databaseUrl);
      const from = done.at(-1)?.to ?? 1;
      for (const stage of ['manual', 'automatic'] as const) {
        const promotion = { stage, from, to: round + 3 };
        await killDuring(installation, new Person(client), promotion, moments[stage]);
        done.push(promotion);
        await checkStage(
          client,
          dev,
          stage,
          done.filter((it) => it.stage === stage),
        );
        onKill?.(stage, moments[stage]);
      }
    }
    assert.deepEqual(
      installation.replicas.flatMap(({ crashes }) => crashes),
      [],
    );
    await checkStoreVerifies(databaseUrl);
  } finally {
    await installation.remove();
  }
}
