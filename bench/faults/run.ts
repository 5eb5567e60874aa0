import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '#client/client.js';
import { checkNothingIsLost, type Evidence } from '../crowd/checker.js';
import { Crowd } from '../crowd/crowd.js';
import { Gateway } from '../crowd/person.js';
import { randomFrom, type Random } from '../support/random.js';
import { ADMIN_TOKEN, FAULTS, Installation } from './installation.js';

export interface Plan {
  /** Each round has every kind of fault once, in an order of its own. */
  readonly rounds: number;
  readonly editors: number;
  readonly seed: number;
  readonly onRound?: (round: number, writes: number) => void;
}

export interface Outcome extends Evidence {
  readonly faults: number;
  readonly revisions: number;
  readonly published: number;
  readonly events: number;
  readonly statuses: ReadonlyMap<number, number>;
}

/** One watch, kept up through every fault. */
class Watcher {
  private last = 0;
  private readonly stopper = new AbortController();
  readonly watching: Promise<void>;

  constructor(client: Client) {
    const { signal } = this.stopper;
    const follow = async (): Promise<void> => {
      for await (const { resourceVersion } of client.watch({ resourceVersion: '0' }, { signal }))
        assert.equal(Number(resourceVersion), ++this.last, 'the watch has a gap or a repeat');
    };
    this.watching = follow().catch((error: unknown) =>
      assert.ifError(signal.aborted ? null : error),
    );
    this.watching.catch(() => undefined);
  }

  async reach(version: number): Promise<void> {
    for (const deadline = Date.now() + 60_000; this.last < version;) {
      assert(Date.now() < deadline, `the watch stopped at ${this.last} of ${version}`);
      await Promise.race([sleep(100), this.watching]);
    }
  }

  stop(): void {
    this.stopper.abort();
  }
}

async function inflict(
  installation: Installation,
  { ledger }: Crowd,
  plan: Plan,
  { random, signal }: { random: Random; signal: AbortSignal },
): Promise<number> {
  let count = 0;
  for (let round = 1; round <= plan.rounds; round++) {
    for (const left = Object.values(FAULTS); left.length > 0; count++) {
      // Most faults wait for work to flow again; the others fall on the recovery from the last.
      const wanted = ledger.writes + (random.chance(0.7) ? 10 : 0);
      while (ledger.writes < wanted) await sleep(50, undefined, { signal });
      await sleep(random.below(500), undefined, { signal });
      await left.splice(random.below(left.length), 1)[0]?.(installation, random);
    }
    plan.onRound?.(round, ledger.writes);
  }
  return count;
}

/** Throws if anything was lost. `afterwards` may look at the installation before it goes. */
export async function runFaults(
  plan: Plan,
  afterwards?: (evidence: Evidence) => Promise<void>,
): Promise<Outcome> {
  const installation = await Installation.start();
  const stopper = new AbortController();
  let watcher: Watcher | undefined;
  try {
    await installation.whenWhole();
    const gateway = new Gateway(installation.urls);
    const pace = { mostSites: 40, restMs: 300, releaseEveryMs: 4000 };
    const crowd = new Crowd(gateway, ADMIN_TOKEN, randomFrom(plan.seed), pace);
    watcher = new Watcher(crowd.admin.client);
    const editors = await crowd.setUp(plan.editors);
    const chance = { random: randomFrom(plan.seed + 1), signal: stopper.signal };
    const [faults] = await Promise.all([
      inflict(installation, crowd, plan, chance).finally(() => crowd.stop()),
      crowd.work(editors),
    ]);
    await installation.whenWhole();
    assert.deepEqual(
      installation.replicas.flatMap(({ crashes }) => crashes),
      [],
    );

    const client = new Client({ url: installation.urls[0] ?? '', token: ADMIN_TOKEN });
    const { url: databaseUrl } = installation.postgres;
    const evidence = { ledger: crowd.ledger, client, token: ADMIN_TOKEN, databaseUrl };
    const counts = await checkNothingIsLost(evidence);
    const events = Number((await client.call('listPackages', { limit: 1 })).resourceVersion);
    await watcher.reach(events);
    await afterwards?.(evidence);
    return { ...evidence, ...counts, faults, events, statuses: gateway.statuses };
  } finally {
    stopper.abort();
    watcher?.stop();
    await installation.remove();
  }
}
