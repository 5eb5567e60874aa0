import { spend } from '../budget.js';
import { fail } from '../errors.js';
import { intFromFloat, narrow } from '../values/integers.js';
import { mention } from '../values/repr.js';
import { Float, isInt, StarObject, type Value } from '../values/value.js';

export const SECOND = 1_000_000_000n;
export const UNITS = {
  nanosecond: 1n,
  microsecond: 1000n,
  millisecond: 1_000_000n,
  second: SECOND,
  minute: 60n * SECOND,
  hour: 3600n * SECOND,
} as const;

const MICRO = '\xc2\xb5s';
const SUFFIXES = new Map<string, bigint>([
  ['ns', UNITS.nanosecond],
  ['us', UNITS.microsecond],
  [MICRO, UNITS.microsecond],
  ['\xce\xbcs', UNITS.microsecond],
  ['ms', UNITS.millisecond],
  ['s', UNITS.second],
  ['m', UNITS.minute],
  ['h', UNITS.hour],
]);
const ATTRIBUTES = new Map(Object.entries(UNITS).map(([name, unit]) => [`${name}s`, unit]));

/** A span of nanoseconds that fits in 64 bits. */
export class Duration extends StarObject {
  readonly type = 'time.duration';

  constructor(readonly nanos: bigint) {
    super();
    if (BigInt.asIntN(64, nanos) !== nanos) fail('duration out of range');
  }

  override truth(): boolean {
    return this.nanos !== 0n;
  }

  override ordinal(): bigint {
    return this.nanos;
  }

  override describe(): string {
    const [sign, nanos] = this.nanos < 0n ? ['-', -this.nanos] : ['', this.nanos];
    if (nanos === 0n) return '0s';
    if (nanos < UNITS.microsecond) return `${sign}${nanos}ns`;
    if (nanos < UNITS.millisecond) return sign + decimal(nanos, UNITS.microsecond) + MICRO;
    if (nanos < SECOND) return `${sign}${decimal(nanos, UNITS.millisecond)}ms`;
    const hours = nanos >= UNITS.hour ? `${nanos / UNITS.hour}h` : '';
    const minutes = nanos >= UNITS.minute ? `${(nanos % UNITS.hour) / UNITS.minute}m` : '';
    return `${sign}${hours}${minutes}${decimal(nanos % UNITS.minute, SECOND)}s`;
  }

  override attribute(name: string): Value | undefined {
    const unit = ATTRIBUTES.get(name);
    if (unit === undefined) return undefined;
    return unit < SECOND ? narrow(this.nanos / unit) : new Float(Number(this.nanos) / Number(unit));
  }

  override attributeNames(): Iterable<string> {
    return ATTRIBUTES.keys();
  }

  override operate(operator: string, right: Value): Value | undefined {
    if (right instanceof Duration) return this.withDuration(operator, right.nanos);
    if (operator === '*' && isInt(right)) return new Duration(this.nanos * BigInt(right));
    if (operator !== '/') return undefined;
    if (isInt(right)) return new Duration(this.nanos / divisor(BigInt(right)));
    if (!(right instanceof Float)) return undefined;
    return new Duration(BigInt(intFromFloat(Number(this.nanos) / divisor(right.value))));
  }

  override operateRight(operator: string, left: Value): Value | undefined {
    return operator === '*' ? this.operate(operator, left) : undefined;
  }

  private withDuration(operator: string, nanos: bigint): Value | undefined {
    if (operator === '+') return new Duration(this.nanos + nanos);
    if (operator === '-') return new Duration(this.nanos - nanos);
    if (operator === '/') return new Float(Number(this.nanos) / Number(divisor(nanos)));
    return operator === '//' ? narrow(this.nanos / divisor(nanos)) : undefined;
  }
}

function divisor<T extends number | bigint>(value: T): T {
  return Number(value) === 0 ? fail('time.duration division by zero') : value;
}

function decimal(nanos: bigint, unit: bigint): string {
  const fraction = String(unit + (nanos % unit)).slice(1);
  return `${nanos / unit}.${fraction}`.replace(/\.?0*$/, '');
}

/** Reads Go's notation: `1h30m`, `-1.5s`. */
export function parseDuration(text: string): Duration {
  spend(10 * text.length);
  const body = text.replace(/^[-+]/, '');
  let [nanos, read] = [0n, 0];
  const terms = body.matchAll(/(?=\.?\d)(\d{0,20})(?:\.(\d{0,20}))?([^\d.]+)/gy);
  for (const [term, whole = '', fraction = '', suffix = ''] of terms) {
    const unit = SUFFIXES.get(suffix) ?? fail(`unknown unit in duration ${mention(text)}`);
    nanos += (BigInt(whole + fraction) * unit) / 10n ** BigInt(fraction.length);
    read += term.length;
  }
  if (body !== '0' && (read === 0 || read < body.length)) fail(`invalid duration ${mention(text)}`);
  return new Duration(text.startsWith('-') ? -nanos : nanos);
}
