import { spawn, type ChildProcess } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { FunctionError } from '#core/pipeline/function.js';
import { MAX_STDERR, outputBytes, outputLimit, timeLimit, type Reply } from './exchange.js';
import type { RunLimits } from './settings.js';

export interface Command {
  readonly file: string;
  readonly args: readonly string[];
  readonly environment: NodeJS.ProcessEnv;
  readonly folder?: string;
  /** It ends the program, as a limit does. */
  readonly signal?: AbortSignal;
}

interface ProcessLimits extends RunLimits {
  /** It holds only on Linux. */
  readonly memoryMebibytes?: number;
}

const MEMORY_POLL_MS = 25;

/** The kernel's own limits count address space, of which Go reserves much and in ways that they miss. */
function residentMebibytes({ pid }: ChildProcess): number {
  try {
    return (
      Number(/^VmRSS:\s*(\d+) kB/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024
    );
  } catch {
    return 0;
  }
}

/** It runs a program, with no shell, until it ends or reaches a limit. Its children end with it. */
export function runProcess(command: Command, input: string, limits: ProcessLimits): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const child = spawn(command.file, command.args, {
      cwd: command.folder,
      env: command.environment,
      // It leads a process group of its own, which can be ended as one.
      detached: process.platform !== 'win32',
    });
    child.on('error', (error: NodeJS.ErrnoException) => {
      const message = `${command.file} could not be started (${error.code})`;
      reject(new FunctionError('FUNCTION_UNAVAILABLE', message));
    });
    if (child.pid === undefined) return;

    const chunks: Buffer[] = [];
    let [size, written] = [0, 0];
    let stderr = '';
    let limit: string | undefined;
    const stop = (reached: string): void => {
      limit ??= reached;
      if (child.exitCode === null && child.signalCode === null) killGroup(child);
      // A child that left the group could hold the pipes open for ever.
      for (const stream of child.stdio) stream?.destroy();
    };
    const timer = setTimeout(() => stop(timeLimit(limits)), limits.seconds * 1000);
    const { memoryMebibytes: most } = limits;
    const checkMemory = (): void => {
      if (most && residentMebibytes(child) > most) stop(`${most} MiB of memory`);
    };
    const watch = most ? setInterval(checkMemory, MEMORY_POLL_MS) : undefined;
    const abort = (): void => stop('being told to');
    command.signal?.addEventListener('abort', abort);

    child.stdout.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      if ((size += chunk.length) > outputBytes(limits)) stop(outputLimit(limits));
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-MAX_STDERR);
      if ((written += text.length) > outputBytes(limits)) stop(outputLimit(limits));
    });
    // A program is free to end without reading its input.
    child.stdin.on('error', () => undefined).end(input);
    child.on('exit', () => killGroup(child));
    child.on('close', (status, signal) => {
      clearTimeout(timer);
      clearInterval(watch);
      command.signal?.removeEventListener('abort', abort);
      if (limit) return resolve({ output: '', stderr, limit });
      const ending = signal ? `was ended by ${signal}` : `exited with status ${status}`;
      const output = Buffer.concat(chunks).toString();
      resolve({ output, stderr, failure: status === 0 ? undefined : ending });
    });
  });
}

function killGroup(child: ChildProcess): void {
  try {
    if (child.pid !== undefined) process.kill(-child.pid, 'SIGKILL');
  } catch {
    // The group is empty already, or this system has none.
    child.kill('SIGKILL');
  }
}
