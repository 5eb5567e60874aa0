/** What is typed but not sent lasts through other screens and reloads, for as long as the tab. */
import { Store, useStore } from './store.js';

const stores = new Map<string, Store<unknown>>();

/** Setting `undefined` forgets the value. */
export function useKept<Value>(
  name: string,
): [value: Value | undefined, set: (value: Value | undefined) => void] {
  const key = `stemma.kept.${name}`;
  if (!stores.has(key))
    stores.set(
      key,
      new Store<unknown>(JSON.parse(sessionStorage.getItem(key) ?? 'null') ?? undefined),
    );
  const store = stores.get(key) as Store<Value | undefined>;
  const set = (value: Value | undefined): void => {
    store.set(value);
    sessionStorage.removeItem(key);
    try {
      if (value !== undefined) sessionStorage.setItem(key, JSON.stringify(value));
    } catch {
      // The storage is full, and the value stays in memory.
    }
  };
  return [useStore(store), set];
}
