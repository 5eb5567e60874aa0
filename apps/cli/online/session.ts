import type { Command } from 'commander';
import { Client } from '#client/client.js';
import { ProblemError } from '#contract/errors.js';
import { namedContext } from '../context-option.js';
import { choose, environmentWishes, type Choice } from '../contexts/choice.js';
import { readContexts, saveContext } from '../contexts/store.js';
import { adviceOnNames, adviceOnStep, explain } from './advice.js';
import { readCheckout } from './checkout.js';
import { nodeFetch } from './http.js';

/** The arguments in whose place a folder may stand. */
const FOLDER_ARGUMENTS = ['folder', 'revision', 'package', 'id'];
const RENEW_BEFORE_MS = 60_000;

export function clientFor(url: string, token: string): Client {
  return new Client({ url, token, fetch: nodeFetch, exactNumbers: true });
}

function folderUrlOf({ registeredArguments, processedArgs }: Command): string | undefined {
  const given = processedArgs as unknown[];
  return given
    .filter((_, index) => FOLDER_ARGUMENTS.includes(registeredArguments[index]?.name() ?? ''))
    .map((word) => (typeof word === 'string' ? readCheckout(word)?.server : undefined))
    .findLast((url) => url !== undefined);
}

async function tokenOf({ url, token, context }: Choice): Promise<string> {
  if (token === undefined)
    throw new ProblemError('UNAUTHENTICATED', `you are not signed in to ${url}`);
  if (!context?.renewal || context.renewal.expiresAt - Date.now() > RENEW_BEFORE_MS) return token;
  const grant = await (await import('../contexts/device.js')).renew(context.renewal);
  saveContext({ ...context, ...grant });
  return grant.token;
}

export async function connect(name?: string, folderUrl?: string): Promise<Client> {
  const wishes = environmentWishes();
  const choice = choose({ ...wishes, name: name ?? wishes.name, folderUrl }, readContexts);
  return clientFor(choice.url, await tokenOf(choice));
}

/** A command's action that talks to the server. It gets the command's arguments after the client. */
export function online<Args extends unknown[]>(
  action: (client: Client, command: Command, ...args: Args) => Promise<void>,
): (this: Command, ...args: Args) => Promise<void> {
  return async function (...args) {
    const folderUrl = folderUrlOf(this);
    const client = await connect(namedContext(this), folderUrl).catch(explain);
    try {
      await action(client, this, ...args);
    } catch (error) {
      if (!(error instanceof ProblemError)) throw error;
      if (error.code !== 'NOT_FOUND') explain(error, adviceOnStep(error, this));
      const isElsewhere = folderUrl !== undefined && folderUrl !== client.url;
      const elsewhere = `The folder came from ${folderUrl}, and this command went to ${client.url}.`;
      const advice = isElsewhere ? elsewhere : await adviceOnNames(client, error, this);
      explain(error, advice ?? adviceOnStep(error, this));
    }
  };
}
