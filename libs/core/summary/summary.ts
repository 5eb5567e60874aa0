/** Orders changes by what a reviewer must decide, and folds those that read as one. */
import { printJson } from '#json/numbers.js';
import { formatPath, type FieldPath } from '../fields/path.js';
import { groupBy } from '../group-by.js';
import type { Change, Place } from '../merge/outcome.js';
import { KPTFILE } from '../package/files.js';
import { MASK } from '../yaml/masked-text.js';
import { isSchemaChange, stepsOf, weigh, type Weighed } from './concerns.js';

/** A summary has its lines in this order. Those before `other` are concerns. */
export const TOPICS = [
  'deletion',
  'image',
  'privilege',
  'rbac',
  'exposure',
  'other',
  'repeated',
  'schema',
] as const;
export type Topic = (typeof TOPICS)[number];

/** A change that a function made folds only with that function's. */
export type Summarized = Change & { readonly function?: string };

export interface Fold<Given extends Summarized = Summarized> {
  readonly topic: Topic;
  /** The changes have the same values. If not, they are various changes to one resource. */
  readonly isAlike: boolean;
  /** Alike changes have this end of their paths in common, and various ones this start. */
  readonly path?: string;
  readonly changes: readonly [Given, ...Given[]];
}

/** A resource with more ordinary changes than this takes one line. */
const MOST_LINES_A_RESOURCE = 5;

/** A field means the same in any container or pod, and a label in any metadata. */
const HOLDER =
  /^.*(?:[cC]ontainers\[[^\]]*\]\.|template\.spec\.|[mM]etadata\.(?=labels|annotations))/;

/** A bare tag is no whole image, and says nothing without its field. */
const isWholeImage = (value: unknown): boolean => typeof value === 'string' && /[:/]/.test(value);

function likenessOf({ change, concern }: Weighed<Summarized>): unknown {
  const { path, before, after } = change;
  if (path === undefined) return change;
  // An image's move is one decision, whether a field, a flag or a variable names the image.
  const isMove = concern === 'image' && isWholeImage(before) && isWholeImage(after);
  const field = isMove ? '' : path.replace(HOLDER, '');
  const key = printJson([change.function, field, { before, after }]);
  // Two masks look the same whatever they hide.
  return key.includes(MASK) ? change : key;
}

export const resourceOf = ({ file, resource }: Change): string => JSON.stringify([file, resource]);

/** Every rebase moves the pointer to the upstream, so that comes last. */
export const isPointer = ({ file, path = '' }: Place): boolean =>
  file === KPTFILE && path.startsWith('upstream');

function sharedStart(paths: readonly FieldPath[]): FieldPath {
  const [first = []] = paths;
  const end = first.findIndex((step, at) =>
    paths.some((path) => JSON.stringify(path[at]) !== JSON.stringify(step)),
  );
  return end < 0 ? first : first.slice(0, end);
}

function foldOf<Given extends Summarized>(
  topic: Topic,
  isAlike: boolean,
  changes: readonly [Given, ...Given[]],
): Fold<Given> {
  if (changes.length === 1) return { topic, isAlike: true, path: changes[0].path, changes };
  const paths = changes.map(stepsOf);
  const shared = isAlike
    ? sharedStart(paths.map((path) => path.toReversed())).toReversed()
    : sharedStart(paths);
  return { topic, isAlike, path: formatPath(shared) || undefined, changes };
}

/**
 * Every change is in one fold. A new resource should have its content as `after`, so that its
 * images and privileges are found. Secrets' values are to be masked first.
 */
export function summarize<Given extends Summarized>(changes: readonly Given[]): Fold<Given>[] {
  const folds: Fold<Given>[] = [];
  for (const schema of groupBy(changes.filter(isSchemaChange), resourceOf).values())
    folds.push(foldOf('schema', false, schema));

  const ordinary: Given[] = [];
  const weighed = changes.filter((change) => !isSchemaChange(change)).flatMap(weigh);
  for (const group of groupBy(weighed, likenessOf).values()) {
    const [{ change }, ...others] = group;
    const concern = TOPICS.find((topic) => group.some((each) => each.concern === topic));
    const alike = [change, ...others.map((each) => each.change)] as const;
    if (concern || others.length > 0) folds.push(foldOf(concern ?? 'repeated', true, alike));
    else ordinary.push(change);
  }
  ordinary.sort((a, b) => Number(isPointer(a)) - Number(isPointer(b)));
  for (const own of groupBy(ordinary, resourceOf).values()) {
    if (own.length > MOST_LINES_A_RESOURCE) folds.push(foldOf('other', false, own));
    else folds.push(...own.map((change) => foldOf('other', true, [change])));
  }
  return folds.sort((a, b) => TOPICS.indexOf(a.topic) - TOPICS.indexOf(b.topic));
}
