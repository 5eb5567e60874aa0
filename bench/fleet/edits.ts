/** Chooses ordinary edits from whatever two releases hold. None conflicts with upstream's change. */
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { valueAt, type FieldPath, type Located, type Resource } from './resources.js';

export interface Edit {
  readonly kind: string;
  readonly name: string;
  /** These are the files that hold the resource in either release. */
  readonly files: readonly string[];
  readonly path: FieldPath;
  readonly valueFor: (site: number) => string | number;
}

interface Pair {
  readonly before: Located;
  readonly after: Located;
  readonly isChanged: boolean;
}

const CONTAINER = ['spec', 'template', 'spec', 'containers', 0];

export function isEditOf({ kind, name }: Edit, resource: Resource): boolean {
  return resource.kind === kind && resource.metadata.name === name;
}

/** It leaves out resources that only a namespace tells apart, since a site may move them. */
function byName(resources: readonly Located[]): Map<string, Located | undefined> {
  const found = new Map<string, Located | undefined>();
  for (const each of resources) {
    const key = `${each.resource.kind}/${each.resource.metadata.name}`;
    found.set(key, found.has(key) ? undefined : each);
  }
  return found;
}

/** Those that upstream changes come first. */
function pairsOf(from: readonly Located[], to: readonly Located[]): Pair[] {
  const later = byName(to);
  const pairs = [...byName(from)].flatMap(([key, before]) => {
    const after = later.get(key);
    if (!before || !after || before.resource.kind === 'CustomResourceDefinition') return [];
    return [{ before, after, isChanged: !isDeepStrictEqual(before.resource, after.resource) }];
  });
  return pairs.sort((a, b) => Number(b.isChanged) - Number(a.isChanged));
}

function keeps({ before, after }: Pair, path: FieldPath): boolean {
  const value = valueAt(before.resource, path);
  return value !== undefined && value === valueAt(after.resource, path);
}

/** It gives a number of replicas, a memory limit and an annotation, as far as the package has a place for each. */
export function chooseEdits(
  from: readonly Located[],
  to: readonly Located[],
  unlike: boolean,
): Edit[] {
  const pairs = pairsOf(from, to);
  const chosen = new Map<Pair, Edit>();
  const edits: Edit[] = [];
  const choose = (
    path: FieldPath,
    valueFor: Edit['valueFor'],
    fits: (pair: Pair) => boolean,
  ): void => {
    const fitting = pairs.filter(fits);
    const pair = fitting.find((each) => !chosen.has(each)) ?? fitting[0];
    if (!pair) return;
    const { kind, metadata } = pair.before.resource;
    const files = [...new Set([pair.before.file, pair.after.file])];
    const edit = { kind, name: metadata.name, files, path, valueFor };
    chosen.set(pair, edit);
    edits.push(edit);
  };
  const replicas = ['spec', 'replicas'];
  choose(
    replicas,
    (site) => 11 + site,
    (pair) => keeps(pair, replicas),
  );
  const memory = [...CONTAINER, 'resources', 'limits', 'memory'];
  choose(
    memory,
    (site) => `${4097 + site}Mi`,
    (pair) => keeps(pair, memory) && keeps(pair, [...CONTAINER, 'name']),
  );
  choose(
    ['metadata', 'annotations', 'example.com/owner'],
    (site) => (unlike ? `Team ${site}` : `team-${site}`),
    ({ isChanged }) => isChanged,
  );
  assert(pairs[0]?.isChanged, 'No resource that both releases hold differs between them');
  return edits;
}
