import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import path from 'node:path';
import { memoryMiB } from './usage.js';

/** The same whether this file runs from its source or from the build. */
export const ROOT = path.dirname(createRequire(import.meta.url).resolve('stemma/package.json'));
export const CLI = path.join(ROOT, 'dist/apps/cli/main.js');

export const SERVING = /serving at (\S+)/;
export const WORKING = /waiting for jobs/;

export type Environment = Record<string, string | undefined>;

export interface Ended {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/**
 * The built CLI as a process. It inherits no Stemma setting from whoever runs the tests, and no
 * extra certificates: it only talks to loopback, and Node would read them at every start.
 */
export class StemmaProcess {
  stdout = '';
  stderr = '';
  readonly ended: Promise<Ended>;
  private readonly child: ChildProcess;

  constructor(args: readonly string[], env: Environment = {}, cwd?: string, cli = CLI) {
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(STEMMA_|(DATABASE_URL|NODE_EXTRA_CA_CERTS)$)/.test(name),
    );
    this.child = spawn(process.execPath, [cli, ...args], {
      cwd,
      env: { ...Object.fromEntries(inherited), ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.child.stdout?.setEncoding('utf8').on('data', (text: string) => (this.stdout += text));
    this.child.stderr?.setEncoding('utf8').on('data', (text: string) => (this.stderr += text));
    this.ended = once(this.child, 'close').then(() => ({
      code: this.child.exitCode,
      stdout: this.stdout,
      stderr: this.stderr,
    }));
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  /** The entries that it has logged so far. */
  get log(): Record<string, unknown>[] {
    const lines = this.stderr.split('\n').slice(0, -1);
    return lines
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line) as Record<string, unknown>);
  }

  /** Waits until standard output matches, and fails if the process ends first. */
  printed(pattern: RegExp): Promise<RegExpExecArray> {
    return new Promise((resolve, reject) => {
      const check = (): void => {
        const match = pattern.exec(this.stdout);
        if (match) resolve(match);
      };
      check();
      this.child.stdout?.on('data', check);
      void this.ended.then(({ code }) =>
        reject(
          new Error(
            `stemma exited ${code} before printing ${pattern}:\n${this.stdout}${this.stderr}`,
          ),
        ),
      );
    });
  }

  /** What it holds now, threads included. Linux only. */
  memoryMiB(): number {
    return memoryMiB(this.pid ?? NaN, 'VmRSS');
  }

  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<Ended> {
    this.child.kill(signal);
    return this.ended;
  }
}

export function runCli(args: readonly string[], env?: Environment, cwd?: string): Promise<Ended> {
  return new StemmaProcess(args, env, cwd).ended;
}
