/** The engine's part of a search. It loads CEL, which is slow: import it only when needed. */
import type { Finding } from '../findings.js';
import { Budget } from '../cel/cost.js';
import { ExpressionError } from '../cel/errors.js';
import { PACKAGE_COST, packageTest, resourceTest } from '../cel/package-test.js';
import { EngineError } from '../errors.js';
import type { FileTree } from '../package/files.js';
import { readPackage } from '../package/package.js';
import { describeResource, type Resource } from '../package/resource.js';
import { matchFacts, type Criteria, type SearchMatch } from './criteria.js';
import { factsOf, type ResourceFacts } from './facts.js';

/** Runs one package's tests on one budget, and counts how they went. */
class PackageTester {
  readonly budget = new Budget(PACKAGE_COST);
  tested = 0;
  untested = 0;
  fault?: SearchFault;

  passes(test: (budget: Budget) => boolean, place: Omit<SearchFault, 'message'> = {}): boolean {
    try {
      return test(this.budget);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      this.untested++;
      this.fault ??= { ...place, message: error.message };
      return false;
    }
  }
}

function passing(
  { test, where }: Criteria,
  files: FileTree,
  resources: readonly Resource[],
  candidates: readonly SearchMatch[],
  trial: PackageTester,
): readonly SearchMatch[] {
  if (candidates.length === 0) return [];
  if (where !== undefined) {
    const passed = trial.passes((budget) => packageTest(where)(files, budget));
    // Where the package passes `where`, only `test` decides whether anything could be evaluated.
    if (!trial.fault && (!passed || test === undefined)) trial.tested++;
    if (!passed) return [];
  }
  if (test === undefined) return candidates;
  const passes = resourceTest(test);
  const matches = candidates.filter(({ index, file, line }) => {
    const root = resources[index]?.root;
    if (!root) return false;
    const place = { file, line, resource: describeResource(root) };
    return trial.passes((budget) => passes(root, budget), place);
  });
  trial.tested += candidates.length - trial.untested;
  return matches;
}

function unreadable({ code, results: [first] }: EngineError): Verdict {
  // The parser's own words may quote a Secret.
  const message = `the package can't be read (${code})`;
  const fault = { file: first?.file, line: first?.line, message };
  return { matches: [], tested: 0, untested: 1, fault };
}

function examine(criteria: Criteria, files: FileTree, trial: PackageTester): Examined {
  try {
    const { resources } = readPackage(files);
    const facts = resources.map(factsOf);
    const matches = passing(criteria, files, resources, matchFacts(criteria, facts), trial);
    const { tested, untested, fault } = trial;
    return { facts, matches, tested, untested, fault };
  } catch (error) {
    if (error instanceof EngineError) return unreadable(error);
    throw error;
  }
}

export function searchPackage(criteria: Criteria, files: FileTree): Verdict {
  return examine(criteria, files, new PackageTester());
}

export function examineAll({ contents, packages, criteria, mostCost }: SearchInput): SearchOutput {
  const examined: Examined[] = [];
  let cost = 0;
  for (const entries of packages) {
    const files = new Map(
      entries.map(({ path, hash }) => {
        const file = contents.get(hash);
        if (!file) throw new Error(`no content was given for ${path}`);
        return [path, file];
      }),
    );
    const trial = new PackageTester();
    examined.push(examine(criteria, files, trial));
    cost += trial.budget.spent;
    if (cost >= mostCost) break;
  }
  return { examined, cost };
}

export interface SearchInput {
  /** Every package's files, each under its hash. */
  readonly contents: FileTree;
  readonly packages: readonly (readonly { readonly path: string; readonly hash: string }[])[];
  readonly criteria: Criteria;
  /** The package whose tests reach this cost is the last to be examined. */
  readonly mostCost: number;
}

export type SearchFault = Pick<Finding, 'file' | 'line' | 'resource' | 'message'>;

export interface Verdict {
  readonly matches: readonly SearchMatch[];
  /** How often the CEL tests gave an answer, and how often they gave none. */
  readonly tested: number;
  readonly untested: number;
  /** This is the first reason why a test gave no answer. */
  readonly fault?: SearchFault;
}

export interface Examined extends Verdict {
  /** A package that can't be read has no facts. */
  readonly facts?: readonly ResourceFacts[];
}

export interface SearchOutput {
  /** Holds the first packages of the input, and at least one. */
  readonly examined: readonly Examined[];
  readonly cost: number;
}
