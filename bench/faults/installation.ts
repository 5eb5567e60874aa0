import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../support/ports.js';
import { Cluster } from '../support/postgres.js';
import type { Random } from '../support/random.js';
import { Relay } from './relay.js';
import { Replica } from './replica.js';

export const ADMIN_TOKEN = 'token-for-faults-0123456789abcdef';
const WORKER_TIMEOUT_SECONDS = 3;

/** Two API processes, two workers and a PostgreSQL of its own, all on loopback. */
export class Installation {
  private constructor(
    readonly postgres: Cluster,
    readonly toPostgres: Relay,
    readonly toApis: readonly Relay[],
    readonly apis: readonly Replica[],
    readonly workers: readonly Replica[],
  ) {}

  static async start(): Promise<Installation> {
    const postgres = await Cluster.create();
    const url = new URL(postgres.url);
    const toPostgres = await Relay.to(Number(url.port));
    url.port = String(toPostgres.port);
    const env = {
      DATABASE_URL: url.href,
      STEMMA_ADMIN_TOKEN: ADMIN_TOKEN,
      STEMMA_PUBLIC_URL: 'https://stemma.example.com',
      STEMMA_THREADS: '1',
      STEMMA_WORKER_TIMEOUT_SECONDS: String(WORKER_TIMEOUT_SECONDS),
      // So that some writes are answered with 202, and followed.
      STEMMA_WRITE_WAIT_SECONDS: '3',
    };
    const ports = [await freePort(), await freePort()];
    return new Installation(
      postgres,
      toPostgres,
      await Promise.all(ports.map((port) => Relay.to(port))),
      ports.map(
        (port) => new Replica(['serve', '--no-worker'], { ...env, STEMMA_PORT: String(port) }),
      ),
      ports.map(() => new Replica(['worker'], env)),
    );
  }

  get urls(): string[] {
    return this.toApis.map(({ port }) => `http://127.0.0.1:${port}`);
  }

  get replicas(): Replica[] {
    return [...this.apis, ...this.workers];
  }

  async whenWhole(): Promise<void> {
    for (const deadline = Date.now() + 180_000; Date.now() < deadline; await sleep(50))
      if (this.replicas.every(({ isReady }) => isReady)) return;
    throw new Error('a process did not start');
  }

  async remove(): Promise<void> {
    await Promise.all(this.replicas.map((replica) => replica.retire()));
    await Promise.all([this.toPostgres, ...this.toApis].map((relay) => relay.close()));
    await this.postgres.remove();
  }
}

type Fault = (installation: Installation, random: Random) => Promise<unknown>;

export const FAULTS: Readonly<Record<string, Fault>> = {
  'kill -9 of a worker': ({ workers }, { pick }) => pick(workers).signal('SIGKILL'),
  'kill -9 of an API process': ({ apis }, { pick }) => pick(apis).signal('SIGKILL'),
  'PostgreSQL crashes': async ({ postgres }, { below }) => {
    await postgres.stop();
    await sleep(below(1000));
    await postgres.start();
  },
  'database connections drop': ({ toPostgres }) => Promise.resolve(toPostgres.cutAll()),
  "a commit's answer is lost": ({ toPostgres }) => toPostgres.loseAnswer('COMMIT\0'),
  "a write's answer is lost": ({ toApis }, { pick }) => pick(toApis).loseAnswer('"lifecycle"'),
  'a worker stalls': ({ workers }, { pick }) => pick(workers).freeze(WORKER_TIMEOUT_SECONDS * 1500),
  'SIGTERM to a process': ({ replicas }, { pick }) => pick(replicas).signal('SIGTERM'),
};
