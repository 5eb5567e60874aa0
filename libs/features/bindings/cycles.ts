/** Cycles go by package, not by field: a function may carry any value to any other field. */
import { HIDDEN_REF } from '#contract/phrases.js';
import type { SourceFailure, SourceRef } from '#core/bindings/source.js';
import { packageRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { covers, type Reach } from '#kernel/rights/caller.js';
import { parsePackageRef } from '#revisions/lookups/lookup.js';
import { packageStore } from '#revisions/storage/packages.js';
import { revisionStore } from '#revisions/storage/revisions.js';

export class Cycles {
  private constructor(private readonly sourcesOf: ReadonlyMap<string, readonly string[]>) {}

  /** It loads the published bindings of these sources, and of their sources in turn. */
  static async load(db: Db, refs: readonly SourceRef[]): Promise<Cycles> {
    const sourcesOf = new Map<string, string[]>();
    let level = [...new Set(refs.flatMap((ref) => ref.package ?? []))];
    while (level.length > 0) {
      for (const name of level) sourcesOf.set(name, []);
      const packages = await packageStore(db).find(level.map(parsePackageRef));
      const latest = await revisionStore(db).get(packages.flatMap((each) => each.latest?.id ?? []));
      for (const revision of latest) {
        const reads = revision.render.bindings?.flatMap((binding) => binding.reads) ?? [];
        const sources = reads.flatMap(({ ref }) => ref.package ?? []);
        sourcesOf.set(packageRef(revision), sources);
      }
      const next = level.flatMap((name) => sourcesOf.get(name) ?? []);
      level = [...new Set(next)].filter((name) => !sourcesOf.has(name));
    }
    return new Cycles(sourcesOf);
  }

  /** It finds the shortest cycle that the source would close, and hides unreadable packages. */
  through(
    consumer: string,
    { package: source }: SourceRef,
    readable: Reach,
  ): SourceFailure | undefined {
    if (source === undefined) return undefined;
    const ways = new Map([[source, [consumer, source]]]);
    for (const [name, way] of ways) {
      if (name === consumer) {
        const isShown = (each: string): boolean =>
          each === consumer || each === source || covers(readable, parsePackageRef(each));
        const shown = way.map((each) => (isShown(each) ? each : HIDDEN_REF));
        return { reason: 'Cycle', message: `the bindings form a cycle: ${shown.join(' -> ')}` };
      }
      for (const next of this.sourcesOf.get(name) ?? [])
        if (!ways.has(next)) ways.set(next, [...way, next]);
    }
    return undefined;
  }
}
