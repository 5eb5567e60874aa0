import { approximate } from '#json/numbers.js';
import { memoiseAll } from '../memoise.js';
import { toJson, type JsonObject } from '../yaml/json.js';
import { nodeAt, textAt, type MapNode, type Node } from '../yaml/node.js';
import { CLUSTER_SCOPED, KINDS, TYPES } from './kubernetes.generated.js';
import {
  asList,
  asObject,
  asString,
  EMBEDDED_RESOURCE,
  readSchema,
  type Dialect,
} from './openapi.js';
import type { Schema } from './schema.js';

export type Scope = 'namespaced' | 'cluster';

export interface SchemaRegistry {
  find(apiVersion: string, kind: string): Schema | undefined;
  /** Takes any version of the group and kind, the exact one first, so old versions still merge by key. */
  findNearest(apiVersion: string, kind: string): Schema | undefined;
  /** Returns nothing where no schema says. A CRD can't change the scope of a built-in kind. */
  scopeOf(apiVersion: string, kind: string): Scope | undefined;
  /**
   * Adds CRDs. Earlier ones win, and all win over this registry's. A malformed one is passed over.
   */
  with(definitions: readonly MapNode[]): SchemaRegistry;
  /** Does as `with` does, for the CRDs that a package holds itself. */
  withOwn(definitions: readonly MapNode[]): SchemaRegistry;
  /** Returns the registry as it was before `withOwn`. */
  withoutOwn(): SchemaRegistry;
}

/** A kind's schemas by version, the preferred one first. */
type Versions = ReadonlyMap<string, Schema>;
/** Every source of a kind's schemas, the one that wins first. */
type Lookup = (group: string, kind: string) => readonly Versions[];

// These kinds were served by `extensions` before they had groups of their own.
const FORMER_EXTENSIONS = ['apps', 'networking.k8s.io'];

class Registry implements SchemaRegistry {
  constructor(
    private readonly lookup: Lookup,
    private readonly scopes: (group: string, kind: string) => Scope | undefined,
    private readonly outer?: SchemaRegistry,
  ) {}

  find(apiVersion: string, kind: string): Schema | undefined {
    const version = apiVersion.slice(apiVersion.indexOf('/') + 1);
    const sources = this.lookup(groupOf(apiVersion), kind);
    return sources.find((versions) => versions.has(version))?.get(version);
  }

  findNearest(apiVersion: string, kind: string): Schema | undefined {
    const exact = this.find(apiVersion, kind);
    if (exact) return exact;
    const group = groupOf(apiVersion);
    for (const each of group === 'extensions' ? FORMER_EXTENSIONS : [group]) {
      const versions = this.lookup(each, kind).find(({ size }) => size > 0);
      if (versions) return versions.values().next().value;
    }
    return undefined;
  }

  scopeOf(apiVersion: string, kind: string): Scope | undefined {
    const group = groupOf(apiVersion);
    return builtInScope(group, kind) ?? this.scopes(group, kind);
  }

  withOwn(definitions: readonly MapNode[]): SchemaRegistry {
    if (definitions.length === 0) return this;
    const { lookup, scopes } = this.with(definitions);
    return new Registry(lookup, scopes, this);
  }

  withoutOwn(): SchemaRegistry {
    return this.outer ?? this;
  }

  with(definitions: readonly MapNode[]): Registry {
    if (definitions.length === 0) return this;
    const byKind = new Map<string, MapNode[]>();
    for (const root of definitions) {
      const [group, kind] = [textAt(root, 'spec', 'group'), textAt(root, 'spec', 'names', 'kind')];
      if (group === undefined || !kind) continue;
      const key = `${group}/${kind}`;
      byKind.set(key, [...(byKind.get(key) ?? []), root]);
    }
    const scopes = (group: string, kind: string): Scope | undefined =>
      byKind.get(`${group}/${kind}`)?.map(definedScope).find(Boolean) ?? this.scopes(group, kind);
    return new Registry((group, kind) => {
      const inherited = this.lookup(group, kind);
      const own = byKind.get(`${group}/${kind}`);
      return own ? [...own.map(definedVersions), ...inherited] : inherited;
    }, scopes);
  }
}

