import type { UseQueryResult } from '@tanstack/react-query';
import { useState } from 'react';
import { useSearchParams } from 'react-router';
import type { Input, ListName, Output } from '#client/client.js';
import { useApi, type QueryOptions } from './hooks.js';

export const PAGE_SIZE = 50;

/** Each step is absent where it can't be taken. */
export interface Paging {
  readonly first?: () => void;
  readonly previous?: () => void;
  readonly next?: () => void;
}

export interface Paged<Page> {
  readonly query: UseQueryResult<Page>;
  readonly paging: Paging;
}

export interface PageOptions extends QueryOptions {
  /** The cursor's name in the address, where a screen has two lists. It ends in `Cursor`. */
  readonly parameter?: `${string}Cursor`;
}

/** One page of a list. The cursor is in the address. */
export function usePage<K extends ListName>(
  name: K,
  input: Input<K> | undefined,
  { parameter, ...options }: PageOptions = {},
): Paged<Output<K>> {
  const key = parameter ?? 'cursor';
  const [search, setSearch] = useSearchParams();
  const cursor = search.get(key) ?? undefined;
  // Cursors only lead forward, so the way back is remembered.
  const [before] = useState(() => new Map<string, string | undefined>());
  const query = useApi(name, input && { limit: PAGE_SIZE, ...input, cursor }, {
    keepPrevious: true,
    ...options,
  });
  const go = (to: string | undefined) => (): void => {
    const changed = new URLSearchParams(search);
    if (to === undefined) changed.delete(key);
    else changed.set(key, to);
    setSearch(changed, { preventScrollReset: parameter !== undefined });
  };
  const next = query.data?.next;
  if (next && !query.isPlaceholderData) before.set(next, cursor);
  const paging = {
    first: cursor ? go(undefined) : undefined,
    previous: cursor && before.has(cursor) ? go(before.get(cursor)) : undefined,
    next: next ? go(next) : undefined,
  };
  return { query, paging };
}
