import { expect, it } from 'vitest';
import { randomFrom } from '../support/random.js';
import { IS_THOROUGH } from '../support/thorough.js';

const PIECES = [
  ...'\0\t\n\r \\\'"`/.,:;=!?*$@#%&|^~+-_()[]{}<>019aZé日😀\u00a0\u2028\ufeff\ud800',
  ...['\r\n', '__proto__', 'constructor', 'toString', '-1', '1e999', '9'.repeat(20), 'null'],
];

/** A sample after a few edits. One in fifty repeats a part thousands of times. */
function damaged(random, samples: readonly string[]): string {
  const partOf = (text: string) => text.slice(random.below(text.length)).slice(0, random.below(9));
  let text = random.pick(samples);
  random.times(0, 3, () => {
    const at = random.below(text.length + 1);
    const put = random.pick([random.pick(PIECES), partOf(random.pick(samples)), '']);
    const rest = random.chance(0.05) ? '' : text.slice(at + random.pick([0, 0, 1, 1, 4]));
    text = text.slice(0, at) + put + rest;
  });
  if (!random.chance(0.02)) return text;
  const at = random.below(text.length);
  return text.slice(0, at) + text.slice(at, at + 1 + random.below(4)).repeat(5000) + text.slice(at);
}

interface Target {
  readonly samples: readonly string[];
  /** Gives nothing, or throws one of `refusals`, for what it won't take. It may assert more. */
  readonly read: (text: string) => unknown;
  readonly refusals?: readonly (new (...args: never[]) => Error)[];
  /** What `read` gave, as text that must read the same. */
  readonly print?: (value) => string;
  readonly runs?: number;
}

/** The law of every parser: any input gives a value or the parser's own refusal. */
export function fuzz(name: string, { samples, read, refusals = [], print, runs = 500 }: Target) {
  it(name, async () => {
    const random = randomFrom(name.length);
    const total = IS_THOROUGH ? runs * 30 : runs;
    let taken = 0;
    for (let run = 0; run < total; run++) {
      const text = damaged(random, samples);
      const shown = JSON.stringify(text).replace(/(.{1,24}?)\1{99,}/g, '$1…$1');
      let value;
      try {
        value = await read(text);
      } catch (error) {
        if (refusals.some((kind) => error instanceof kind)) continue;
        throw new Error(`run ${run} failed on ${shown}`, { cause: error });
      }
      if (value === undefined) continue;
      taken++;
      if (print) expect(await read(print(value)), shown).toEqual(value);
    }
    // Else the samples are wrong, and only the first check was ever reached.
    expect(taken).toBeGreaterThan(total / 10);
  });
}
