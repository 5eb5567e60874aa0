/** JSON has no big integer and no infinity: they cross the boundary as `{ [NUMBER_TAG]: text }`. */
export const NUMBER_TAG = 'stemma.dev/number';

/**
 * Runs inside the sandbox before the script: it takes away the clock and randomness, and sets up
 * the globals. It returns the function that writes the ResourceList out afterwards.
 */
export const PRELUDE = `(input, print) => {
  const { parse, stringify } = JSON;
  const tag = ${JSON.stringify(NUMBER_TAG)};

  const refuse = (what) => () => {
    throw new Error('a script has no ' + what + ', so that every render gives the same result');
  };
  Math.random = refuse('randomness');
  for (const name of ['Date', 'WeakRef', 'FinalizationRegistry']) delete globalThis[name];
  Object.defineProperty(globalThis, 'Date', { get: refuse('clock') });

  const show = (value) =>
    typeof value === 'object' && !(value instanceof Error) ? stringify(value, pack) : String(value);
  const log = (...values) => print(values.map(show).join(' '));
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };

  const unpack = (_, value) => {
    const text = value?.[tag];
    if (typeof text !== 'string') return value;
    return /^-?\\d+$/.test(text) ? BigInt(text) : Number(text);
  };
  const pack = (_, value) => {
    const isBeyondJson = typeof value === 'bigint' || (typeof value === 'number' && !isFinite(value));
    return isBeyondJson ? { [tag]: String(value) } : value;
  };

  const resourceList = parse(input, input.includes(tag) ? unpack : undefined);
  resourceList.results = [];
  globalThis.ctx = Object.freeze({ resourceList });
  return () => stringify(resourceList, pack);
}`;
