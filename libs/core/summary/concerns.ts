/** Which changes a reviewer must decide on. Fields count by name, since custom kinds reuse them. */
import { formatPath, parsePath, type FieldPath, type PathStep } from '../fields/path.js';
import { LIMITS } from '../limits.js';
import type { Change } from '../merge/outcome.js';
import { locationOf } from '../secrets/places.js';
import { sameValue } from '../yaml/equality.js';
import { fromJson, toJson } from '../yaml/json.js';
import { isString, textAt, type Node } from '../yaml/node.js';

export type Concern = 'deletion' | 'image' | 'privilege' | 'rbac' | 'exposure';

const CRD = 'CustomResourceDefinition';

/** In these kinds, a key such as `image` is only a name in some data. */
const KINDS_OF_DATA = new Set(['ConfigMap', 'Secret', CRD]);
const HEADER = new Set<PathStep | undefined>(['apiVersion', 'kind', 'metadata']);

type Patterns = readonly (readonly [Concern, RegExp])[];

/** Each of these kinds has its concern in every field outside its header. */
const BY_KIND: Patterns = [
  ['rbac', /^(Cluster)?Role(Binding)?$/],
  ['privilege', /^(PodSecurityPolicy|SecurityContextConstraints)$/],
  ['privilege', /^(Validating|Mutating)(WebhookConfiguration|AdmissionPolicy(Binding)?)$/],
  ['exposure', /^(Service|APIService|VirtualService|Ingress|Gateway|HTTPProxy|ReferenceGrant)$/],
  ['exposure', /^(AuthorizationPolicy|PeerAuthentication)$|Route(TCP|UDP)?$|NetworkPolicy$/],
];

const WORKLOAD = /^(Pod|Deployment|(Stateful|Daemon|Replica)Set|(Cron)?Job)$/;

const BY_KEY: Patterns = [
  ['privilege', /^(\w+S|s)ecurityContext$|^(privileged|shareProcessNamespace|runtimeClassName)$/],
  ['privilege', /^host(Network|PID|IPC|Users|Path)$/],
  ['privilege', /^(serviceAccount(Name|Token)?|automountServiceAccountToken)$/],
  ['exposure', /^(hostPort|hostIP)$/],
  ['image', /^(images?|imageName|\w+Image)$/],
];

const BY_LABEL_OR_ANNOTATION: Patterns = [
  ['privilege', /^pod-security\.kubernetes\.io\/|\b(apparmor|seccomp)\.security\./],
  ['privilege', /^(eks\.amazonaws\.com\/role-arn$|iam\.gke\.io\/|azure\.workload\.identity\/)/],
  ['rbac', /\/aggregate-to-/],
  ['exposure', /load-?balancer|ingress\.(kubernetes\.io\/|class$)|^(external-dns|metallb)\./i],
];

/** An operator takes images in flags and variables, where only a registry and a tag give one away. */
const IMAGE_IN_TEXT =
  /^(--[\w.-]+=)?[a-z\d-]+(\.[a-z\d-]+)+(:\d+)?(\/[\w.-]+)+(:\w[\w.-]*(@\w+:\w+)?|@\w+:\w+)$/;

function matchOf(patterns: Patterns, texts: readonly string[]): Concern | undefined {
  return patterns.find(([, pattern]) => texts.some((text) => pattern.test(text)))?.[0];
}

const kindOf = ({ resource }: Change): string => locationOf({ resource }).kind;

/** A file may hold a key that is longer than a path that one may write. */
export function stepsOf({ path }: Change): FieldPath {
  if (path === undefined) return [];
  return path.length > LIMITS.fieldPathCharacters ? [path] : parsePath(path);
}

export function isSchemaChange(change: Change): boolean {
  const schema = /^spec\.(versions\[[^\]]*\]\.schema|validation)\b/;
  return schema.test(change.path ?? '') && kindOf(change) === CRD;
}

function concernAt(kind: string, path: FieldPath, value?: Node): Concern | undefined {
  const keys = path.filter((step) => typeof step === 'string');
  const marks = keys.findIndex((key) => key === 'labels' || key === 'annotations');
  if (marks >= 0) return matchOf(BY_LABEL_OR_ANNOTATION, keys.slice(marks + 1));
  if (KINDS_OF_DATA.has(kind) || HEADER.has(path[0])) return undefined;
  const isImage = isString(value) && IMAGE_IN_TEXT.test(value.value);
  return matchOf(BY_KIND, [kind]) ?? matchOf(BY_KEY, keys) ?? (isImage ? 'image' : undefined);
}

