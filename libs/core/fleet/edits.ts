/** The edits that a bulk update makes in a person's stead. */
import { refusal } from '../errors.js';
import { isBlocked, locate, putAt } from '../fields/access.js';
import { parsePath } from '../fields/path.js';
import type { Finding } from '../findings.js';
import type { FileTree } from '../package/files.js';
import { catalogName, parseImage } from '../package/image.js';
import { readSelector } from '../package/kptfile.js';
import { writePackage, type Package } from '../package/package.js';
import { describeResource, isKptfile, withRoot, type Resource } from '../package/resource.js';
import { schemaOf } from '../package/schemas.js';
import { keepsSeal } from '../package/seal.js';
import { leftAlone, misnamed } from '../package/sealed-edits.js';
import { selects } from '../pipeline/selectors.js';
import { withStringsKept } from '../pipeline/strings.js';
import type { SchemaRegistry } from '../schema/registry.js';
import type { Criteria } from '../search/criteria.js';
import { mapItems, setKey, setString, updateAt } from '../yaml/edit.js';
import { fromJson, type Json, type JsonObject } from '../yaml/json.js';
import { textAt, type Node } from '../yaml/node.js';
import { reconcileExactly } from '../yaml/reconcile.js';

export interface FieldEdit {
  /** A selector in a Kptfile's form. */
  readonly select: JsonObject;
  readonly path: string;
  /** Without a value, the field is removed. */
  readonly value?: Json;
  /** Only the resources that this search finds are edited. */
  readonly within?: Criteria;
}

export interface ImageMove {
  /** By default, any version of the function that `to` names is moved. */
  readonly from?: string;
  readonly to: string;
}

function withField(resource: Resource, edit: FieldEdit, schemas: SchemaRegistry): Resource {
  const schema = schemaOf(resource.root, schemas);
  const wanted = edit.value === undefined ? undefined : fromJson(edit.value);
  let { root } = resource;
  // The last place is edited first, so that removing an item doesn't move those still to come.
  for (const { path, slot } of locate(root, parsePath(edit.path), schema).reverse()) {
    if (wanted && isBlocked(root, path, schema)) {
      const place = { file: resource.file, resource: describeResource(root), path: edit.path };
      const message = 'the path leads through a value that is not a map';
      throw refusal('INVALID_FIELD_PATH', [{ severity: 'error', ...place, message }]);
    }
    root = putAt(
      root,
      path,
      wanted && slot ? reconcileExactly(slot.value, wanted) : wanted,
      schema,
    );
  }
  return withRoot(resource, withStringsKept(resource.root, root, schemas));
}

/** `kept` names the sealed resources that were left alone. Throws for one that had to be renamed. */
export function setField(
  pkg: Package,
  edit: FieldEdit,
  schemas: SchemaRegistry,
  hits?: ReadonlySet<number>,
): { files: FileTree; kept: Finding[] } {
  const selector = readSelector(fromJson(edit.select));
  const kept: Finding[] = [];
  const resources = pkg.resources.map((resource, index) => {
    const isChosen = (hits?.has(index) ?? true) && selects(selector, resource);
    const edited = isChosen ? withField(resource, edit, schemas) : resource;
    if (keepsSeal(resource, edited.root)) return edited;
    const fault = misnamed(resource, edited.root);
    if (fault) throw refusal('INVALID_PACKAGE', [fault]);
    kept.push(leftAlone(resource));
    return resource;
  });
  return { files: writePackage({ ...pkg, resources }), kept };
}

function functionName(image: string): string {
  return catalogName(image) ?? parseImage(image).name;
}

function movedStep(step: Node, { from, to }: ImageMove): Node {
  const image = textAt(step, 'image');
  if (step.kind !== 'map' || !image || functionName(image) !== functionName(from ?? to))
    return step;
  const [own, wanted] = [parseImage(image), parseImage(from ?? '')];
  if (wanted.tag && wanted.tag !== (textAt(step, 'tag') ?? own.tag)) return step;
  if (wanted.digest && wanted.digest !== own.digest) return step;
  // A step's `tag` would go before the new image's own.
  return setKey(setString(step, ['image'], to), 'tag', undefined);
}

export function moveImage(pkg: Package, move: ImageMove): Package {
  const moveAll = (steps: Node | undefined): Node | undefined =>
    steps?.kind === 'list' ? mapItems(steps, (value) => movedStep(value, move)) : steps;
  const resources = pkg.resources.map((resource) => {
    if (!isKptfile(resource)) return resource;
    const mutated = updateAt(resource.root, ['pipeline', 'mutators'], moveAll);
    return withRoot(resource, updateAt(mutated, ['pipeline', 'validators'], moveAll));
  });
  return { ...pkg, resources };
}
