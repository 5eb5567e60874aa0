/** Live objects as the files of a blueprint: what people asked for, without what the server set. */
import { KPTFILE, type FileTree } from '../package/files.js';
import { writePackage } from '../package/package.js';
import { LOCAL_CONFIG, newResource, type Resource } from '../package/resource.js';
import { asList, asObject, asString } from '../schema/openapi.js';
import { fromJson, type JsonObject } from '../yaml/json.js';
import type { MapNode } from '../yaml/node.js';
import { fieldSetsOf, managersOf, ownedContent } from './content.js';
import type { KubeObject } from './manifests.js';
import { isSecret } from './secrets.js';

/** Why an object doesn't belong in a blueprint, if it doesn't. */
export function whyLeftOut(object: KubeObject): string | undefined {
  const { apiVersion, kind, metadata } = object;
  const owner = asList(metadata.ownerReferences)
    ?.map(asObject)
    .find((each) => each?.controller);
  if (owner) return `its ${asString(owner.kind)} makes it`;
  if (metadata.deletionTimestamp) return 'it is being deleted';
  // With its values blank, applying the blueprint would wipe the real one.
  if (isSecret(object)) return 'a package is no place for its values';
  const isBare = managersOf(object).length === 0;
  const isStandard =
    apiVersion === 'v1' && kind === 'ServiceAccount' && metadata.name === 'default';
  const isKubernetes = isBare ? isStandard : fieldSetsOf(object).length === 0;
  return isKubernetes ? 'Kubernetes makes it' : undefined;
}

/** Objects whose file names would be the same share a file. */
export function blueprintOf(name: string, objects: readonly KubeObject[]): FileTree {
  const resourceOf = (file: string, content: JsonObject): Resource =>
    newResource(file, fromJson(content) as MapNode);
  const metadata = { name, annotations: { [LOCAL_CONFIG]: 'true' } };
  const resources = objects.map((object) => {
    const stem = `${object.kind}-${object.metadata.name}`
      .toLowerCase()
      .replace(/[^a-z0-9.]+/g, '-');
    return resourceOf(`${stem.slice(0, 200)}.yaml`, ownedContent(object));
  });
  const kptfile = resourceOf(KPTFILE, { apiVersion: 'kpt.dev/v1', kind: 'Kptfile', metadata });
  return writePackage({ files: new Map(), resources: [kptfile, ...resources] });
}