function childrenOf(node: Node | undefined): (readonly [PathStep, Node])[] {
  if (node?.kind === 'map') return node.entries.map(({ key, value }) => [key, value]);
  if (node?.kind !== 'list') return [];
  const names = node.items.map(({ value }) => textAt(value, 'name'));
  const areKeys = new Set(names).size === names.length;
  return node.items.map(({ value }, index) => {
    const name = areKeys ? names[index] : undefined;
    return [name ? { kind: 'keys', keys: [['name', name]] } : { kind: 'index', index }, value];
  });
}

type Found = Map<string, { readonly concern: Concern; readonly value: Node }>;

/** Finds the outermost fields of concern below a value, by their paths. */
function findBelow(kind: string, path: FieldPath, node?: Node, found: Found = new Map()): Found {
  for (const [step, value] of childrenOf(node)) {
    const below = [...path, step];
    const concern = concernAt(kind, below, value);
    if (concern) found.set(formatPath(below), { concern, value });
    else if (!KINDS_OF_DATA.has(kind) || below[0] === 'metadata')
      findBelow(kind, below, value, found);
  }
  return found;
}

export interface Weighed<Given extends Change> {
  readonly change: Given;
  readonly concern?: Concern;
}

function weighBelow<Given extends Change>(
  outer: Given,
  path: FieldPath,
  sides: readonly (Node | undefined)[],
): Weighed<Given>[] {
  const [olds, news] = sides.map((side) => findBelow(kindOf(outer), path, side));
  return [...new Map([...(news ?? []), ...(olds ?? [])])].flatMap(([path, { concern }]) => {
    const [old, now] = [olds?.get(path)?.value, news?.get(path)?.value];
    if (sameValue(old, now)) return [];
    const change = !old ? 'added' : !now ? 'removed' : 'changed';
    const values = { before: old && toJson(old), after: now && toJson(now) };
    return { change: { ...outer, path, change, ...values }, concern };
  });
}

/** A new resource of a kind of concern keeps the values that say what it grants or exposes. */
function weighNewResource<Given extends Change>(change: Given, root?: Node): Weighed<Given>[] {
  const concern = matchOf(BY_KIND, [kindOf(change)]);
  // With no content to look into, all that is known is that it runs some image.
  if (!root && WORKLOAD.test(kindOf(change))) return [{ change, concern: 'image' }];
  if (!concern || root?.kind !== 'map')
    return [
      { change: { ...change, after: undefined }, concern },
      ...weighBelow(change, [], [undefined, root]),
    ];
  const part = (isHeader: boolean): Node => ({
    ...root,
    entries: root.entries.filter(({ key }) => HEADER.has(key) === isHeader),
  });
  return [
    { change: { ...change, after: toJson(part(false)) }, concern },
    ...weighBelow(change, [], [undefined, part(true)]),
  ];
}

function endsCrdVersion(change: Change): boolean {
  const { path = '', after } = change;
  const ends =
    change.change === 'removed'
      ? /^spec\.versions\[[^\]]*\]$/.test(path)
      : after === false && /^spec\.versions\[[^\]]*\]\.served$/.test(path);
  return ends && kindOf(change) === CRD;
}

/**
 * Gives the change with its concern. A new resource or container may hold fields of concern, such
 * as `privileged`, and each of those follows it as a change of its own.
 */
export function weigh<Given extends Change>(change: Given): Weighed<Given>[] {
  const isWhole = change.path === undefined;
  if ((isWhole && change.change === 'removed') || endsCrdVersion(change))
    return [{ change, concern: 'deletion' }];
  if (change.resource === undefined || isSchemaChange(change)) return [{ change }];
  const sides = [change.before, change.after].map((side) =>
    side === undefined ? undefined : fromJson(side),
  );
  if (isWhole) return change.change === 'added' ? weighNewResource(change, sides[1]) : [{ change }];
  const path = stepsOf(change);
  // A role or binding that moves grants its rights in another namespace.
  const movesRights =
    change.path === 'metadata.namespace' && matchOf(BY_KIND, [kindOf(change)]) === 'rbac';
  const concern = movesRights ? 'rbac' : concernAt(kindOf(change), path, sides[1] ?? sides[0]);
  return concern ? [{ change, concern }] : [{ change }, ...weighBelow(change, path, sides)];
}
