import type { Operation } from '../operation.js';
import { operations, type OperationName, type Output } from '../operations.js';

/** Every operation with its name, for the surfaces that treat them all alike. */
export const catalog = Object.entries(operations) as readonly [OperationName, Operation][];

export interface Page<Item = unknown> {
  readonly items: readonly Item[];
  readonly next: string | null;
  readonly resourceVersion: string;
}

export type ListName = { [K in OperationName]: Output<K> extends Page ? K : never }[OperationName];

export function isList(name: OperationName): name is ListName {
  return 'cursor' in operations[name].input.shape;
}
