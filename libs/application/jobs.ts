import type { Dependencies } from './context.js';
import type { JobPayloads } from './ports/store.js';
import { runWrite } from './writes/job.js';

/** A job without a handler fails to compile. `attempt` counts from 1. */
export type JobHandlers = {
  readonly [Name in keyof JobPayloads]: (
    payload: JobPayloads[Name],
    attempt: number,
  ) => Promise<void>;
};

export function jobHandlers(dependencies: Dependencies): JobHandlers {
  return {
    write: ({ operationId }, attempt) => runWrite(dependencies, operationId, attempt),
  };
}

/** How long an operation can be followed, and an idempotency key is remembered. */
const OPERATION_LIFETIME_MS = 24 * 60 * 60 * 1000;

/** Every worker runs this now and then. */
export function tidyUp({ store }: Dependencies): Promise<void> {
  return store.tables.operations.deleteFinished(new Date(Date.now() - OPERATION_LIFETIME_MS));
}
