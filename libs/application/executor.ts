import type { OperationStatus } from '#contract/activity.js';
import type { OperationName, Output } from '#contract/operations.js';

export interface Caller {
  readonly name: string;
  readonly admin: boolean;
}

export interface Call {
  readonly caller: Caller;
  readonly requestId: string;
  readonly idempotencyKey?: string;
  /** Don't wait for a worker. A write that needs none is still done at once. */
  readonly respondAsync?: boolean;
}

export type Outcome<K extends OperationName> =
  | { readonly done: true; readonly output: Output<K> }
  | { readonly done: false; readonly operation: OperationStatus };

export interface Executor {
  /** Throws `ProblemError` for a refusal. Anything else that it throws is a fault of the server. */
  execute<K extends OperationName>(name: K, rawInput: unknown, call: Call): Promise<Outcome<K>>;
  /** Throws `UNAUTHENTICATED`. */
  authenticate(token: string | undefined): Promise<Caller>;
}
