/** Edits that show in any package, and the checks that they lasted. */
import { sameFile, type FileTree } from '#core/package/files.js';
import { readPackage, writePackage } from '#core/package/package.js';
import {
  annotationOf,
  describeResource,
  isKptfile,
  isNamed,
  withRoot,
} from '#core/package/resource.js';
import { setString } from '#core/yaml/edit.js';

export const LOCAL_EDIT = 'example.com/local-edit';
export const UPSTREAM_CHANGE = 'example.com/upstream-change';

export class Miss extends Error {}

export function expectNone(what: string, items: readonly string[]): void {
  if (items.length > 0) throw new Miss(`${what}: ${items.join('; ')}`);
}

export function differences(a: FileTree, b: FileTree): string[] {
  const paths = new Set([...a.keys(), ...b.keys()]);
  return [...paths].filter((file) => !sameFile(a.get(file), b.get(file)));
}

/** Both sides annotate every resource, so that each one has to be merged. */
export function annotated(files: FileTree, key: string): FileTree {
  const pkg = readPackage(files);
  const resources = pkg.resources.map((each) =>
    isNamed(each.root) && !isKptfile(each)
      ? withRoot(each, setString(each.root, ['metadata', 'annotations', key], 'kept'))
      : each,
  );
  return writePackage({ ...pkg, resources });
}

function bearers(files: FileTree, key: string, describe: typeof describeResource): string[] {
  return readPackage(files)
    .resources.filter(({ root }) => annotationOf(root, key) !== undefined)
    .map(({ file, root }) => `${file} ${describe(root)}`);
}

/** `describe` tells a file's resources apart. Of those that it can't, as many must be left. */
export function expectKept(
  key: string,
  before: FileTree,
  after: FileTree,
  describe = describeResource,
): void {
  const [wanted, found] = [bearers(before, key, describe), bearers(after, key, describe)];
  if (wanted.length === 0) throw new Miss(`no resource took ${key}, so nothing was tried`);
  const count = (all: string[], name: string): number => all.filter((each) => each === name).length;
  expectNone(
    `${key} is lost`,
    wanted.filter((each) => count(found, each) < count(wanted, each)),
  );
}
