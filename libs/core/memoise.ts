/** Remembers results for keys that never change, such as nodes and trees, while the key lives. */
interface MemoEntry {
  readonly owner: object;
  value: unknown;
  readonly next: MemoEntry | undefined;
}

/** A subclass's private fields are put on the object that is handed in. */
class ForeignThis {
  constructor(key: object) {
    return key;
  }
}

/** All memos share one field, so that nodes keep few shapes. No copy or comparison sees it. */
class MemoHolder extends ForeignThis {
  #notes: MemoEntry | undefined;

  static find(key: object, owner: object): MemoEntry | undefined {
    let note = #notes in key ? key.#notes : undefined;
    while (note && note.owner !== owner) note = note.next;
    return note;
  }

  static add(key: object, owner: object, value: unknown): void {
    const noted = #notes in key ? key : new MemoHolder(key);
    noted.#notes = { owner, value, next: noted.#notes };
  }
}

/**
 * Keeps each value on its key. A `WeakMap` would do, but V8's quick collections count its values as
 * alive, and with them the whole parse of each package that passed through. A key holds on to its
 * memos, so make them once, and not for each call.
 */
export class Memo<K extends object, V> {
  get(key: K): V | undefined {
    return MemoHolder.find(key, this)?.value as V | undefined;
  }

  set(key: K, value: V): void {
    const note = MemoHolder.find(key, this);
    if (note) note.value = value;
    else MemoHolder.add(key, this, value);
  }
}

export function memoise<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const known = new Memo<K, V>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined) known.set(key, (value = compute(key)));
    return value;
  };
}

type Table = Pick<WeakMap<object, Branch>, 'get'> & { set(key: object, branch: Branch): unknown };

interface Branch {
  byObject?: Table;
  byValue?: Table;
  result?: { readonly value: unknown };
}

/**
 * Remembers a result for each list of keys. The first key holds the memo, and none keeps another
 * alive. Keys that aren't objects are never forgotten, so they must come from a small set.
 */
export class KeysMemo<V> {
  private readonly roots = new Memo<object, Branch>();

  private branchAt([first, ...others]: readonly [object, ...unknown[]]): Branch {
    let branch = this.roots.get(first);
    if (!branch) this.roots.set(first, (branch = {}));
    for (const key of others) {
      const isObject = (typeof key === 'object' && key !== null) || typeof key === 'function';
      const table: Table = isObject
        ? (branch.byObject ??= new WeakMap())
        : (branch.byValue ??= new Map());
      let next = table.get(key as object);
      if (!next) table.set(key as object, (next = {}));
      branch = next;
    }
    return branch;
  }

  /** `isKept` is asked after `compute`, and may refuse a result that the keys don't explain. */
  obtain(keys: readonly [object, ...unknown[]], compute: () => V, isKept?: () => boolean): V {
    const branch = this.branchAt(keys);
    if (branch.result) return branch.result.value as V;
    const value = compute();
    if (isKept?.() ?? true) branch.result = { value };
    return value;
  }
}

/** Does as `memoise` does, for a function of several arguments. */
export function memoiseAll<Keys extends readonly [object, ...unknown[]], V>(
  compute: (...keys: Keys) => V,
): (...keys: Keys) => V {
  const known = new KeysMemo<V>();
  return (...keys) => known.obtain(keys, () => compute(...keys));
}
