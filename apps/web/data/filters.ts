import { useSearchParams } from 'react-router';

export type Filters<Name extends string> = Partial<Record<Name, string>>;

/**
 * Parameters of the address, so that a filtered view can be shared. An empty one is absent.
 * Changing one takes every list back to its first page.
 */
export function useFilters<Name extends string>(
  ...names: Name[]
): [Filters<Name>, (changes: Filters<Name>) => void] {
  const [search, setSearch] = useSearchParams();
  const values = Object.fromEntries(names.map((name) => [name, search.get(name) || undefined]));
  const change = (changes: Filters<Name>): void => {
    // Not `search`, which lags behind when two changes come close together.
    const next = new URLSearchParams(location.search);
    for (const key of [...next.keys()]) if (/cursor$/i.test(key)) next.delete(key);
    for (const [name, value] of Object.entries<string | undefined>(changes)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    setSearch(next, { replace: true, preventScrollReset: true });
  };
  return [values as Filters<Name>, change];
}
