/** The library sets no bound on an evaluation, so every loop and function call is charged here. */
import {
  celEnv,
  celFunc,
  celList,
  celMethod,
  CelScalar,
  isCelError,
  isCelList,
  isCelMap,
  listType,
  type CelEnv,
  type CelFunc,
  type CelList,
  type CelValue,
} from '@bufbuild/cel';
import { strings } from '@bufbuild/cel/ext';
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { ExpressionError } from './errors.js';

/** What one or more evaluations may cost. A unit is about one operation on one small value. */
export class Budget {
  spent = 0;

  constructor(private readonly limit = 1_000_000) {}

  charge(cost: number): void {
    this.spent += cost;
    if (this.spent <= this.limit) return;
    throw new ExpressionError('too-costly', `the evaluation cost more than ${this.limit} units`);
  }
}

// The library gives a function no context. Evaluation is synchronous, so one slot will do.
let current: Budget | undefined;

export function withBudget<T>(budget: Budget, evaluate: () => T): T {
  current = budget;
  const result = evaluate();
  current = undefined;
  // CEL lets `||` and `exists` swallow an error, this one included.
  budget.charge(0);
  return result;
}

const CHARACTERS_PER_UNIT = 10;

function sizeOf(value: CelValue | undefined): number {
  if (isCelList(value) || isCelMap(value)) return value.size;
  const hasLength = typeof value === 'string' || value instanceof Uint8Array;
  return hasLength ? value.length / CHARACTERS_PER_UNIT : 0;
}

const weights = new WeakMap<object, number>();

/** The size of a value and all that it holds. Shared parts count each time, but are walked once. */
function weightOf(value: CelValue | undefined): number {
  if (!isCelList(value) && !isCelMap(value)) return 1 + sizeOf(value);
  let weight = weights.get(value);
  if (weight === undefined) {
    weight = 1;
    for (const inner of value.values()) weight += weightOf(inner);
    weights.set(value, weight);
  }
  return weight;
}

function costOf(name: string, [first, second, third]: readonly CelValue[]): number {
  switch (name) {
    case '_==_':
    case '_!=_':
      return Math.min(weightOf(first), weightOf(second));
    case '@in':
      return isCelList(second) ? weightOf(second) : sizeOf(first);
    case 'size':
      return isCelList(first) || isCelMap(first) ? 0 : sizeOf(first);
    case 'format':
      return weightOf(first) + weightOf(second);
    case 'join':
      return weightOf(first) + sizeOf(first) * sizeOf(second);
    case 'matches':
      return weightOf(first) * weightOf(second);
    case 'replace':
      return weightOf(first) * (1 + sizeOf(third) * CHARACTERS_PER_UNIT);
    default:
      return sizeOf(first) + sizeOf(second);
  }
}

function metered(inner: CelFunc): CelFunc {
  function call(this: CelValue | undefined, ...args: CelValue[]): CelValue {
    current?.charge(1 + costOf(inner.name, this === undefined ? args : [this, ...args]));
    const result = inner.call(0, this, args);
    if (isCelError(result)) throw result;
    return result ?? null;
  }
  return inner.target
    ? celMethod(inner.name, inner.target, inner.arguments, CelScalar.DYN, call)
    : celFunc(inner.name, inner.arguments, CelScalar.DYN, call);
}

/** Wraps the range of a loop, and charges for all its turns before the first. */
export const CHARGE_LOOP = '@chargeLoop';
/** Stands for the `+` in `map` and `filter`, where the library nests one list for each item. */
export const APPEND = '@append';

const accumulators = new WeakMap<CelList, CelValue[]>();
const LIST = listType(CelScalar.DYN);

const LOOP_FUNCTIONS = [
  celFunc(CHARGE_LOOP, [CelScalar.DYN, CelScalar.INT], CelScalar.DYN, (range, costOfTurn) => {
    current?.charge(sizeOf(range) * Number(costOfTurn));
    return range;
  }),
  celFunc(APPEND, [LIST, LIST], LIST, (list, added) => {
    const items = accumulators.get(list) ?? [...list];
    items.push(...added);
    const longer = celList(items);
    accumulators.set(longer, items);
    return longer;
  }),
];

const patterns = new LRUCache<string, RE2JS>({
  max: 200,
  memoMethod(pattern) {
    return RE2JS.compile(pattern);
  },
});

const standard = celEnv({ funcs: strings, re2: { compile: (pattern) => patterns.memo(pattern) } });

export const environment: CelEnv = celEnv({
  funcs: [...Array.from(standard.funcs, metered), ...LOOP_FUNCTIONS],
});
