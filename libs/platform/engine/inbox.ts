/** An engine thread runs one task at a time, and lets interactive orders in between bulk tasks. */
import { receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import { known } from '../attempts.js';
import type { Contents } from '../contents/manifest.js';
import { HeldManifests } from './held-manifests.js';
import {
  Progress,
  type Answer,
  type Order,
  type Priority,
  type ThreadBatch,
  type ThreadReply,
} from './orders.js';
import { MOST_NEW_BYTES } from './tasks.js';

/** A batch asks this before each task, and ends its turn if the answer is no. */
export type MayStart = (task: number, made: Contents) => Promise<boolean>;

type BatchRunner = (batch: ThreadBatch, mayStart: MayStart) => Promise<ThreadReply>;

type ReceivedOrder = Omit<Order, 'contents' | 'tasks'> & ThreadBatch;

function sizeOf(contents: Contents): number {
  let size = 0;
  for (const bytes of contents.values()) size += bytes.length;
  return size;
}

export class Inbox {
  private readonly waiting: Record<Priority, ReceivedOrder[]> = { interactive: [], bulk: [] };
  private readonly held: Record<Priority, Contents> = { interactive: new Map(), bulk: new Map() };
  private readonly manifests = new HeldManifests();
  private isWorking = false;

  constructor(
    private readonly port: MessagePort,
    private readonly runBatch: BatchRunner,
  ) {}

  open(): void {
    this.port.on('messageerror', (error) => {
      throw error;
    });
    this.port.on('message', (order: Order) => {
      this.receive(order);
      if (!this.isWorking) void this.work();
    });
  }

  private receive(order: Order): void {
    const held = this.held[order.priority];
    const contents = new Map<string, Uint8Array>();
    for (const [hash, bytes] of order.contents) contents.set(hash, bytes ?? known(held, hash));
    this.held[order.priority] = contents;
    const tasks = order.tasks.map((run) => this.manifests.unpack(run));
    this.waiting[order.priority].push({ ...order, tasks, contents });
  }

  /** Tasks seldom give the event loop a turn, so this reads the port itself. */
  private next(priority: Priority): ReceivedOrder | undefined {
    for (let got; (got = receiveMessageOnPort(this.port));) this.receive(got.message as Order);
    return this.waiting[priority].shift();
  }

  private async work(): Promise<void> {
    this.isWorking = true;
    for (let order; (order = this.next('interactive') ?? this.next('bulk'));)
      await this.fulfil(order);
    this.isWorking = false;
  }

  private async fulfil(order: ReceivedOrder): Promise<void> {
    const { id, priority, turnMs } = order;
    const progress = new Progress(order.progress);
    if (!progress.start()) return;
    const end = performance.now() + turnMs;
    const mayStart: MayStart = async (task, made) => {
      if (task === 0) return true;
      if (performance.now() > end || sizeOf(made) > MOST_NEW_BYTES) return false;
      for (let urgent; priority === 'bulk' && (urgent = this.next('interactive'));)
        await this.fulfil(urgent);
      progress.reach(task);
      return true;
    };
    try {
      this.answer({ id, reply: await this.runBatch(order, mayStart) });
    } catch (fault) {
      this.answer({ id, fault });
    }
  }

  private answer(answer: Answer): void {
    this.port.postMessage(answer);
  }
}
