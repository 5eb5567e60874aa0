import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { Client } from '#client/client.js';
import { createDatabase, type DatabaseKind } from './postgres.js';
import { runCli, StemmaProcess, type Ended, type Environment } from './processes.js';

export const SERVING = /serving at (\S+)/;
export const WORKING = /waiting for jobs/;

export interface Reply {
  readonly status: number;
  readonly headers: Headers;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- tests look into any answer
  readonly body: any;
}

/** Stemma as real processes: one on the embedded database, an API and a worker on PostgreSQL. */
export class TestServer {
  readonly token = 'token-for-tests-0123456789abcdef';
  /** A new port at each start. Kptfiles get a fixed public address. */
  url = '';
  /** A scratch folder, where `cli` runs. */
  folder = '';
  databaseUrl?: string;
  api?: StemmaProcess;
  worker?: StemmaProcess;

  constructor(
    private readonly kind: DatabaseKind,
    private readonly settings: Environment = {},
  ) {}

  get client(): Client {
    return new Client({ url: this.url, token: this.token });
  }

  async start(): Promise<void> {
    this.folder ||= mkdtempSync(path.join(tmpdir(), 'stemma-server-'));
    if (this.kind === 'postgres') this.databaseUrl ??= await createDatabase();
    this.api = this.spawn(this.databaseUrl ? ['serve', '--no-worker'] : ['serve']);
    const [[, url = '']] = await Promise.all([
      this.api.printed(SERVING),
      this.databaseUrl && this.startWorker(),
    ]);
    this.url = url;
  }

  async startWorker(): Promise<void> {
    this.worker = this.spawn(['worker']);
    await this.worker.printed(WORKING);
  }

  /** Stops every process, and fails unless each shuts down cleanly. */
  async stop(): Promise<void> {
    for (const ended of await Promise.all([this.api?.stop(), this.worker?.stop()])) {
      if (ended?.code) throw new Error(`stemma exited ${ended.code}:\n${ended.stderr}`);
    }
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  async remove(): Promise<void> {
    await this.stop().finally(() => rmSync(this.folder, { recursive: true, force: true }));
  }

  /** Any request, with the token. Text and bytes are sent as they are. */
  async request(
    method: string,
    route: string,
    body?: unknown,
    headers: Record<string, string> = {},
  ): Promise<Reply> {
    const response = await fetch(this.url + route, {
      method,
      headers: {
        authorization: `Bearer ${this.token}`,
        'content-type': 'application/json',
        ...headers,
      },
      body: typeof body === 'string' || body instanceof Buffer ? body : JSON.stringify(body),
    });
    return { status: response.status, headers: response.headers, body: await response.json() };
  }

  rest(
    method: string,
    route: string,
    body?: unknown,
    headers?: Record<string, string>,
  ): Promise<Reply> {
    return this.request(method, `/api/v1${route}`, body, headers);
  }

  graphql(query: string, variables?: object, headers?: Record<string, string>): Promise<Reply> {
    return this.request('POST', '/graphql', { query, variables }, headers);
  }

  cli(args: readonly string[], env?: Environment): Promise<Ended> {
    const state = path.join(this.folder, 'state');
    return runCli(
      args,
      { STEMMA_URL: this.url, STEMMA_TOKEN: this.token, XDG_STATE_HOME: state, ...env },
      this.folder,
    );
  }

  /** What a command prints under `-o json`. It must succeed. */
  async cliJson(...args: string[]): Promise<Reply['body']> {
    const { code, stdout, stderr } = await this.cli([...args, '-o', 'json']);
    if (code !== 0) throw new Error(`stemma ${args.join(' ')} exited ${code}:\n${stderr}`);
    return JSON.parse(stdout);
  }

  private spawn(args: string[]): StemmaProcess {
    return new StemmaProcess(args, {
      DATABASE_URL: this.databaseUrl,
      STEMMA_DATA_DIR: path.join(this.folder, 'data'),
      STEMMA_PORT: '0',
      STEMMA_PUBLIC_URL: 'https://stemma.example.com',
      STEMMA_ADMIN_TOKEN: this.token,
      STEMMA_THREADS: '1',
      // So that a loaded machine doesn't turn an answer into a 202.
      STEMMA_WRITE_WAIT_SECONDS: '120',
      ...this.settings,
    });
  }
}

/** A server that runs for the length of the current suite. */
export function useServer(kind: DatabaseKind, settings?: Environment): TestServer {
  const server = new TestServer(kind, settings);
  beforeAll(() => server.start());
  afterAll(() => server.remove());
  return server;
}
