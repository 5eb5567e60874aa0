/** A vendor's release as the resources that a package is to import. */
import { KPTFILE, type FileTree } from '../package/files.js';
import { readPackage } from '../package/package.js';
import { nameOf, withRoot, type Resource } from '../package/resource.js';
import { isDeployed } from '../package/roles.js';
import { schemasOf } from '../package/schemas.js';
import { isSealed } from '../package/seal.js';
import { setString } from '../yaml/edit.js';
import type { MapNode } from '../yaml/node.js';
import { parseYaml } from '../yaml/parse.js';
import { withStoredValues, type MadeUpValue } from './made-up.js';
import { readManifests, type Manifests } from './manifests.js';

export interface Renders {
  readonly first: FileTree;
  /** A chart is rendered twice, to find what it makes up. */
  readonly second?: FileTree;
  /** This is the package's last import. */
  readonly stored?: FileTree;
  /** Helm gives this to each resource that has none, but only as it installs. */
  readonly namespace?: string;
  /** The chart was rendered with these documents of values. */
  readonly values?: readonly string[];
}

export interface ReleaseManifests extends Manifests {
  readonly madeUp: readonly MadeUpValue[];
}

/** It cuts `helm template`'s output at each template, so that a fault names its own. */
export function templatesIn(output: string): FileTree {
  const parts = output.split(/^---\r?\n(?=# Source: )/m).filter((part) => part.trim());
  return new Map(
    parts.map((part, index) => {
      const template = /^# Source: ([ -~]{1,300})/.exec(part)?.[1] ?? 'output';
      // The number keeps them in order.
      const name = `${String(index + 1).padStart(5, '0')} ${template}`;
      return [name, { bytes: Buffer.from(part), executable: false }];
    }),
  );
}

function inNamespace(
  { resources, notes }: Manifests,
  namespace: string,
  definitions: readonly MapNode[],
): Manifests {
  const schemas = schemasOf([{ resources }], definitions);
  const guesses = new Set<string>();
  const placed = resources.map((resource): Resource => {
    const { apiVersion, kind, namespace: own } = nameOf(resource.root);
    if (own || isSealed(resource)) return resource;
    const known = schemas.scopeOf(apiVersion, kind);
    const isNamespaced = known ? known === 'namespaced' : !kind.startsWith('Cluster');
    const guess = isNamespaced ? `gets the namespace ${namespace}` : 'gets no namespace';
    if (!known) guesses.add(`No schema gives the scope of ${kind}, so it ${guess}.`);
    if (!isNamespaced) return resource;
    return withRoot(resource, setString(resource.root, ['metadata', 'namespace'], namespace));
  });
  return { resources: placed, notes: [...notes, ...guesses] };
}

/** An import would put one in the place of the package's own, with a pipeline of the vendor's choosing. */
function withoutKptfiles({ resources, notes }: Manifests): Manifests {
  const kept = resources.filter(({ root }) => nameOf(root).kind !== KPTFILE);
  const told = kept.length < resources.length ? ['A Kptfile among the resources is left out.'] : [];
  return { resources: kept, notes: [...notes, ...told] };
}

export function readRelease(
  { first, second, stored = new Map(), namespace, values = [] }: Renders,
  definitions: readonly MapNode[] = [],
): ReleaseManifests {
  const read = (files: FileTree): Manifests => {
    const sources = new Map([...files].map(([path, { bytes }]) => [path, bytes]));
    const manifests = withoutKptfiles(readManifests(sources));
    return namespace ? inNamespace(manifests, namespace, definitions) : manifests;
  };
  const { resources, notes } = read(first);
  if (!second) return { resources, notes, madeUp: [] };
  const earlier = readPackage(stored).resources.filter(isDeployed);
  const given = values.flatMap((text) =>
    parseYaml(text, 'values').documents.flatMap(({ root }) => root ?? []),
  );
  return { notes, ...withStoredValues(resources, read(second).resources, earlier, given) };
}
