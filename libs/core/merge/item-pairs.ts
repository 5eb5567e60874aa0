/** Which item of base's list became which of a side's, where no path names them by key. */
import { pairChanged, pairEqual, type Pairing } from '../fields/align.js';
import { likeness } from '../fields/likeness.js';
import { groupBy } from '../group-by.js';
import type { ListNode, Node } from '../yaml/node.js';
import { flagOf, type Unit } from './arguments.js';
import type { Field } from './field-host.js';
import { isRenamed, resemblance, type Kinship } from './kinship.js';
import { describeKey, type NaturalKey } from './natural-keys.js';
import { OTHER_SIDE, type Side } from './outcome.js';
import type { Three } from './sides.js';

export interface Sequence {
  readonly field: Field;
  readonly base: ListNode;
  readonly units: Three<readonly Unit[]>;
  /** Each unit's value, as text. */
  readonly values: Three<readonly string[]>;
  readonly natural: NaturalKey | undefined;
  readonly areArguments: boolean;
}

export interface Partner {
  readonly index: number;
  readonly kinship: Kinship;
}

/** Past this many pairs of items, trying each against each would be too slow. */
const COMPARED_PAIRS = 100_000;

/** What names a unit among the others: its flag or its natural key. */
export function unitNameOf(sequence: Sequence, unit: Unit | undefined): string | undefined {
  const { natural, areArguments, field } = sequence;
  if (natural) return unit?.[0] && describeKey(unit[0].value, natural.keys[0], field);
  return areArguments ? flagOf(unit) : undefined;
}

/** Pairs items by one rule after another; each rule sees only what is still unpaired. */
class ItemPairs {
  /** The key is the item's index in base. */
  readonly partners = new Map<number, Partner>();
  private readonly taken = new Set<number>();
  private readonly olds: readonly Unit[];
  private readonly news: readonly Unit[];
  private readonly inOrder: Pairing;

  constructor(
    private readonly sequence: Sequence,
    private readonly side: Side,
  ) {
    const { units, values } = sequence;
    [this.olds, this.news] = [units.base, units[side]];
    this.inOrder = pairEqual(values.base, values[side]);
    this.inOrder.forEach((index, old) => index >= 0 && this.pair(old, index, 'same'));
    const moved = groupBy(this.freeNews(), (index) => values[side][index]);
    for (const old of this.freeOlds()) {
      const index = moved.get(values.base[old] ?? '')?.shift();
      if (index !== undefined) this.pair(old, index, 'same');
    }
  }

  /** Adds the items that changed to those that are equal. */
  withChanged(): this {
    const { natural, areArguments, field } = this.sequence;
    if (this.freeOlds().length === 0 || this.freeNews().length === 0) return this;
    if (natural) {
      for (const key of natural.keys) {
        const ignored = key === natural.keys[0] ? [] : natural.keys[0];
        this.byKey((unit) => unit[0] && describeKey(unit[0].value, key, field), ignored);
      }
      if (natural.followsRename) this.byRename(natural.keys[0]);
      return this;
    }
    if (areArguments) this.byKey(flagOf, []);
    else this.byLikeness(this.freeOlds(), this.freeNews(), []);
    this.byPlace();
    return this;
  }

  private pair(old: number, index: number, kinship: Kinship): void {
    this.partners.set(old, { index, kinship });
    this.taken.add(index);
  }

  private freeOlds(): number[] {
    return [...this.olds.keys()].filter((old) => !this.partners.has(old));
  }

  private freeNews(): number[] {
    return [...this.news.keys()].filter((index) => !this.taken.has(index));
  }

  private nodes(old: number, index: number): [Node, Node] | undefined {
    const [before, after] = [this.olds[old]?.[0], this.news[index]?.[0]];
    return before && after && [before.value, after.value];
  }

  /** A key that stands once on each side pairs its items. Under a repeated one they must be alike. */
  private byKey(keyOf: (unit: Unit) => string | undefined, ignored: readonly string[]): void {
    const news = groupBy(this.news.keys(), (index) => keyOf(this.news[index] ?? []));
    for (const [key, olds] of groupBy(this.olds.keys(), (old) => keyOf(this.olds[old] ?? []))) {
      const all = news.get(key) ?? [];
      const left = olds.filter((old) => !this.partners.has(old));
      const arrived = all.filter((index) => !this.taken.has(index));
      const [old, index] = [left[0], arrived[0]];
      // An empty key is an identity, as with an Ingress rule for every host, but no sign of a rename.
      if (old === undefined || index === undefined || (key === '' && ignored.length > 0)) continue;
      if (olds.length === 1 && all.length === 1) this.pair(old, index, 'same');
      else this.byLikeness(left, arrived, ignored);
      if (ignored.length === 0 && this.sequence.natural) this.byTurn(left, arrived);
    }
  }

