import type { Command } from 'commander';
import { Client } from '#client/client.js';
import { ProblemError, type ErrorCode } from '#contract/errors.js';
import { CommandError } from '../failure.js';
import { nodeFetch } from './http.js';

const HINTS: Partial<Record<ErrorCode, string>> = {
  ALREADY_EXISTS: 'Choose another name, or see what exists with `stemma list`.',
  APPROVAL_NOT_ALLOWED: 'Ask someone who did not write to the draft to approve it.',
  ILLEGAL_TRANSITION: '`stemma revision get <revision>` shows the steps that are open to it.',
  INVALID_PACKAGE: 'Nothing was changed. A package needs a Kptfile in its top folder.',
  INVALID_YAML: 'Nothing was changed. Correct the file and try again.',
  MERGE_CONFLICT: 'Without `--on-conflict fail`, the conflicts are kept in a draft to be resolved.',
  NOT_FOUND: '`stemma repo list` and `stemma list [repo[/package]]` show what exists.',
  NOT_PUBLISHED: 'Publish it first, with `stemma propose` and `stemma approve`.',
  POLICY_VIOLATION: 'Nothing was changed. Undo these edits and try again.',
  RENDER_FAILED: 'Correct what the pipeline reports, and `stemma push` again.',
  RESOURCE_VERSION_EXPIRED: '`stemma list -o json` gives a new resourceVersion.',
  STALE_DIGEST: 'The content changed since you saw it. Read it again with `stemma diff`.',
  STALE_PARENT: 'Merge the newer revision into a draft with `stemma revision refresh <revision>`.',
  STALE_VERSION: 'Someone else changed the draft. `stemma pull` their change, then try again.',
  UNAUTHENTICATED: 'Set STEMMA_TOKEN. The server showed the admin token at its first start.',
  UNAVAILABLE: 'Start a server with `stemma serve`, or set STEMMA_URL to a running one.',
  UNRESOLVED_CONFLICTS:
    'See them with `stemma revision report`; settle them with `stemma revision accept-conflicts` or `resolve-conflicts`.',
};

function connect(): Client {
  const url = process.env.STEMMA_URL || 'http://127.0.0.1:7480';
  const token = process.env.STEMMA_TOKEN?.trim() || undefined;
  if (!/^https?:\/\/[^@?#]+$/.test(url) || !URL.canParse(url)) {
    throw new CommandError('INVALID_INPUT', 'STEMMA_URL must look like https://host:port');
  }
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    throw new CommandError('INVALID_INPUT', 'STEMMA_TOKEN must be printable ASCII with no spaces');
  }
  return new Client({ url, token, fetch: nodeFetch });
}

/** Gives the server's refusal the form of a command's, with advice on what to do next. */
export function explain(error: unknown): never {
  if (!(error instanceof ProblemError)) throw error;
  const { code, message, results } = error;
  throw new CommandError(code, message, { results, hint: HINTS[code] });
}

/** A command's action that talks to the server. It gets the command's arguments after the client. */
export function online<Args extends unknown[]>(
  action: (client: Client, command: Command, ...args: Args) => Promise<void>,
): (this: Command, ...args: Args) => Promise<void> {
  return function (...args) {
    return action(connect(), this, ...args).catch(explain);
  };
}
