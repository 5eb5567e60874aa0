/** The main thread sends an engine thread orders, and gets one answer for each that it starts. */
import type { Problem } from '#contract/common.js';
import type { Contents } from '../contents/manifest.js';
import type { OutsideFunctionOptions } from '../functions/settings.js';
import type { FunctionRuns } from './function-runs.js';
import type { PackedRun } from './held-manifests.js';
import type { Batch } from './tasks.js';

export type Priority = 'interactive' | 'bulk';

/** Services are registered while threads live, so each batch says what may run. */
export interface ThreadBatch extends Batch {
  readonly functions: OutsideFunctionOptions;
}

export interface ThreadReply {
  /** These are of the batch's first tasks, as many as the turn had room for. */
  readonly outputs: (
    | { readonly kind: 'output'; readonly output: unknown }
    | { readonly kind: 'refusal'; readonly refusal: Problem }
  )[];
  readonly contents: Contents;
  readonly lacking?: readonly string[];
  readonly functionRuns: readonly FunctionRuns[];
}

export interface Order extends Omit<ThreadBatch, 'contents' | 'tasks'> {
  readonly id: number;
  readonly tasks: readonly PackedRun[];
  readonly priority: Priority;
  /** The thread starts no task but the first after this time. */
  readonly turnMs: number;
  /** A content is null if the thread has it from its last order of this priority. */
  readonly contents: ReadonlyMap<string, Uint8Array | null>;
  readonly progress: SharedArrayBuffer;
}

export type Answer =
  | { readonly id: number; readonly reply: ThreadReply }
  | { readonly id: number; readonly fault: unknown };

const WAITING = 0;
const WITHDRAWN = -1;
const FIRST_TASK = 1;

/** Both threads see how far an order has come, even while one of them is busy or dead. */
export class Progress {
  private readonly cell: Int32Array;

  constructor(readonly buffer = new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT)) {
    this.cell = new Int32Array(buffer);
  }

  /** It gives false if the order was withdrawn. */
  start(): boolean {
    return Atomics.compareExchange(this.cell, 0, WAITING, FIRST_TASK) === WAITING;
  }

  /** It gives false if the order was started. */
  withdraw(): boolean {
    return Atomics.compareExchange(this.cell, 0, WAITING, WITHDRAWN) === WAITING;
  }

  reach(task: number): void {
    Atomics.store(this.cell, 0, FIRST_TASK + task);
  }

  /** This is the index of the task that was started last. */
  get task(): number | undefined {
    const value = Atomics.load(this.cell, 0);
    return value >= FIRST_TASK ? value - FIRST_TASK : undefined;
  }
}
