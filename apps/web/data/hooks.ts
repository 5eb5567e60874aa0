import {
  hashKey,
  keepPreviousData,
  skipToken,
  useMutation,
  useQuery,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useState } from 'react';
import { useLocation } from 'react-router';
import type { Input, OperationName, Output } from '#client/client.js';
import { refreshQueries } from './cache.js';
import { call } from './call.js';

export interface QueryOptions {
  /** A costly answer changes only with this version or digest, so events don't refetch it. */
  readonly fixedTo?: string | number;
  /** Shows the last input's answer until the new one is there. */
  readonly keepPrevious?: boolean;
  /** Polling serves an answer that changes with no event. */
  readonly pollMs?: number;
}

/** An operation's answer, kept up to date by the watch. With no input, it waits. */
export function useApi<K extends OperationName>(
  name: K,
  input: Input<K> | undefined,
  { fixedTo, keepPrevious, pollMs }: QueryOptions = {},
): UseQueryResult<Output<K>> {
  const isFixed = fixedTo !== undefined;
  return useQuery<Output<K>>({
    queryKey: [name, input, fixedTo],
    queryFn: input ? ({ signal }) => call(name, input, { signal }) : skipToken,
    meta: { isFixed },
    refetchInterval: pollMs,
    ...(isFixed && { staleTime: Infinity }),
    ...(keepPrevious && { placeholderData: keepPreviousData }),
  });
}

let visits = 0;

/** It is new at each navigation, and at Back too, so an answer that is fixed to it is never old. */
export function useVisit(): string {
  const { key } = useLocation();
  const [visit, setVisit] = useState(() => ({ key, number: ++visits }));
  if (visit.key !== key) setVisit({ key, number: ++visits });
  return `visit ${visit.number}`;
}

/**
 * Any work that writes. `onDone` runs at once; the task stays pending until the screen is up to
 * date. A refusal refreshes the screen too, since it often means that something has changed.
 * While it is pending, it doesn't start again with the same input.
 */
export function useTask<Given = void, Result = unknown>(
  run: (given: Given) => Promise<Result>,
  onDone?: (result: Result, given: Given) => unknown,
): UseMutationResult<Result, Error, Given> {
  // `isPending` follows a moment later, which a second click or key press can beat.
  const [running] = useState(() => new Set<string>());
  const task = useMutation({
    mutationFn: run,
    onSuccess: async (result, given) => {
      await onDone?.(result, given);
      await refreshQueries();
    },
    onError: () => void refreshQueries(),
    onSettled: (_result, _error, given) => void running.delete(hashKey([given])),
  });
  const mutate: typeof task.mutate = (...given) => {
    const key = hashKey([given[0]]);
    if (running.has(key)) return;
    running.add(key);
    task.mutate(...given);
  };
  return { ...task, mutate };
}

export function useAction<K extends OperationName>(
  name: K,
  onDone?: (result: Output<K>, input: Input<K>) => unknown,
): UseMutationResult<Output<K>, Error, Input<K>> {
  return useTask((input: Input<K>) => call(name, input), onDone);
}
