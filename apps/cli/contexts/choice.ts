/** Which server a command calls, and with which token. */
import { CommandError, USAGE } from '../failure.js';
import { contextAt, contextNamed, type Context, type Contexts } from './store.js';

export const DEFAULT_URL = 'http://127.0.0.1:7480';

interface Wishes {
  /** These come from STEMMA_URL and STEMMA_TOKEN. */
  readonly url?: string;
  readonly token?: string;
  /** This comes from `--context` or STEMMA_CONTEXT. */
  readonly name?: string;
  /** The server that the command's folder remembers. */
  readonly folderUrl?: string;
}

export interface Choice {
  readonly url: string;
  readonly token?: string;
  /** This is present only where the token is a saved one. */
  readonly context?: Context;
}

/** Each address gets one spelling, so that two can be compared. */
export function checkedUrl(pasted: string, source: string): string {
  const text = pasted.trim();
  if (!/^https?:\/\/[^@?#]+$/.test(text) || !URL.canParse(text))
    throw new CommandError('INVALID_INPUT', `${source} must look like https://host:port`);
  return new URL(text).href.replace(/\/+$/, '');
}

export function checkedToken(text: string, source: string): string {
  if (/^[!-~]+$/.test(text)) return text;
  throw new CommandError('INVALID_INPUT', `${source} must be printable ASCII with no spaces`);
}

export function isThisMachine(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(new URL(url).hostname);
}

export function environmentWishes(): Wishes {
  const { STEMMA_URL: url, STEMMA_CONTEXT: name } = process.env;
  const token = process.env.STEMMA_TOKEN?.trim();
  return {
    url: url ? checkedUrl(url, 'STEMMA_URL') : undefined,
    token: token ? checkedToken(token, 'STEMMA_TOKEN') : undefined,
    name: name || undefined,
  };
}

function contextFor({ url, token, name, folderUrl }: Wishes, saved: Contexts): Context | undefined {
  if (name !== undefined) {
    const named = contextNamed(saved, name);
    if (url === undefined || url === named.url) return named;
    const message = `the context ${name} is for ${named.url}, and STEMMA_URL is ${url}`;
    throw new CommandError(USAGE, message, { hint: 'Unset STEMMA_URL, or name no context.' });
  }
  if (url !== undefined) return contextAt(saved, url);
  // A folder may come from anyone. It picks among the contexts, and never steers another token.
  if (folderUrl === undefined || token !== undefined)
    return saved.contexts.find((context) => context.name === saved.current);
  const folders = contextAt(saved, folderUrl);
  if (folders) return folders;
  const message = `the folder came from ${folderUrl}, where you are not signed in`;
  const hint = `Run \`stemma login ${folderUrl}\`, or choose a server with --context.`;
  throw new CommandError('UNAUTHENTICATED', message, { hint });
}

/** A saved token only ever goes with its own context's address. */
export function choose(wishes: Wishes, readSaved: () => Contexts): Choice {
  const { url, token, name } = wishes;
  if (url !== undefined && token !== undefined && name === undefined) return { url, token };
  const context = contextFor(wishes, readSaved());
  if (context && token === undefined) return { url: context.url, token: context.token, context };
  return { url: url ?? context?.url ?? DEFAULT_URL, token };
}
