import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Environment } from './processes.js';

/** Reads nobody's configuration, uses no proxy, and never prompts. kpt can run in it too. */
export function gitEnvironment(config: Record<string, string> = {}): Environment {
  const entries = Object.entries({
    'init.defaultBranch': 'main',
    'user.name': 'Test',
    'user.email': 'test@example.invalid',
    'advice.detachedHead': 'false',
    'gc.auto': '0',
    'maintenance.auto': 'false',
    ...config,
  });
  const env: Environment = {
    PATH: process.env.PATH,
    LC_ALL: 'C',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_TERMINAL_PROMPT: '0',
    GIT_CONFIG_COUNT: String(entries.length),
  };
  for (const [index, [key, value]] of entries.entries()) {
    env[`GIT_CONFIG_KEY_${index}`] = key;
    env[`GIT_CONFIG_VALUE_${index}`] = value;
  }
  return env;
}

export interface GitOptions {
  readonly config?: Record<string, string>;
  readonly env?: Environment;
  readonly input?: Uint8Array | string;
}

/** The real git. Where it fails, the error's message holds its standard error. */
export function runGit(
  cwd: string,
  args: readonly string[],
  { config, env, input }: GitOptions = {},
): Promise<{ stdout: string; stderr: string }> {
  const options = { cwd, env: { ...gitEnvironment(config), ...env }, maxBuffer: 2 ** 28 };
  const running = promisify(execFile)('git', args, options);
  // A git that fails early reads nothing, and its exit says why.
  running.child.stdin?.on('error', () => undefined).end(input);
  return running;
}

/** What it prints, trimmed. */
export async function git(cwd: string, ...args: string[]): Promise<string> {
  return (await runGit(cwd, args)).stdout.trim();
}
