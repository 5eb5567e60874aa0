/** Reads plain manifests, as `helm template`, `kustomize build` and `kubectl get` print them. */
import { refusal } from '../errors.js';
import type { Finding } from '../findings.js';
import { copyOf } from '../functions/shared/edit.js';
import { isList } from '../package/lists.js';
import { formatIdentity, ownIdentity } from '../package/marks.js';
import { describeResource, nameOf, type Resource } from '../package/resource.js';
import { isKustomization } from '../package/roles.js';
import { hasPlainKind, sealIn } from '../package/seal.js';
import { missingField } from '../pipeline/resource-check.js';
import { NEW_FRAME, type YamlDocument } from '../yaml/document.js';
import { itemsAt } from '../yaml/node.js';
import { firstLineOf } from '../yaml/origin.js';
import { parseYaml } from '../yaml/parse.js';
import { Hooks } from './hooks.js';

interface ManifestDocument extends YamlDocument {
  readonly file: string;
  readonly line: number | undefined;
}

function unwrapped(file: string, document: YamlDocument, isItem = false): ManifestDocument[] {
  const { root, frame } = document;
  if (isList(root) && !sealIn(root))
    return itemsAt(root, 'items').flatMap((item) =>
      unwrapped(file, { root: item, frame: NEW_FRAME }, true),
    );
  const line = firstLineOf(document);
  // A copy is printed from its nodes, and so without a repeated key, which kustomize and kpt refuse.
  const read = isItem ? copyOf(root) : root.origin?.linked ? { ...root } : root;
  return [{ file, line, root: read, frame: { ...frame, separator: '' } }];
}

/** A file's documents, with each `List` opened. */
export function documentsIn(file: string, bytes: Uint8Array): ManifestDocument[] {
  return parseYaml(bytes, file).documents.flatMap((document) => unwrapped(file, document));
}

function faultOf(resource: Resource, twin: ManifestDocument | undefined): string | undefined {
  if (isKustomization(resource)) return 'this is a kustomization: use `stemma import kustomize`';
  const { root } = resource;
  if (sealIn(root) && (isList(root) || !hasPlainKind(root)))
    return 'SOPS encrypted this as a whole, so its resources are hidden; import the rest, and add this file with `stemma push`';
  const missing = missingField(resource);
  if (missing) return `a resource needs ${missing}`;
  // Objects may share a `generateName`.
  if (!twin || !nameOf(root).name) return undefined;
  return `${describeResource(root)} is in ${twin.file}, line ${twin.line}, too`;
}

export interface Manifests {
  readonly resources: readonly Resource[];
  /** What was left out or marked. */
  readonly notes: readonly string[];
}

/** Refuses, with every fault, what isn't a set of resources. `sources` holds bytes by file name. */
export function readManifests(sources: ReadonlyMap<string, Uint8Array>): Manifests {
  const found = [...sources].flatMap(([file, bytes]) => documentsIn(file, bytes));
  const hooks = new Hooks(found.flatMap(({ root }) => (root.kind === 'map' ? root : [])));
  const seen = new Map<string, ManifestDocument>();
  const [resources, faults]: [Resource[], Finding[]] = [[], []];
  for (const each of found) {
    const { file, line, frame } = each;
    const fault = (message: string | undefined): void =>
      void (message && faults.push({ severity: 'error', file, line, message }));
    if (each.root.kind !== 'map') {
      fault(`the document is a ${each.root.kind}, not a resource`);
      continue;
    }
    const root = sealIn(each.root) ? each.root : hooks.imported(each.root);
    if (!root) continue;
    const [resource, identity] = [{ file, root, frame }, formatIdentity(ownIdentity(root))];
    fault(faultOf(resource, seen.get(identity)));
    seen.set(identity, each);
    resources.push(resource);
  }
  // A command that fails before the pipe leaves no input, which must not empty the package.
  if (resources.length + faults.length === 0) {
    const but = found.length > 0 ? ' but Helm hooks that are left out' : '';
    faults.push({ severity: 'error', message: `the input holds no resource${but}` });
  }
  if (faults.length > 0) throw refusal('INVALID_PACKAGE', faults);
  return { resources, notes: hooks.notes };
}
