/** One pool runs all of a process's engine work, and interactive work goes first. */
import type { Logger } from 'pino';
import type { Settings } from '../settings.js';
import type { EngineMetrics } from './metrics.js';
import type { Priority, ThreadBatch, ThreadReply } from './orders.js';
import { EngineWorker, LimitBroken, type Work } from './worker.js';

/** A batch gives back what it has after this long, so that its caller can store the progress. */
const TURN_MS = 2000;

/** No bulk work runs at this place, so that a write waits for no slow package. */
const RESERVED = 0;

const MIB = 2 ** 20;
/**
 * Each thread parses a fleet's files for itself, and holds some forty times their size. Where they
 * are large, a second thread joins in only once the first has worked several times as long as a parse takes.
 */
const JOINING = { freeBytes: 4 * MIB, msPerByte: 1500 / MIB };

const PRIORITIES: readonly Priority[] = ['interactive', 'bulk'];

/** A thread starts when it is first needed, so an API that only reads has none. */
export class ThreadPool {
  private readonly workers: (EngineWorker | undefined)[];
  private readonly queues: Record<Priority, Work[]> = { interactive: [], bulk: [] };
  private isClosed = false;

  constructor(
    private readonly settings: Settings,
    private readonly logger: Logger,
    private readonly metrics: EngineMetrics,
  ) {
    this.workers = Array.from({ length: settings.threads + 1 });
  }

  /** It ends when each thread has loaded its code, which an empty batch waits for. */
  async startAll(batch: ThreadBatch): Promise<void> {
    const loaded = [...this.workers.keys()].map(
      (place) =>
        new Promise((resolve, reject) => {
          this.workerAt(place).assign({
            batch,
            priority: 'interactive',
            turnMs: 0,
            resolve,
            reject,
          });
        }),
    );
    await Promise.all(loaded);
  }

  /** A task that breaks a limit is refused, and is the last of its turn. */
  async run(batch: ThreadBatch, priority: Priority, turnMs = TURN_MS): Promise<ThreadReply> {
    try {
      return await new Promise((resolve, reject) => {
        this.queues[priority].push({ batch, priority, turnMs, resolve, reject });
        this.dispatch();
      });
    } catch (error) {
      if (!(error instanceof LimitBroken)) throw error;
      // The outputs before it went with the thread. They took less than a turn to make.
      const tasks = batch.tasks.slice(0, error.task);
      const reply: ThreadReply =
        tasks.length > 0
          ? await this.run({ ...batch, tasks }, priority, Infinity)
          : { outputs: [], contents: new Map(), functionRuns: [] };
      if (reply.outputs.length === tasks.length)
        reply.outputs.push({ kind: 'refusal', refusal: error.refusal.toProblem() });
      return reply;
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.workers.flatMap((worker) => worker?.end() ?? []));
  }

  private workerAt(place: number): EngineWorker {
    const meantFor = place === RESERVED ? 'interactive' : 'bulk';
    return (this.workers[place] ??= new EngineWorker(meantFor, this.settings, {
      progressed: () => this.dispatch(),
      sent: (bytes) => this.metrics.sentBytes.inc(bytes),
      ended: (unfinished, error) => this.replace(place, unfinished, error),
    }));
  }

  private replace(place: number, unfinished: readonly Work[], error: unknown): void {
    this.workers[place] = undefined;
    for (const work of unfinished.toReversed()) this.queues[work.priority].unshift(work);
    if (!this.isClosed) {
      this.metrics.lostThreads.inc();
      // After any other end, a new thread might fail to start, over and over.
      if (error instanceof LimitBroken) this.workerAt(place);
      else this.logger.error({ err: error }, 'An engine thread failed');
    }
    this.dispatch();
  }

  private dispatch(): void {
    if (this.isClosed) {
      for (const work of PRIORITIES.flatMap((priority) => this.queues[priority].splice(0)))
        work.reject(new Error('the engine was closed'));
      return;
    }
    for (const place of this.workers.keys()) {
      for (let work; !this.workers[place]?.load() && (work = this.takeFor(place));)
        this.workerAt(place).assign(work);
    }
    for (const worker of this.workers) if (worker?.load('bulk')) this.handAhead(worker);
  }

  /** An idle thread also takes over work that was handed to a busy one. */
  private takeFor(place: number): Work | undefined {
    const interactive =
      this.withdraw(({ priority }) => priority === 'interactive') ??
      this.queues.interactive.shift();
    if (interactive || place === RESERVED) return interactive;
    const worker = this.workers[place];
    return this.nextBulkFor(worker) ?? this.withdraw((work) => this.suits(worker, work));
  }

  private nextBulkFor(worker: EngineWorker | undefined): Work | undefined {
    const at = this.queues.bulk.findIndex((work) => this.suits(worker, work));
    return at < 0 ? undefined : this.queues.bulk.splice(at, 1)[0];
  }

  private suits(worker: EngineWorker | undefined, work: Work): boolean {
    const own = worker?.heldBytes(work) ?? 0;
    return this.workers.every((other) => {
      const lead = (other?.heldBytes(work) ?? 0) - own;
      return !other || lead <= JOINING.freeBytes || other.bulkMs > lead * JOINING.msPerByte;
    });
  }

  private withdraw(isWanted: (work: Work) => boolean): Work | undefined {
    for (const worker of this.workers) {
      const work = worker?.withdraw(isWanted);
      if (work) return work;
    }
    return undefined;
  }

  /**
   * A thread in a bulk batch runs interactive work between two tasks. It also gets its next batch
   * early, so that it never waits for a busy main thread.
   */
  private handAhead(worker: EngineWorker): void {
    const interactive = worker.load('interactive') === 0 && this.queues.interactive.shift();
    if (interactive) worker.assign(interactive);
    const bulk = worker.load('bulk') === 1 && this.nextBulkFor(worker);
    if (bulk) worker.assign(bulk);
  }
}
