import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { CarriedChange, CarryPreview } from '#contract/carry.js';
import type { Input } from '#client/client.js';
import { call } from '../../data/call.js';

const LARGEST_PAGE = 1000;

async function readWhole(input: Input<'previewCarry'>, signal: AbortSignal): Promise<CarryPreview> {
  const read = (cursor?: string): Promise<CarryPreview> =>
    call('previewCarry', { ...input, limit: LARGEST_PAGE, cursor }, { signal });
  let whole = await read();
  while (whole.next) {
    const page = await read(whole.next);
    whole = { ...page, items: [...whole.items, ...page.items] };
  }
  return whole;
}

/**
 * A choice names each change that it takes, and one resource's changes may lie on several pages, so
 * this reads them all. Only a new latest revision of the target has them read again.
 */
export function usePreview(
  input: Input<'previewCarry'>,
  latestId: string | undefined,
): UseQueryResult<CarryPreview> {
  return useQuery({
    queryKey: ['previewCarry', input, latestId],
    queryFn: ({ signal }) => readWhole(input, signal),
    meta: { isFixed: true },
    staleTime: Infinity,
    // A value that was revealed must not stay in sight once it is hidden.
    placeholderData: (previous) => (input.reveal ? previous : undefined),
  });
}

export function idsOf(changes: readonly CarriedChange[]): string[] {
  return changes.flatMap(({ id }) => id ?? []);
}
