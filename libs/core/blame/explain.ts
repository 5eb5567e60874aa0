/** Each field of a revision, with where its value came from and who controls it. */
import type { Governance } from '../control/render.js';
import { locate } from '../fields/access.js';
import { formatPath, parsePath, startsWith } from '../fields/path.js';
import { isInRange, isInside, type FileRange, type FileTree } from '../package/files.js';
import { readPackage, type Package } from '../package/package.js';
import { describeResource, knownName, nameOf, type Resource } from '../package/resource.js';
import { schemaOf, schemasOf } from '../package/schemas.js';
import type { Schema } from '../schema/schema.js';
import { PackageSecrets } from '../secrets/package.js';
import { maskSides } from '../secrets/values.js';
import { toJson, type Json } from '../yaml/json.js';
import type { Node } from '../yaml/node.js';
import { lineOf } from '../yaml/origin.js';
import { blamedContent } from './content.js';
import { FieldControls, type FieldControl } from './field-control.js';
import { follow } from './follow.js';
import { leavesOf, type Leaf } from './leaves.js';
import {
  isCurrentUpstream,
  originOfStep,
  originsAt,
  readBlame,
  rearrangersOf,
  UPSTREAM,
  type Blame,
  type Origin,
  type Origins,
} from './origins.js';
import { ownersOf, type ResourceLeaf } from './owners.js';
import { sourcesIn, type Prior } from './trace.js';

export interface FieldFilter extends FileRange {
  /** The filter takes a file or a folder. */
  readonly file?: string;
  /** The filter takes `Kind`, `Kind/name` or `Kind/namespace/name`. */
  readonly resource?: string;
  /** The filter keeps the fields at or below this path. */
  readonly path?: string;
}

export interface ExplainInput {
  readonly files: FileTree;
  readonly blame: Blame;
  /** Ancestors, the upstream first, as far as values are to be followed. */
  readonly priors?: readonly Prior[];
  readonly filter: FieldFilter;
  /** A page starts at the resource with this index. */
  readonly from: number;
  readonly limit: number;
  /** Shows the values of Secrets. */
  readonly reveal?: boolean;
}

export interface ExplainedField {
  readonly path: string;
  readonly line?: number;
  readonly value: Json;
  readonly origin: Origin;
  /** Says where the upstream had the value from, and which of the ancestors says so. */
  readonly source?: { readonly origin: Origin; readonly ancestor: number };
  readonly control: FieldControl;
}

/** Someone took something out of the map or list at this path, or reordered it. */
export interface Rearrangement {
  readonly path: string;
  readonly origin: Origin;
}

export interface Explanation {
  readonly resources: readonly {
    readonly file: string;
    readonly resource: string;
    readonly fields: readonly ExplainedField[];
    readonly rearranged: readonly Rearrangement[];
  }[];
  /** The next page starts with this as its `from`. */
  readonly next: number | null;
}

export function isChosen({ file, root }: Resource, filter: FieldFilter): boolean {
  if (!isInRange(file, filter)) return false;
  if (filter.file && file !== filter.file && !isInside(file, filter.file)) return false;
  const { kind } = nameOf(root);
  const names = [kind, `${kind}/${knownName(root)}`, describeResource(root)];
  return !filter.resource || names.includes(filter.resource);
}

interface ChosenResource {
  readonly resource: Resource;
  readonly index: number;
  readonly schema: Schema | undefined;
  readonly fields: readonly ResourceLeaf[];
}

function choose(
  pkg: Package,
  { filter, from, limit }: ExplainInput,
  schemaFor: (resource: Resource) => Schema | undefined,
): { chosen: ChosenResource[]; next: number | null } {
  const path = filter.path === undefined ? [] : parsePath(filter.path);
  const chosen: ChosenResource[] = [];
  for (const [index, resource] of pkg.resources.entries()) {
    if (index < from || !isChosen(resource, filter)) continue;
    const [root, schema] = [blamedContent(resource), schemaFor(resource)];
    const places = locate(root, path, schema);
    const fields = leavesOf(root, schema)
      .filter((leaf) => places.some((place) => startsWith(leaf.path, place.path)))
      .map((leaf) => ({ ...leaf, index }));
    if (fields.length === 0) continue;
    if (chosen.length === limit) return { chosen, next: index };
    chosen.push({ resource, index, schema, fields });
  }
  return { chosen, next: null };
}

function originOf(origins: Origins, { place }: Leaf): Origin {
  return place.reduce(originsAt, origins).origin;
}

/** Looks at every map and list that holds one of the leaves. */
function rearrangementsAround(root: Origins, leaves: readonly Leaf[]): Rearrangement[] {
  const seen = new Set<Origins>();
  const found: Rearrangement[] = [];
  for (const { path, place } of leaves) {
    let origins = root;
    for (const [depth, address] of place.entries()) {
      for (const origin of seen.has(origins) ? [] : rearrangersOf(origins))
        found.push({ path: formatPath(path.slice(0, depth)), origin });
      seen.add(origins);
      origins = originsAt(origins, address);
    }
  }
  return found;
}

function sourceOf(ancestors: readonly Origins[], leaf: Leaf): ExplainedField['source'] {
  const origins = ancestors.map((each) => originOf(each, leaf));
  const ancestor = origins.findIndex((origin) => !isCurrentUpstream(origin));
  return origins[ancestor] && { origin: origins[ancestor], ancestor };
}

export async function explain(
  question: ExplainInput,
  governance: Governance,
): Promise<Explanation> {
  const pkg = readPackage(question.files);
  const schemas = schemasOf([pkg], governance.definitions);
  const { chosen, next } = choose(pkg, question, ({ root }) => schemaOf(root, schemas));
  const everyField = chosen.flatMap(({ fields }) => fields);
  const owners = await ownersOf(pkg, everyField, governance, schemas);
  const controls = new FieldControls(pkg, governance, schemas);
  const secrets = new PackageSecrets([question.files]);
  const valueOf = (node: Node): Json =>
    (question.reveal ? undefined : maskSides({ node }, secrets).node) ?? toJson(node);
  const stored = readBlame(question.blame, pkg);
  const finders = (question.priors ?? []).map((prior) => sourcesIn(prior, { submitted: pkg }));

  const resources = chosen.map(({ resource, index, schema, fields }) => {
    const root = blamedContent(resource);
    const ancestors = finders.map((find) => follow(root, find(index), schema, () => UPSTREAM));
    const explained = fields.map((field): ExplainedField => {
      const owner = owners.get(field);
      const control = controls.of(resource, field, owner);
      // A function that finds its value in place changes nothing, so no render has recorded it.
      const isOwned = typeof owner === 'object' && !control.isOverridden;
      const origin: Origin = isOwned
        ? originOfStep(owner.step, owner.control)
        : originOf(stored(index), field);
      const source = isCurrentUpstream(origin) ? sourceOf(ancestors, field) : undefined;
      const [path, line] = [formatPath(field.path), lineOf(field.slot, resource.frame)];
      return { path, line, value: valueOf(field.slot.value), origin, source, control };
    });
    const rearranged = rearrangementsAround(stored(index), fields);
    return {
      file: resource.file,
      resource: describeResource(resource.root),
      fields: explained,
      rearranged,
    };
  });
  return { resources, next };
}
