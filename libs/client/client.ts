import type { OperationStatus } from '#contract/activity.js';
import { ProblemError } from '#contract/errors.js';
import { operations, type Input, type OperationName, type Output } from '#contract/operations.js';
import type { ListName, Page } from '#contract/reflection/catalog.js';
import { send, sleep, type Answer, type CallOptions, type Connection } from './transport.js';

export { ProblemError };
export type { CallOptions, Connection, Input, ListName, OperationName, Output };

export type Item<K extends ListName> = Output<K>['items'][number];

/** Stemma's API, for Node and for browsers. Every refusal and failure is a `ProblemError`. */
export class Client {
  constructor(private readonly connection: Connection) {}

  /** Calls an operation, and follows a write that is answered with 202 to its end. */
  async call<K extends OperationName>(
    name: K,
    input: Input<K>,
    options: CallOptions = {},
  ): Promise<Output<K>> {
    const answer = await send(this.connection, operations[name], input, options);
    return (answer.status === 202 ? await this.follow(answer, options) : answer.body) as Output<K>;
  }

  /** A list's items, fetching each page when it is reached. */
  async *items<K extends ListName>(
    name: K,
    input: Input<K>,
    options: CallOptions = {},
  ): AsyncGenerator<Item<K>> {
    let cursor: string | null | undefined = input.cursor;
    do {
      const page: Page<Item<K>> = await this.call(name, { ...input, cursor }, options);
      yield* page.items;
      cursor = page.next;
    } while (cursor !== null);
  }

  /** All of a list, in memory. */
  async all<K extends ListName>(
    name: K,
    input: Input<K>,
    options?: CallOptions,
  ): Promise<Item<K>[]> {
    const items: Item<K>[] = [];
    for await (const item of this.items(name, input, options)) items.push(item);
    return items;
  }

  private async follow(accepted: Answer, { signal }: CallOptions): Promise<unknown> {
    let answer = accepted;
    for (let pause = 25; ; pause = Math.min(pause * 2, 1000)) {
      const { id, state, result, error } = answer.body as OperationStatus;
      if (error) throw ProblemError.from(error);
      if (state !== 'Pending') return result;
      await sleep(answer.retryAfterMs ?? pause, signal);
      answer = await send(this.connection, operations.getOperation, { id }, { signal }).catch(
        (failure: unknown) => {
          if (!(failure instanceof ProblemError)) throw failure;
          throw new ProblemError(
            failure.code,
            `${failure.message} (operation ${id} may still finish)`,
          );
        },
      );
    }
  }
}
