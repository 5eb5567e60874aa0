import type { MergeReport } from '#core/merge/outcome.js';
import type { Review } from '#core/tasks.js';
import { SectionSplitter } from '../contents/sections.js';
import type { StoredReview } from './tasks.js';

/** What a batch's reports and reviews have in common leaves the thread once, as contents. */
export class SharedReports {
  private readonly splitter: SectionSplitter;
  private readonly groups = new Map<string, Pick<StoredReview, 'change' | 'sections'>>();

  constructor(made: Map<string, Uint8Array>) {
    this.splitter = new SectionSplitter(made);
  }

  share(output: unknown): unknown {
    const { report, review } = output as { report?: MergeReport; review?: Review };
    if (!report && !review) return output;
    return {
      ...(output as object),
      ...(report && { report: this.splitter.split(report) }),
      ...(review && { review: { ...review, ...this.groupOf(review) } }),
    };
  }

  private groupOf({ key, change }: Review): Pick<StoredReview, 'change' | 'sections'> {
    let group = this.groups.get(key);
    if (!group) {
      const { rest, sections } = this.splitter.split({ differences: change.differences });
      this.groups.set(key, (group = { change: { ...change, ...rest }, sections }));
    }
    return group;
  }
}
