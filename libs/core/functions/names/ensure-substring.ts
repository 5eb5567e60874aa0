import { markedIdentity } from '../../package/marks.js';
import {
  annotationOf,
  nameOf,
  PACKAGE_CONTEXT,
  withAnnotation,
  type ResourceName,
} from '../../package/resource.js';
import type { FunctionInput, FunctionOutput } from '../../pipeline/function.js';
import { setString, stringLike } from '../../yaml/edit.js';
import { textAt, type MapNode, type Node } from '../../yaml/node.js';
import {
  configReader,
  invalidConfig,
  isConfigMap,
  isTyped,
  stringAt,
  stringsAt,
} from '../shared/config.js';
import { DEPENDS_ON, formatDependency, parseDependency } from '../shared/depends-on.js';
import type { Dependency } from '../shared/depends-on.js';
import { editEach } from '../shared/edit.js';
import {
  fieldPath,
  matchesBuiltIn,
  readFieldSpecs,
  updateFields,
  updateScalars,
  type FieldSpec,
} from '../shared/field-spec.js';
import { builtInKind, scopeOf } from '../shared/kinds.js';
import { referencesOf } from './references.js';

interface SubstringConfig {
  /** Returns the name with the substring in it. */
  readonly ensure: (name: string) => string;
  readonly fields: readonly FieldSpec[];
}

const OWN_NAME: FieldSpec = { path: fieldPath('metadata/name') };
const SKIPPED_KINDS = ['Namespace', 'CustomResourceDefinition', 'APIService'];

/** The package context is known by its name, so under another the package would have none. */
function isSkipped(name: ResourceName): boolean {
  if (name.kind === 'ConfigMap' && name.name === PACKAGE_CONTEXT) return true;
  return name.kind === 'Kptfile' || SKIPPED_KINDS.includes(builtInKind(name) ?? '');
}

function configOf(
  mode: string,
  substring: string,
  additional: readonly FieldSpec[],
): SubstringConfig {
  if (mode !== 'prepend' && mode !== 'append')
    throw invalidConfig(`"${mode}" is neither prepend nor append`);
  if (!substring) throw invalidConfig('the substring is empty');
  const added = (name: string): string =>
    mode === 'prepend' ? substring + name : name + substring;
  return {
    ensure: (name) => (name.includes(substring) ? name : added(name)),
    fields: [OWN_NAME, ...additional],
  };
}

const readConfig = configReader(
  'a ConfigMap or an EnsureNameSubstring',
  (config): SubstringConfig | undefined => {
    if (isTyped(config, 'EnsureNameSubstring')) {
      const additional = readFieldSpecs(config, 'additionalNameFields', 'fieldSpecs');
      return configOf(
        stringAt(config, 'editMode') || 'prepend',
        stringAt(config, 'substring'),
        additional,
      );
    }
    if (!isConfigMap(config)) return undefined;
    const [only, extra] = stringsAt(config, 'data');
    if (!only || extra)
      throw invalidConfig('the config needs exactly one entry, prepend or append');
    return configOf(...only, []);
  },
);

/** Returns nothing for a cluster-scoped resource, whose references cross every namespace. */
function homeOf(name: ResourceName): string | undefined {
  return scopeOf(name) === 'cluster' ? undefined : name.namespace || 'default';
}

/** The resources that get a new name, by their old one. */
class Renamed {
  private readonly homes = new Map<string, Set<string | undefined>>();
  readonly kinds = new Set<string>();

  add(name: ResourceName): void {
    const key = `${name.kind}/${name.name}`;
    this.homes.set(key, (this.homes.get(key) ?? new Set<string | undefined>()).add(homeOf(name)));
    this.kinds.add(name.kind);
  }

  isSeenFrom(home: string | undefined, kind: string, name: string): boolean {
    const homes = this.homes.get(`${kind}/${name}`);
    return homes !== undefined && (home === undefined || homes.has(home) || homes.has(undefined));
  }
}

/** A dependency is known by these alone, whatever its namespace. */
function dependencyKey({ group, kind, name }: Dependency): string {
  return `${group}/${kind}/${name}`;
}

export function ensureNameSubstring(input: FunctionInput): FunctionOutput {
  const config = readConfig(input.config);
  const renamed = new Renamed();
  const received = new Set<string>();
  for (const { root } of input.resources) {
    const name = nameOf(root);
    received.add(dependencyKey(name));
    if (!builtInKind(name) || isSkipped(name)) continue;
    if (config.ensure(name.name) !== name.name) renamed.add(name);
    // A rebase brings references by the name that upstream knows, to what an earlier render renamed.
    const former = markedIdentity(root)?.name ?? name.name;
    if (former !== name.name && config.ensure(former) === name.name)
      renamed.add({ ...name, name: former });
  }
  const resources = editEach(input.resources, ({ root }) => {
    const name = nameOf(root);
    const followed = withReferences(root, name, renamed, config);
    if (isSkipped(name)) return followed;
    const next = withNames(followed, config);
    const dependency =
      next === followed ? undefined : parseDependency(annotationOf(next, DEPENDS_ON) ?? '');
    if (!dependency || !received.has(dependencyKey(dependency))) return next;
    const ensured = { ...dependency, name: config.ensure(dependency.name) };
    return withAnnotation(next, DEPENDS_ON, formatDependency(ensured));
  });
  return { resources };
}

function withNames(root: MapNode, { ensure, fields }: SubstringConfig): MapNode {
  return updateScalars(root, fields, 'a name', (current) => {
    const text = ensure(current?.text ?? '');
    return text === current?.text ? current : stringLike(current, text);
  });
}

function withReferences(
  root: MapNode,
  name: ResourceName,
  renamed: Renamed,
  { ensure }: SubstringConfig,
): MapNode {
  const follow = (node: Node | undefined, kind: string): Node | undefined => {
    const old = textAt(node) ?? textAt(node, 'name');
    if (old === undefined || (textAt(node, 'kind') ?? kind) !== kind) return node;
    if (!renamed.isSeenFrom(textAt(node, 'namespace') || homeOf(name), kind, old)) return node;
    return node?.kind === 'map'
      ? setString(node, ['name'], ensure(old))
      : stringLike(node, ensure(old));
  };
  return referencesOf(name.kind)
    .filter((reference) => renamed.kinds.has(reference.target) && matchesBuiltIn(reference, name))
    .reduce(
      (next, { path, target }) => updateFields(next, path, (node) => follow(node, target)),
      root,
    );
}
