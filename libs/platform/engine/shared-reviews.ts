import type { Review } from '#core/tasks.js';

/** A reply copies each object once, so the outputs of one review group are given one `change`. */
export class SharedReviews {
  private readonly changes = new Map<string, Review['change']>();

  share(output: unknown): unknown {
    const { review } = output as { review?: Review };
    if (!review) return output;
    const change = this.changes.get(review.key) ?? review.change;
    this.changes.set(review.key, change);
    return { ...(output as object), review: { ...review, change } };
  }
}
