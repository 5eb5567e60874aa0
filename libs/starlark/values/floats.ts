import { spend } from '../budget.js';
import { fail } from '../errors.js';
import { intToFloat, numberOperation } from './integers.js';
import { Float, isInt, type Value } from './value.js';

const PRECISION = 6;
/** Enough further digits to tell a number that is exactly halfway from its neighbours. */
const GUARD = 40;
const HALFWAY = new RegExp(`([02468])50{${GUARD - 1}}(?=e|$)`);

/** An int or a float as a JavaScript number; nothing for any other type. */
export function numberOf(value: Value): number | undefined {
  return value instanceof Float ? value.value : isInt(value) ? intToFloat(value) : undefined;
}

export function floatOperation(operator: string, a: number, b: number): number | undefined {
  if (b === 0 && (operator === '/' || operator === '//')) fail('floating-point division by zero');
  if (b === 0 && operator === '%') fail('floating-point modulo by zero');
  return operator === '/' ? a / b : numberOperation(operator, a, b);
}

/** As the `%e`, `%f` and `%g` conversions write it. `str` uses `g`. */
export function formatFloat(value: number, conversion = 'g'): string {
  if (Number.isNaN(value)) return 'nan';
  if (!Number.isFinite(value)) return value > 0 ? '+inf' : '-inf';
  spend(30);
  const sign = value < 0 || Object.is(value, -0) ? '-' : '';
  const digits = unsigned(Math.abs(value), conversion);
  return sign + digits.replace(/e([-+])(\d)$/, 'e$10$2');
}

function unsigned(value: number, conversion: string): string {
  if (conversion === 'e') return roundToEven((places) => value.toExponential(places));
  if (conversion === 'f') {
    return value < 1e21
      ? roundToEven((places) => value.toFixed(places))
      : `${BigInt(value)}.000000`;
  }
  if (value >= 1e6 || (value < 1e-4 && value !== 0)) return value.toExponential();
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

/** JavaScript rounds a half up, where Go rounds it to the even digit. */
function roundToEven(write: (places: number) => string): string {
  const long = write(PRECISION + GUARD);
  return HALFWAY.test(long) ? long.replace(HALFWAY, '$1') : write(PRECISION);
}
