import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../../dist/apps/cli/main.js', import.meta.url));

export type Environment = Record<string, string | undefined>;

export interface Ended {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** The built CLI as a process. It inherits no Stemma setting from whoever runs the tests. */
export class StemmaProcess {
  stdout = '';
  stderr = '';
  readonly ended: Promise<Ended>;
  private readonly child: ChildProcess;

  constructor(args: readonly string[], env: Environment = {}, cwd?: string) {
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(STEMMA_|DATABASE_URL$)/.test(name),
    );
    this.child = spawn(process.execPath, [CLI, ...args], {
      cwd,
      env: { ...Object.fromEntries(inherited), ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.child.stdout?.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr?.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.ended = once(this.child, 'close').then(([code]) => ({
      code,
      stdout: this.stdout,
      stderr: this.stderr,
    }));
  }

  /** Waits until standard output matches, and fails if the process ends first. */
  printed(pattern: RegExp): Promise<RegExpExecArray> {
    return new Promise((resolve, reject) => {
      const check = () => {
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

  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<Ended> {
    this.child.kill(signal);
    return this.ended;
  }
}

export function runCli(args: readonly string[], env?: Environment, cwd?: string): Promise<Ended> {
  return new StemmaProcess(args, env, cwd).ended;
}
