/** The three inputs of a merge, at any level. */
export interface Three<T> {
  readonly base: T;
  readonly upstream: T;
  readonly local: T;
}

export function eachSide<T, R>(
  sides: Three<T>,
  make: (value: T, side: keyof Three<T>) => R,
): Three<R> {
  return {
    base: make(sides.base, 'base'),
    upstream: make(sides.upstream, 'upstream'),
    local: make(sides.local, 'local'),
  };
}

export function allSides<T>({ base, upstream, local }: Three<T>): T[] {
  return [base, upstream, local];
}

/** For a value too simple to conflict, or where local wins if it does. */
export function pick<T>({ base, upstream, local }: Three<T>): T {
  return local === base ? upstream : local;
}
