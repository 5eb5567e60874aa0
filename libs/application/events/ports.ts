export interface EventRecord {
  /** From 1, with no gaps, in the order of commit. */
  readonly number: number;
  readonly at: Date;
  readonly actor: string;
  readonly action: string;
  readonly target: string;
  readonly repository: string | null;
  readonly package: string | null;
  readonly detail: unknown;
}

export interface EventRange {
  /** Every event after this one is still kept. */
  readonly pruned: number;
  readonly last: number;
}

/** The journal writes events; this reads them. */
export interface EventStore {
  range(): Promise<EventRange>;
  /** The next ones that are still kept, in order. */
  after(number: number, limit: number): Promise<EventRecord[]>;
  /** Deletes from the oldest on, and stops at one that a webhook has yet to take. */
  prune(before: Date): Promise<void>;
}
