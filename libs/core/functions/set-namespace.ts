import type { Finding } from '../findings.js';
import { IDENTIFIER } from '../package/marks.js';
import {
  annotationOf,
  describeResource,
  isLocalConfig,
  isPackageContext,
} from '../package/resource.js';
import { nameOf, type ResourceName } from '../package/resource.js';
import { FunctionError, resultAbout } from '../pipeline/function.js';
import type { FunctionInput, FunctionOutput, PipelineResource } from '../pipeline/function.js';
import { setString, stringLike } from '../yaml/edit.js';
import { textAt, type MapNode } from '../yaml/node.js';
import {
  configReader,
  invalidConfig,
  isConfigMap,
  isTyped,
  mapAt,
  stringAt,
} from './shared/config.js';
import { dependencyOf, withDependency, type Dependency } from './shared/depends-on.js';
import { editEach } from './shared/edit.js';
import { fieldPath, updateFields, type FieldPath } from './shared/field-spec.js';
import { scopeOf } from './shared/kinds.js';

interface Config {
  readonly namespace: string;
  /** `''` matches every namespace. */
  readonly matcher: string;
  readonly isContext: boolean;
}

const CLUSTER_SCOPED = '~C';

const SUBJECTS = fieldPath('subjects[]/namespace');
/** The namespaces that cluster-scoped resources refer to. */
const REFERENCES = new Map<string, FieldPath>([
  [
    'apiextensions.k8s.io/v1 CustomResourceDefinition',
    fieldPath('spec/conversion/webhook/clientConfig/service/namespace'),
  ],
  ['apiregistration.k8s.io/v1 APIService', fieldPath('spec/service/namespace')],
  ['rbac.authorization.k8s.io/v1 ClusterRoleBinding', SUBJECTS],
  ['rbac.authorization.k8s.io/v1beta1 ClusterRoleBinding', SUBJECTS],
]);

const readConfig = configReader('a ConfigMap or a SetNamespace', (config): Config | undefined => {
  if (!isConfigMap(config) && !isTyped(config, 'SetNamespace')) return undefined;
  const settings = isConfigMap(config) ? mapAt(config, 'data') : config;
  const isContext = isPackageContext(config);
  const namespace =
    stringAt(settings, 'namespace') || (isContext ? stringAt(settings, 'name') : '');
  if (!namespace) throw invalidConfig(`the config's ${isContext ? 'name' : 'namespace'} is empty`);
  return { namespace, matcher: stringAt(settings, 'namespaceMatcher'), isContext };
});

/** A resource that the function may change. */
interface Subject {
  readonly resource: PipelineResource;
  readonly name: ResourceName;
  /** The key of `metadata` that holds its namespace. */
  readonly field: 'namespace' | 'name' | undefined;
  /** What that field was in the upstream package. */
  readonly origin: string | undefined;
}

function subjectOf(resource: PipelineResource): Subject {
  const name = nameOf(resource.root);
  const [, , namespace, upstreamName] = annotationOf(resource.root, IDENTIFIER)?.split('|') ?? [];
  if (name.kind === 'Namespace' && name.apiVersion === 'v1') {
    return { resource, name, field: 'name', origin: upstreamName };
  }
  const scope = scopeOf(name);
  const isNamespaced = scope ? scope === 'namespaced' : name.namespace !== '';
  if (!isNamespaced) return { resource, name, field: undefined, origin: undefined };
  return { resource, name, field: 'namespace', origin: namespace === '' ? 'default' : namespace };
}

/** As in kpt, what this function can't do is an error result, and the step still succeeds. */
export function setNamespace(input: FunctionInput): FunctionOutput {
  let config: Config;
  try {
    config = readConfig(input.config);
  } catch (error) {
    if (!(error instanceof FunctionError)) throw error;
    return { results: [{ severity: 'error', code: error.code, message: error.message }] };
  }
  const subjects = new Map<PipelineResource, Subject>();
  for (const each of input.resources)
    if (!isLocalConfig(each.root)) subjects.set(each, subjectOf(each));
  const listed = [...subjects.values()];
  const errors = originErrors(listed, config);
  if (errors.length > 0) return { results: errors };

  const isReceived = receivedAmong(listed);
  const resources = editEach(input.resources, (resource) => {
    const subject = subjects.get(resource);
    return subject
      ? withMovedDependency(moved(subject, config), config, isReceived)
      : resource.root;
  });
  return { resources, results: unmarkedWarning(listed, config) };
}

function originErrors(subjects: readonly Subject[], { matcher, isContext }: Config): Finding[] {
  const namespaced = subjects.filter(({ field, origin }) => field === 'namespace' && origin);
  const wasClusterScoped = namespaced.filter(({ origin }) => origin === CLUSTER_SCOPED);
  if (wasClusterScoped.length > 0) {
    const message = `it has a namespace, but its ${IDENTIFIER} says that it is cluster-scoped`;
    return wasClusterScoped.map(({ resource }) => resultAbout(resource, 'error', message));
  }
  // A clone of a clone holds resources from two namespaces, and its context must move them all.
  if (matcher || isContext) return [];
  const origins = [...new Set(namespaced.map(({ origin }) => origin))];
  if (origins.length <= 1) return [];
  const message = `the resources come from more than one upstream namespace (${origins.join(', ')}): choose one with namespaceMatcher`;
  return [{ severity: 'error', message }];
}

/** A resource that is in the namespace already, as a blueprint's are, needs no origin. */
function unmarkedWarning(subjects: readonly Subject[], { namespace }: Config): Finding[] {
  const unmarked = subjects.filter(
    ({ name, field, origin }) => field && origin === undefined && name[field] !== namespace,
  );
  if (!unmarked[0]) return [];
  const others = unmarked.length > 1 ? ` and ${unmarked.length - 1} more` : '';
  const message = `no ${IDENTIFIER} on ${describeResource(unmarked[0].resource.root)}${others}: the current namespace is taken as the origin`;
  return [{ severity: 'warning', message }];
}

function moved(
  { resource: { root }, name, field, origin }: Subject,
  { namespace, matcher }: Config,
): MapNode {
  if (field) {
    const current = name[field] || 'default';
    const isMatch = !matcher || matcher === current || matcher === origin;
    const next = isMatch ? namespace : current;
    return next === name[field] ? root : setString(root, ['metadata', field], next);
  }
  const path = REFERENCES.get(`${name.apiVersion} ${name.kind}`);
  if (!path) return root;
  return updateFields(root, path, (current) =>
    !matcher || matcher === textAt(current) ? stringLike(current, namespace) : current,
  );
}

function receivedAmong(subjects: readonly Subject[]): (dependency: Dependency) => boolean {
  const keyOf = ({ group, namespace, kind, name }: Dependency): string =>
    `${group}/${namespace || 'default'}/${kind}/${name}`;
  let keys: ReadonlySet<string> | undefined;
  return (dependency) => {
    keys ??= new Set(
      subjects.filter(({ field }) => field === 'namespace').map(({ name }) => keyOf(name)),
    );
    return keys.has(keyOf(dependency));
  };
}

function withMovedDependency(
  root: MapNode,
  { namespace, matcher }: Config,
  isReceived: (dependency: Dependency) => boolean,
): MapNode {
  const dependency = dependencyOf(root);
  if (!dependency?.namespace || (matcher && dependency.namespace !== matcher)) return root;
  return isReceived(dependency) ? withDependency(root, { ...dependency, namespace }) : root;
}
