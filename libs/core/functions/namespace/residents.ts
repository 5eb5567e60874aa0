/** Which namespace each resource is in, where it came from, and whether it belongs there. */
import { formatIdentity, IDENTIFIER, identityOf } from '../../package/marks.js';
import { annotationOf, isLocalConfig, nameOf, type ResourceName } from '../../package/resource.js';
import type { FunctionInput, PipelineResource } from '../../pipeline/function.js';
import { isDefinition, type SchemaRegistry } from '../../schema/registry.js';
import { itemsAt, textAt } from '../../yaml/node.js';
import { builtInKind, scopeOf } from '../shared/kinds.js';

/** What kpt's mark has for the namespace of a cluster-scoped resource. */
export const CLUSTER_SCOPED = '~C';

/** A namespaced resource, or a Namespace. */
export interface Resident {
  readonly resource: PipelineResource;
  readonly name: ResourceName;
  /** The key of `metadata` that holds its namespace. */
  readonly field: 'namespace' | 'name';
  /** What that field holds; `default` where it is left out. */
  readonly current: string;
  /** The resource's mark gives the namespace that it had in the first blueprint. */
  readonly origin: string | undefined;
  /** Lists the names and namespaces here, in the mark and upstream. A rebase may refer to any. */
  readonly names: readonly string[];
  readonly namespaces: readonly string[];
}

/** The package's CRDs count as they are now: an earlier step may have made one. */
export function schemasFor({ resources, schemas }: FunctionInput): SchemaRegistry {
  return schemas.with(resources.map(({ root }) => root).filter(isDefinition));
}

export function residentsOf(input: FunctionInput, schemas: SchemaRegistry): Resident[] {
  const { resources, upstream = [], mayExempt } = input;
  const upstreamNames = new Map(
    upstream.map(({ root }) => [formatIdentity(identityOf(root)), nameOf(root)]),
  );
  return resources.flatMap((resource): Resident | [] => {
    const { root } = resource;
    if (isLocalConfig(root)) return [];
    const name = nameOf(root);
    const field = builtInKind(name) === 'Namespace' ? 'name' : 'namespace';
    // A downstream can write a CRD, and so must not leave a hard function's reach by one.
    const scope =
      (mayExempt?.(resource) === false && name.namespace
        ? undefined
        : schemas.scopeOf(name.apiVersion, name.kind)) ?? scopeOf(name);
    if (field === 'namespace' && (scope ? scope === 'cluster' : !name.namespace)) return [];

    const [, , markedNamespace, markedName] = annotationOf(root, IDENTIFIER)?.split('|') ?? [];
    // kpt knows no CRDs, and may have taken a custom resource for a cluster-scoped one.
    const isNone =
      markedNamespace === '' || (markedNamespace === CLUSTER_SCOPED && scope && !scopeOf(name));
    const origin = field === 'name' ? markedName : isNone ? 'default' : markedNamespace;
    const above = upstreamNames.get(formatIdentity(identityOf(root)));
    const current = name[field] || 'default';
    const names = [name.name, markedName ?? [], above?.name ?? []].flat();
    const namespaces = [current, origin ?? [], above ? above[field] || 'default' : []].flat();
    return { resource, name, field, current, origin, names, namespaces };
  });
}

export function isSystemNamespace(namespace: string): boolean {
  return namespace.startsWith('kube-');
}

function isRbac(name: ResourceName): boolean {
  return builtInKind(name) === 'Role' || builtInKind(name) === 'RoleBinding';
}

export function commonest(values: readonly string[]): string | undefined {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

function keysOf(residents: readonly Resident[], kind: string): Set<string> {
  return new Set(
    residents
      .filter(({ name }) => builtInKind(name) === kind)
      .flatMap(({ names, namespaces }) =>
        namespaces.flatMap((at) => names.map((name) => `${at}/${name}`)),
      ),
  );
}

/**
 * The resources that work only where they are, since that namespace isn't the package's:
 * - a binding to one of the cluster's own Roles, such as `extension-apiserver-authentication-reader`;
 * - Roles and RoleBindings that let the package's ServiceAccounts into another namespace;
 * - what a package that lives elsewhere puts in `kube-system`.
 * With a matcher the author has chosen, and only the first holds.
 */
export function guestsAmong(residents: readonly Resident[], hasMatcher: boolean): Resident[] {
  const [roles, accounts] = [keysOf(residents, 'Role'), keysOf(residents, 'ServiceAccount')];
  const own = residents.filter(({ name }) => !isRbac(name));
  const homes = new Set(own.flatMap(({ namespaces }) => namespaces));
  const main = commonest(own.map(({ origin, current }) => origin ?? current));

  const bindsClusterOwn = ({ name, current, resource: { root } }: Resident): boolean =>
    builtInKind(name) === 'RoleBinding' &&
    isSystemNamespace(current) &&
    textAt(root, 'roleRef', 'kind') === 'Role' &&
    !roles.has(`${current}/${textAt(root, 'roleRef', 'name')}`);
  const letsOwnAccountIn = ({ name, current, resource: { root } }: Resident): boolean =>
    builtInKind(name) === 'RoleBinding' &&
    name.namespace !== '' &&
    !homes.has(current) &&
    itemsAt(root, 'subjects').some((subject) =>
      accounts.has(`${textAt(subject, 'namespace')}/${textAt(subject, 'name')}`),
    );
  const isAsWritten = ({ origin, current }: Resident): boolean => (origin ?? current) === current;
  const unmoved = residents.filter(isAsWritten);
  const visited = new Set(unmoved.filter(letsOwnAccountIn).map(({ current }) => current));
  const isAway = ({ current }: Resident): boolean =>
    visited.has(current) || (isSystemNamespace(current) && main !== undefined && current !== main);
  return unmoved.filter((each) => bindsClusterOwn(each) || (!hasMatcher && isAway(each)));
}
