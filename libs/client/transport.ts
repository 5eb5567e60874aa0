import { ProblemError } from '#contract/errors.js';
import type { Operation } from '#contract/operation.js';
import type { ProblemDetails } from '#contract/problem-details.js';
import { fieldsOf } from '#contract/reflection/field.js';
import { API_ROOT, fillPath, routeOf } from '#contract/reflection/route.js';
import { toTexts } from '#contract/reflection/text.js';

export interface Connection {
  /** The server's address, without `/api/v1`. */
  readonly url: string;
  readonly token?: string;
}

export interface CallOptions {
  /** By default each POST gets a key of its own, which makes its retries safe. */
  readonly idempotencyKey?: string;
  readonly signal?: AbortSignal;
}

export interface Answer {
  readonly status: number;
  readonly body: unknown;
  readonly retryAfterMs?: number;
}

const RETRIES = 5;
const LONGEST_WAIT_MS = 60_000;

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason as Error);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener('abort', abort);
      resolve();
    }, ms);
    signal?.addEventListener('abort', abort, { once: true });
  });
}

function pathSegment(name: string, value: unknown): string {
  // A URL would resolve these to another route.
  if (typeof value !== 'number' && (typeof value !== 'string' || /^\.{0,2}$/.test(value))) {
    throw new ProblemError('INVALID_INPUT', `${name} can't be ${JSON.stringify(value)}`);
  }
  return encodeURIComponent(value);
}

/** Not `randomUUID`, which browsers offer only to pages served over TLS. */
function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

function requestFor(
  { url, token }: Connection,
  operation: Operation,
  input: object,
  options: CallOptions,
): [string, RequestInit] {
  const route = routeOf(operation);
  const given = new Map<string, unknown>(Object.entries(input));
  const path = fillPath(route, (name) => pathSegment(name, given.get(name)));
  const rest = [...given].filter(
    ([key, value]) => value !== undefined && !route.parameters.includes(key),
  );
  const target = url.replace(/\/+$/, '') + API_ROOT + path;
  const headers = new Headers(token === undefined ? {} : { authorization: `Bearer ${token}` });
  const key = options.idempotencyKey ?? (route.method === 'POST' ? randomKey() : undefined);
  if (key !== undefined) headers.set('idempotency-key', key);
  // A redirect would turn a POST into a GET, whose answer would pass for success.
  const init: RequestInit = {
    method: route.method,
    headers,
    signal: options.signal,
    redirect: 'error',
  };
  if (route.rest === 'body') {
    headers.set('content-type', 'application/json');
    return [target, { ...init, body: JSON.stringify(Object.fromEntries(rest)) }];
  }
  const fields = fieldsOf(operation.input, 'input');
  const query = new URLSearchParams();
  for (const [name, value] of rest) {
    for (const text of toTexts(fields.get(name), value)) query.append(name, text);
  }
  return [rest.length > 0 ? `${target}?${query.toString()}` : target, init];
}

function retryAfterOf({ headers }: Response): number | undefined {
  const value = headers.get('retry-after') ?? '';
  const ms = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

async function exchange(url: string, init: RequestInit): Promise<Answer> {
  try {
    const response = await fetch(url, init);
    const isJson = /^application\/(problem\+)?json/.test(
      response.headers.get('content-type') ?? '',
    );
    const text = await response.text();
    const body: unknown = isJson ? JSON.parse(text) : undefined;
    return { status: response.status, body, retryAfterMs: retryAfterOf(response) };
  } catch (error) {
    init.signal?.throwIfAborted();
    const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
    const reason = cause instanceof Error ? cause.message : String(cause);
    throw new ProblemError('UNAVAILABLE', `no answer from ${new URL(url).origin}: ${reason}`);
  }
}

function problemOf({ status, body }: Answer): ProblemError {
  const { code, detail, results } = (body ?? {}) as Partial<ProblemDetails>;
  if (code !== undefined && detail !== undefined) return new ProblemError(code, detail, results);
  return new ProblemError('UNAVAILABLE', `the answer (HTTP ${status}) is not from a Stemma server`);
}

/** One operation over REST, tried again for as long as the server asks with `Retry-After`. */
export async function send(
  connection: Connection,
  operation: Operation,
  input: object,
  options: CallOptions,
): Promise<Answer> {
  const [url, init] = requestFor(connection, operation, input, options);
  for (let retries = 0; ; retries++) {
    const answer = await exchange(url, init);
    const { status, body, retryAfterMs = Infinity } = answer;
    if (status < 300 && body !== undefined) return answer;
    const isBusy = (status === 429 || status === 503) && retryAfterMs <= LONGEST_WAIT_MS;
    if (!isBusy || retries === RETRIES) throw problemOf(answer);
    await sleep(retryAfterMs, options.signal);
  }
}