  /** Pairs, in order, the items of one identity that nothing else tells apart. */
  private byTurn(olds: readonly number[], news: readonly number[]): void {
    const waiting = news.filter((index) => !this.taken.has(index));
    for (const old of olds.filter((each) => !this.partners.has(each))) {
      const index = waiting.shift();
      if (index !== undefined) this.pair(old, index, 'unsure');
    }
  }

  /** Pairs the maps that are strongly alike, the most alike first, wherever they stand. */
  private byLikeness(olds: number[], news: number[], ignored: readonly string[]): void {
    if (olds.length * news.length > COMPARED_PAIRS) return;
    const found = olds.flatMap((old) =>
      news.flatMap((index) => {
        const nodes = this.nodes(old, index);
        if (nodes?.[0].kind !== 'map' || nodes[1].kind !== 'map') return [];
        const { kinship, score } = resemblance(...nodes, this.sequence.base, ignored);
        return kinship === 'same' ? { old, index, score } : [];
      }),
    );
    const ties = groupBy(found, ({ old, score }) => `${old} ${score}`);
    for (const { old, index, score } of found.sort((a, b) => b.score - a.score)) {
      if (this.partners.has(old) || this.taken.has(index)) continue;
      // Where an item became two that are equally like it, nothing says which an edit was meant for.
      const isSplit = news.length > olds.length && (ties.get(`${old} ${score}`)?.length ?? 0) > 1;
      this.pair(old, index, isSplit ? 'unsure' : 'same');
    }
  }

  private byRename(keys: readonly string[]): void {
    const [[old, ...olds], [index, ...news]] = [this.freeOlds(), this.freeNews()];
    if (old === undefined || index === undefined || olds.length + news.length > 0) return;
    const nodes = this.nodes(old, index);
    if (nodes && isRenamed(...nodes, this.sequence.base, keys)) this.pair(old, index, 'same');
  }

  private kinshipAt(old: number, index: number): Kinship {
    const [nodes, { base, areArguments }] = [this.nodes(old, index), this.sequence];
    if (areArguments) return flagOf(this.olds[old]) === flagOf(this.news[index]) ? 'same' : 'other';
    if (!nodes || nodes[0].kind !== nodes[1].kind) return 'other';
    // A scalar has nothing but its place to be known by.
    return nodes[0].kind === 'scalar' ? 'same' : resemblance(...nodes, base).kinship;
  }

  /** Pairs what is left between two equal items. */
  private byPlace(): void {
    const { values } = this.sequence;
    const [inBase, inOther] = [new Set(values.base), new Set(values[OTHER_SIDE[this.side]])];
    // An item that both sides brought in is read the same way on both, or it would be doubled.
    const isNewOnBoth = (index: number): boolean => {
      const value = values[this.side][index] ?? '';
      return inOther.has(value) && !inBase.has(value);
    };
    const mayPair = (old: number, index: number): boolean =>
      this.nodes(old, index) !== undefined &&
      !this.partners.has(old) &&
      !this.taken.has(index) &&
      !(isNewOnBoth(index) && inOther.has(values.base[old] ?? ''));
    const score = (old: number, index: number): number => {
      const nodes = this.nodes(old, index);
      if (isNewOnBoth(index)) return 1;
      return !nodes || this.kinshipAt(old, index) === 'other' ? 0 : (1 + likeness(...nodes)) / 2;
    };
    const pairing = pairChanged(this.inOrder, this.news.length, score, mayPair);
    pairing.forEach((index, old) => {
      if (index >= 0 && !this.partners.has(old)) this.pair(old, index, this.kinshipAt(old, index));
    });
  }
}

/** The partner that each item of base has on one side, by base's index. */
export function pairItems(sequence: Sequence, side: Side): Map<number, Partner> {
  return new ItemPairs(sequence, side).withChanged().partners;
}
