/** What a search asks of the engine: many packages in one task, so that they share a limit on cost. */
import type { FileTree } from '../package/files.js';
import type { Criteria, Match } from './criteria.js';
import type { ResourceFacts } from './facts.js';

export interface SearchInput {
  /** Every package's files, each under its hash. */
  readonly contents: FileTree;
  readonly packages: readonly (readonly { readonly path: string; readonly hash: string }[])[];
  readonly criteria: Criteria;
  /** The package whose tests reach it is the last to be examined. */
  readonly mostCost: number;
}

export interface Fault {
  readonly message: string;
  readonly file?: string;
  readonly line?: number;
  readonly resource?: string;
}

export interface Verdict {
  readonly matches: readonly Match[];
  /** How often the CEL tests gave an answer, and how often they gave none. */
  readonly tested: number;
  readonly untested: number;
  /** The first reason for giving none. */
  readonly fault?: Fault;
}

export interface Examined extends Verdict {
  /** None where the package can't be read. */
  readonly facts?: readonly ResourceFacts[];
}

export interface SearchOutput {
  /** The first of the packages, and one at least. */
  readonly examined: readonly Examined[];
  readonly cost: number;
}

export async function search(input: SearchInput): Promise<SearchOutput> {
  const { examineAll } = await import('./examine.js');
  return examineAll(input);
}
