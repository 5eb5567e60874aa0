/** A package hands its ancestors' locked values down, whatever it holds there by a waiver. */
import { Memo } from '../memoise.js';
import { withBookkeepingOf, withoutBookkeeping } from '../merge/bookkeeping.js';
import { withLockedValues } from '../merge/locks.js';
import type { FileTree } from '../package/files.js';
import { readPackage, writePackage } from '../package/package.js';
import { withRoot, type Resource } from '../package/resource.js';
import { schemaOf, schemasOf } from '../package/schemas.js';
import type { MapNode } from '../yaml/node.js';
import { inheritanceFrom, type Inheritance } from './inheritance.js';
import { departuresFrom, lockedResources } from './lock-holders.js';

export type RootEdit = readonly [Resource, (root: MapNode) => MapNode];

/** The resources are those of `readPackage(files)`. The edits see no marks and no overrides. */
export function withEditedRoots(files: FileTree, edits: readonly RootEdit[]): FileTree {
  if (edits.length === 0) return files;
  const pkg = readPackage(files);
  const resources = pkg.resources.map((resource) => {
    const own = edits.filter(([edited]) => edited === resource);
    if (own.length === 0) return resource;
    const root = own.reduce((map, [, edit]) => edit(map), withoutBookkeeping(resource.root));
    return withRoot(resource, withBookkeepingOf(resource.root, root));
  });
  return writePackage({ ...pkg, resources });
}

function withLocksKept(files: FileTree, inheritance: Inheritance): FileTree {
  const pkg = readPackage(files);
  const schemas = schemasOf([pkg], []);
  const edits = lockedResources(pkg, inheritance).flatMap(({ original, locks, heir }) => {
    const schema = schemaOf(original.root, schemas);
    const broken = locks.filter(
      (lock) => heir && departuresFrom(original.root, heir.root, lock, schema).length > 0,
    );
    if (!heir || broken.length === 0) return [];
    const [locked, paths] = [withoutBookkeeping(original.root), broken.map(({ path }) => path)];
    const edit = (root: MapNode): MapNode =>
      withLockedValues(root, locked, paths, schema, () => undefined);
    return [[heir, edit] as const];
  });
  return withEditedRoots(files, edits);
}

const known = new Memo<FileTree, { above: Inheritance; files: FileTree }>();

/** `ancestors` starts with the upstream revision. One that keeps its locks stays the same tree. */
export function handedDown(ancestors: readonly FileTree[]): readonly FileTree[] {
  return ancestors.reduceRight<readonly FileTree[]>((farther, files) => {
    const above = inheritanceFrom(farther);
    if (above.locks.size === 0) return [files, ...farther];
    let own = known.get(files);
    if (own?.above !== above)
      known.set(files, (own = { above, files: withLocksKept(files, above) }));
    return [own.files, ...farther];
  }, []);
}
