/** Matches resources by their facts. */
import { unlessRefused } from '../errors.js';
import { parsePath, type FieldPath, type KeyValues, type PathStep } from '../fields/path.js';
import { KPTFILE } from '../package/files.js';
import { isSameImage, parseImage } from '../package/image.js';
import { matchesLabels, type LabelRequirement } from '../selectors/labels.js';
import type { ResourceFacts } from './facts.js';

/** A resource must meet all the criteria that are given. They are plain JSON. */
export interface Criteria {
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly labels?: readonly LabelRequirement[];
  readonly image?: string;
  /** The empty path stands for any field. */
  readonly override?: FieldPath;
  /** This CEL test runs on each resource that meets the other criteria. */
  readonly test?: string;
  /** This CEL test runs on the whole package. */
  readonly where?: string;
}

/** A resource, by its place in the package, with only the images and overrides that were asked for. */
export interface SearchMatch extends ResourceFacts {
  readonly index: number;
}

function isImage(wanted: string, image: string): boolean {
  const [asked, own] = [parseImage(wanted), parseImage(image)];
  const tag = own.tag ?? (own.digest ? undefined : 'latest');
  const isNamed = asked.name.startsWith('*')
    ? own.name.endsWith(asked.name.slice(1))
    : isSameImage(asked.name, own.name);
  return (
    isNamed &&
    (asked.tag === undefined || asked.tag === tag) &&
    (asked.digest === undefined || asked.digest === own.digest)
  );
}

function hasAll(keys: KeyValues, wanted: KeyValues): boolean {
  return wanted.every(([key, value]) => keys.some((own) => own[0] === key && own[1] === value));
}

function stepsMeet(a: PathStep, b: PathStep): boolean {
  if (typeof a === 'string' || typeof b === 'string') return a === b;
  if (a.kind === 'every' || b.kind === 'every') return true;
  if (a.kind === 'keys' && b.kind === 'keys')
    return hasAll(a.keys, b.keys) || hasAll(b.keys, a.keys);
  return a.kind === 'index' && b.kind === 'index' && a.index === b.index;
}

/** An override of a map holds the fields in it, so either path may be the longer. */
function overrides(line: string, wanted: FieldPath): boolean {
  const path = unlessRefused(() => parsePath(line));
  return path?.every((step, depth) => stepsMeet(step, wanted[depth] ?? step)) ?? false;
}

function isNamedBy({ kind, name, namespace, labels = [] }: Criteria, own: ResourceFacts): boolean {
  return (
    (kind === undefined || kind.toLowerCase() === own.kind.toLowerCase()) &&
    (name === undefined || name === own.name) &&
    (namespace === undefined || namespace === own.namespace) &&
    matchesLabels(labels, own.labels)
  );
}

function asksOnlyOfPackage({ where, ...rest }: Criteria): boolean {
  return where !== undefined && Object.values<unknown>(rest).every((it) => it === undefined);
}

/** Applies all but the CEL tests. Where nothing is asked of resources, the Kptfile is the match. */
export function matchFacts(criteria: Criteria, facts: readonly ResourceFacts[]): SearchMatch[] {
  const { image, override } = criteria;
  const onlyKptfile = asksOnlyOfPackage(criteria);
  return facts.flatMap((own, index) => {
    if (onlyKptfile ? own.file !== KPTFILE : !isNamedBy(criteria, own)) return [];
    const images = image ? own.images.filter((use) => isImage(image, use.image)) : [];
    const lines = override ? own.overrides.filter((line) => overrides(line, override)) : [];
    if ((image && images.length === 0) || (override && lines.length === 0)) return [];
    return [{ ...own, index, images, overrides: lines }];
  });
}

export function needsFiles({ test, where }: Criteria): boolean {
  return test !== undefined || where !== undefined;
}
