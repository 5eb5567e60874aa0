/** A lane has slots of its own, so slow jobs in one hold up no other. */
export interface Lane {
  readonly slots: (threads: number) => number;
}

/** The name is stored with each job that waits, so it never changes. */
export interface Job<Payload> {
  readonly name: string;
  readonly lane: Lane;
  /** Only the compiler reads this. */
  readonly payload?: Payload;
}

/** A job may run twice, even at once. It throws to be tried again, and `attempt` counts from 1. */
export type JobHandler<Payload> = (payload: Payload, attempt: number) => Promise<void>;

/** After this many attempts, a job's work is taken to be what kills its workers, and is given up. */
export const MOST_ATTEMPTS = 5;

/** Twice the threads keep them busy while other jobs wait for the database. */
const MAIN_LANE: Lane = { slots: (threads) => threads * 2 };

/** A worker refuses to start while one of these has no handler. */
export const definedJobs = new Set<string>();

export function defineJob<Payload>(name: string, lane = MAIN_LANE): Job<Payload> {
  definedJobs.add(name);
  return { name, lane };
}
