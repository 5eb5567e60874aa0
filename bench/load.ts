/**
 * Many clients at once, on an API process, a worker and PostgreSQL: their answers, and the memory held.
 *
 *   node dist/bench/load.js [--clients 100] [--minutes 5]
 */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { checkNothingIsLost } from './crowd/checker.js';
import { Crowd } from './crowd/crowd.js';
import { Gateway } from './crowd/person.js';
import { Cluster } from './support/postgres.js';
import { randomFrom } from './support/random.js';
import { StemmaServer } from './support/server.js';
import { median, report } from './support/timing.js';

const IDLE_LIMIT_MIB = 250;
/** Of the last fifth of the run over the third. The first two fill the caches. */
const MOST_GROWTH = 1.15;
const PARTS = 5;

const { values } = parseArgs({
  options: {
    clients: { type: 'string', default: '100' },
    minutes: { type: 'string', default: '5' },
  },
});

const postgres = await Cluster.create();
const server = new StemmaServer(postgres.url, { STEMMA_WRITE_WAIT_SECONDS: undefined });
const memory = (): number[] => [server.api, server.worker].map((each) => each?.memoryMiB() ?? 0);
const both = ([api, worker]: number[]): string => `API ${api} MiB, worker ${worker} MiB`;

/** Each process's median memory over that time. */
async function sample(seconds: number): Promise<number[]> {
  const samples: number[][] = [];
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(1000))
    samples.push(memory());
  return [0, 1].map((index) => median(samples.map((each) => each[index] ?? 0)));
}

try {
  await server.start();
  await sleep(15_000);
  const idle = await sample(5);
  report('Idle', both(idle));

  const gateway = new Gateway([server.url]);
  const pace = { mostSites: 400, restMs: 0, releaseEveryMs: 30_000 };
  const crowd = new Crowd(gateway, server.token, randomFrom(1), pace);
  const working = crowd.work(await crowd.setUp(Number(values.clients)));
  const parts: number[][] = [];
  const measure = async (): Promise<void> => {
    while (parts.length < PARTS) {
      parts.push(await sample((Number(values.minutes) * 60) / PARTS));
      report(`Under load, part ${parts.length} of ${PARTS}`, both(parts.at(-1) ?? []));
    }
  };
  await Promise.all([working, measure().finally(() => crowd.stop())]);
  report('Answers by status (0: none)', JSON.stringify(Object.fromEntries(gateway.statuses)));

  const { ledger } = crowd;
  const { client, token } = server;
  const { published } = await checkNothingIsLost({
    ledger,
    client,
    token,
    databaseUrl: postgres.url,
  });
  report('Acknowledged writes', `${ledger.writes}, all there; ${published} revisions published`);
  await sleep(60_000);
  report('Idle again, a minute later', both(await sample(5)));

  const failures = [...gateway.statuses.keys()].filter((status) => status === 0 || status >= 500);
  assert.deepEqual(failures, [], 'some requests failed');
  assert(Math.max(...idle) < IDLE_LIMIT_MIB, 'an idle process holds too much');
  for (const [index, last] of (parts.at(-1) ?? []).entries())
    assert(last <= (parts[2]?.[index] ?? 0) * MOST_GROWTH, 'memory is not level');
} finally {
  await server.remove().finally(() => postgres.remove());
}