function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

function builtInScope(group: string, kind: string): Scope | undefined {
  // Kubernetes serves this kind no more, and packages still hold it.
  if (kind === 'PodSecurityPolicy' && isBuiltInGroup(group)) return 'cluster';
  const groups = group === 'extensions' ? FORMER_EXTENSIONS : [group];
  const key = groups.map((each) => `${each}/${kind}`).find((each) => KINDS.has(each));
  if (key === undefined) return undefined;
  return CLUSTER_SCOPED.has(key) ? 'cluster' : 'namespaced';
}

function definedScope(definition: MapNode): Scope | undefined {
  const scope = textAt(definition, 'spec', 'scope');
  if (scope === 'Cluster') return 'cluster';
  return scope === 'Namespaced' ? 'namespaced' : undefined;
}

const BUILT_IN_GROUPS = new Set(['extensions', ...[...KINDS.keys()].map(groupOf)]);

export function isBuiltInGroup(group: string): boolean {
  return BUILT_IN_GROUPS.has(group);
}

export function isDefinition(root: MapNode): boolean {
  return (
    textAt(root, 'kind') === 'CustomResourceDefinition' &&
    groupOf(textAt(root, 'apiVersion') ?? '') === 'apiextensions.k8s.io'
  );
}

const parsedTypes = new Map<string, JsonObject>();

export function builtInType(name: string): JsonObject | undefined {
  const text = TYPES.get(name);
  if (text !== undefined && !parsedTypes.has(name)) {
    parsedTypes.set(name, JSON.parse(text) as JsonObject);
  }
  return parsedTypes.get(name);
}

const STRICT: Dialect = { resolve: builtInType, keepsUnknownFields: false };
const LENIENT: Dialect = { resolve: builtInType, keepsUnknownFields: true };

/** The keys are the kind, and then the group. */
const builtInKinds = new Map<string, Map<string, readonly Versions[]>>();

export const builtInSchemas: SchemaRegistry = new Registry((group, kind) => {
  const known = builtInKinds.get(kind)?.get(group);
  const types = known ? undefined : KINDS.get(`${group}/${kind}`);
  if (!types) return known ?? [];
  const versions = new Map(types.map(([version, $ref]) => [version, readSchema({ $ref }, STRICT)]));
  const groups = builtInKinds.get(kind) ?? new Map<string, readonly Versions[]>();
  builtInKinds.set(kind, groups.set(group, [versions]));
  return [versions];
}, builtInScope);

/** Copies of a CRD that differ in their labels share its `spec`, and so its schemas. */
function definedVersions(root: MapNode): Versions {
  const isBeta = textAt(root, 'apiVersion') === 'apiextensions.k8s.io/v1beta1';
  return versionsOf(nodeAt(root, 'spec') ?? root, isBeta);
}

const versionsOf = memoiseAll(readVersions);

/** Also reads v1beta1, where one schema may serve all versions and pruning is off by default. */
function readVersions(node: Node, isBeta: boolean): Versions {
  const spec = asObject(approximate(toJson(node))) ?? {};
  const dialect = (spec.preserveUnknownFields ?? isBeta) === true ? LENIENT : STRICT;
  const listed = asList(spec.versions) ?? [{ name: spec.version ?? null }];
  const storedFirst = listed
    .map((each) => asObject(each) ?? {})
    .sort((a, b) => Number(b.storage === true) - Number(a.storage === true));
  const versions = new Map<string, Schema>();
  for (const version of storedFirst) {
    const name = asString(version.name);
    const source = asObject(asObject(version.schema ?? spec.validation)?.openAPIV3Schema);
    if (!name || !source) continue;
    versions.set(name, readSchema({ ...source, [EMBEDDED_RESOURCE]: true }, dialect));
  }
  return versions;
}
