import path from 'node:path';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { withConnection } from '../../bench/support/postgres.js';
import { runCli, SERVING, type Ended, type Environment } from '../../bench/support/processes.js';
import { StemmaServer } from '../../bench/support/server.js';
import { createDatabase, fillDataDir, type DatabaseKind } from './postgres.js';

export interface Reply {
  readonly status: number;
  readonly headers: Headers;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- tests look into any answer
  readonly body: any;
}

/** A server on a database of its own, and every way to call it. */
export class TestServer extends StemmaServer {
  constructor(
    private readonly kind: DatabaseKind,
    settings: Environment = {},
  ) {
    super(undefined, { STEMMA_THREADS: '1', ...settings });
  }

  protected override async prepare(): Promise<void> {
    if (this.kind === 'postgres') this.databaseUrl ??= await createDatabase();
    else await fillDataDir(this.dataDir);
  }

  /** A second API process on the same PostgreSQL, until the current test ends. */
  async anotherApi() {
    const api = this.spawn(['serve', '--no-worker'], { STEMMA_PORT: '0' });
    onTestFinished(async () => void (await api.stop()));
    return { api, url: (await api.printed(SERVING))[1]! };
  }

  /** The rows of a statement on its PostgreSQL. */
  async sql(statement: string) {
    return (await withConnection(this.databaseUrl!, (db) => db.query(statement))).rows;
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
      {
        STEMMA_URL: this.url,
        STEMMA_TOKEN: this.token,
        XDG_STATE_HOME: state,
        XDG_CONFIG_HOME: path.join(this.folder, 'config'),
        ...env,
      },
      this.folder,
    );
  }

  /** What a command prints under `-o json`. It must succeed. */
  async cliJson(...args: string[]): Promise<Reply['body']> {
    const { code, stdout, stderr } = await this.cli([...args, '-o', 'json']);
    if (code !== 0) throw new Error(`stemma ${args.join(' ')} exited ${code}:\n${stderr}`);
    return JSON.parse(stdout);
  }
}

/** A server that runs for the length of the current suite. */
export function useServer(kind: DatabaseKind, settings?: Environment): TestServer {
  const server = new TestServer(kind, settings);
  beforeAll(() => server.start());
  afterAll(() => server.remove());
  return server;
}
