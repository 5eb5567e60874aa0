import { CONTEXT_FILE, contextOf } from '../control/inputs.js';
import type { InputRule } from '../control/policy.js';
import { baseName, comparePaths } from '../package/files.js';
import { marked } from '../package/marks.js';
import { readPackage, type Package } from '../package/package.js';
import { LOCAL_CONFIG, newResource, PACKAGE_CONTEXT, withRoot } from '../package/resource.js';
import { setAt, setString } from '../yaml/edit.js';
import { fromJson } from '../yaml/json.js';
import { entry, mapOf, scalar, textAt } from '../yaml/node.js';
import { pointedAt, withKptfile } from './pointer.js';
import type { CloneInput } from './tasks.js';

const NEW_CONTEXT = mapOf([
  entry('apiVersion', scalar('v1')),
  entry('kind', scalar('ConfigMap')),
  entry('metadata', fromJson({ name: PACKAGE_CONTEXT, annotations: { [LOCAL_CONFIG]: 'true' } })),
]);

/** Sets keys of the package context, which is made if there is none. */
export function withContext(pkg: Package, values: ReadonlyMap<string, string>): Package {
  if (values.size === 0) return pkg;
  const old = contextOf(pkg);
  const context = old ?? newResource(CONTEXT_FILE, NEW_CONTEXT);
  const root = [...values].reduce(
    (map, [key, value]) => setString(map, ['data', key], value),
    context.root,
  );
  const resources = old
    ? pkg.resources.map((each) => (each === old ? withRoot(old, root) : each))
    : [...pkg.resources, withRoot(context, root)].sort((a, b) => comparePaths(a.file, b.file));
  return { ...pkg, resources };
}

/** The defaults of the inputs that the context lacks. */
export function missingDefaults(pkg: Package, inputs: readonly InputRule[]): Map<string, string> {
  const context = inputs.length > 0 ? contextOf(pkg) : undefined;
  return new Map(
    inputs.flatMap(({ key, default: value }) =>
      value === undefined || textAt(context?.root, 'data', key) !== undefined
        ? []
        : [[key, value] as const],
    ),
  );
}

/** The copy before its first render: marked, named, pointed at its upstream, with its context. */
export function clonePackage(input: CloneInput, inputs: readonly InputRule[]): Package {
  const upstream = readPackage(input.upstream);
  const name = baseName(input.package);
  const values = new Map([...missingDefaults(upstream, inputs), ...Object.entries(input.context)]);
  if (input.deployment) {
    values.set('name', name);
    if (textAt(contextOf(upstream)?.root, 'data', 'package-path'))
      values.set('package-path', input.package);
  }
  const copy = withKptfile({ ...upstream, resources: upstream.resources.map(marked) }, (root) => {
    // How the upstream is itself updated says nothing of its copies.
    const own = setAt(root, ['upstream', 'updateStrategy'], undefined);
    return pointedAt(setString(own, ['metadata', 'name'], name), input.pointer);
  });
  return withContext(copy, values);
}
