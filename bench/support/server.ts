import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Client } from '#client/client.js';
import { SERVING, StemmaProcess, WORKING, type Environment } from './processes.js';

/** The built Stemma as real processes: one on the embedded database, an API and a worker on PostgreSQL. */
export class StemmaServer {
  readonly token = 'token-for-tests-0123456789abcdef';
  /** A new port at each start. Kptfiles get a fixed public address. */
  url = '';
  /** A scratch folder. */
  folder = '';
  api?: StemmaProcess;
  worker?: StemmaProcess;

  constructor(
    public databaseUrl?: string,
    private readonly settings: Environment = {},
  ) {}

  get dataDir(): string {
    return path.join(this.folder, 'data');
  }

  get client(): Client {
    return new Client({ url: this.url, token: this.token });
  }

  async start(): Promise<void> {
    this.folder ||= mkdtempSync(path.join(tmpdir(), 'stemma-server-'));
    await this.prepare();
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

  /** One more process with the same settings. Whoever asks for it stops it. */
  spawn(args: readonly string[], settings: Environment = {}): StemmaProcess {
    return new StemmaProcess(args, {
      DATABASE_URL: this.databaseUrl,
      STEMMA_DATA_DIR: this.dataDir,
      STEMMA_PORT: '0',
      STEMMA_SECRET_KEY: 'a-key-that-is-only-for-these-tests',
      STEMMA_PUBLIC_URL: 'https://stemma.example.com',
      STEMMA_ADMIN_TOKEN: this.token,
      // So that a loaded machine doesn't turn an answer into a 202.
      STEMMA_WRITE_WAIT_SECONDS: '120',
      ...this.settings,
      ...settings,
    });
  }

  /** Runs before each start, once `folder` is there. */
  protected async prepare(): Promise<void> {}
}
