/**
 * A package is compared with the source when somebody asks, and the process keeps the result. Each
 * request works for a short turn, and tells how much is left.
 */
import { LRUCache } from 'lru-cache';
import { ProblemError } from '#contract/errors.js';
import { packageRef, type PackageKey } from '#core/lifecycle/refs.js';
import { itemAt, type Attempt } from '#platform/attempts.js';
import { sha256 } from '#platform/contents/manifest.js';
import { slices } from '#platform/slices.js';

const TURN_MS = 1500;
const KEPT_CHARACTERS = 32 * 2 ** 20;
const MOST_FAULTS = 10;
/** A longer value is cut, so that a fleet's results stay small. */
const LONGEST_VALUE = 2000;

export const NAMES_SHOWN = 5;

export interface Subject extends PackageKey {
  /** It stands for all that the result depends on. */
  readonly key: string;
}

interface Compared<Of, Item> {
  /** Results that are alike share their items, so `===` tells that two are the same. */
  readonly found: readonly { readonly subject: Of; readonly items: readonly Item[] }[];
  readonly pending: number;
  readonly faults: string[];
}

export function brief(value: unknown): unknown {
  const text = typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : value;
}

export class Comparisons<Item extends object> {
  /** Each result is the hashes of its items, or a fault. */
  private readonly results = new LRUCache<string, readonly string[] | string>({
    maxSize: KEPT_CHARACTERS,
    sizeCalculation: (result, key) => key.length + result.length * 8,
  });
  private readonly items = new LRUCache<string, { hash: string; item: Item }>({
    maxSize: KEPT_CHARACTERS,
  });

  /** `work` gives a result for each subject of a batch, with Secrets' values masked. */
  async of<Of extends Subject>(
    subjects: readonly Of[],
    batchSize: number,
    work: (batch: readonly Of[]) => Promise<Attempt<readonly Item[]>[]>,
  ): Promise<Compared<Of, Item>> {
    const results = new Map(subjects.map((subject) => [subject, this.kept(subject.key)]));
    const lacking = subjects.filter((subject) => results.get(subject) === undefined);
    const deadline = performance.now() + TURN_MS;
    for (const batch of slices(lacking, batchSize)) {
      if (performance.now() > deadline) break;
      const outcomes = await work(batch);
      for (const [index, subject] of batch.entries())
        results.set(subject, this.keep(subject.key, itemAt(outcomes, index)));
    }
    const all = [...results];
    const faults = all.flatMap(([it, fault]) =>
      typeof fault === 'string' ? `${packageRef(it)}: ${fault}` : [],
    );
    return {
      found: all.flatMap(([subject, items]) =>
        typeof items === 'object' ? { subject, items } : [],
      ),
      pending: all.filter(([, result]) => result === undefined).length,
      faults: faults.slice(0, MOST_FAULTS),
    };
  }

  private kept(key: string): Item[] | string | undefined {
    const result = this.results.get(key);
    if (typeof result !== 'object') return result;
    const items = result.flatMap((hash) => this.items.get(hash)?.item ?? []);
    return items.length === result.length ? items : undefined;
  }

  private keep(key: string, outcome: Attempt<readonly Item[]>): Item[] | string {
    if (outcome instanceof ProblemError) {
      if (outcome.code === 'UNAVAILABLE') throw outcome;
      this.results.set(key, outcome.message);
      return outcome.message;
    }
    const shared = outcome.map((item) => {
      const text = JSON.stringify(item);
      const hash = sha256(text);
      const entry = this.items.get(hash) ?? { hash, item };
      this.items.set(hash, entry, { size: text.length });
      return entry;
    });
    this.results.set(
      key,
      shared.map(({ hash }) => hash),
    );
    return shared.map(({ item }) => item);
  }
}
