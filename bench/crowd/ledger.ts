import type { Revision } from '#contract/revisions.js';

/** What the server has acknowledged, as its clients saw it. */
export class Ledger {
  /** Each answer to a write, in order, by its revision's id. */
  readonly answers = new Map<string, Revision[]>();
  /** The notes that were written to each revision. */
  readonly notes = new Map<string, string[]>();
  readonly discarded = new Set<string>();
  readonly bulkUpdates: string[] = [];
  /** Writes that were given up as failed. Each must have changed nothing. */
  failedWrites = 0;

  acknowledge(revision: Revision, note?: string): Revision {
    const { id } = revision;
    this.answers.set(id, [...(this.answers.get(id) ?? []), revision]);
    if (note !== undefined) this.notes.set(id, [...(this.notes.get(id) ?? []), note]);
    return revision;
  }

  get writes(): number {
    return [...this.answers.values()].reduce((sum, answers) => sum + answers.length, 0);
  }
}
