/** A bulk update that comes from a search changes only its hits. Import this only when needed. */
import { refusal } from '../errors.js';
import type { FileTree } from '../package/files.js';
import { readSelector } from '../package/kptfile.js';
import { readPackage } from '../package/package.js';
import { knownName, nameOf, type Resource } from '../package/resource.js';
import { selects } from '../pipeline/selectors.js';
import type { Criteria } from '../search/criteria.js';
import { searchPackage } from '../search/examine.js';
import { fromJson, type JsonObject } from '../yaml/json.js';

interface Selecting {
  readonly selectors?: readonly JsonObject[];
  readonly exclude?: readonly JsonObject[];
}

/** It gives the hits' places among the package's resources. */
export function hitsIn(files: FileTree, criteria: Criteria): Set<number> {
  return new Set(searchPackage(criteria, files).matches.map(({ index }) => index));
}

function selectorOf({ root, file }: Resource): JsonObject {
  const { apiVersion, kind, namespace } = nameOf(root);
  const resourceFileRegexp = `^${file.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$`;
  return { apiVersion, kind, namespace, name: knownName(root), resourceFileRegexp };
}

function matcherOf(given: readonly JsonObject[]): (resource: Resource) => boolean {
  const selectors = given.map((each) => readSelector(fromJson(each)));
  return (resource) => selectors.some((selector) => selects(selector, resource));
}

/** It narrows a function's own selectors to the hits. */
export function selectingHits(
  files: FileTree,
  criteria: Criteria,
  { selectors: own = [], exclude = [] }: Selecting,
): Selecting {
  const [hits, { resources }, isAsked] = [
    hitsIn(files, criteria),
    readPackage(files),
    matcherOf(own),
  ];
  const chosen = resources.filter((it, at) => hits.has(at) && (own.length === 0 || isAsked(it)));
  // With no selector at all, the function would get every resource.
  if (chosen.length === 0) {
    const message = "none of the search's hits is left for the function";
    throw refusal('FUNCTION_FAILED', [{ severity: 'error', message }]);
  }
  const selectors = chosen.map(selectorOf);
  // A selector with no namespace also takes a hit's namesakes that have one.
  const isTaken = matcherOf(selectors);
  const namesakes = resources.filter((it) => !chosen.includes(it) && isTaken(it));
  return { selectors, exclude: [...exclude, ...namesakes.map(selectorOf)] };
}
