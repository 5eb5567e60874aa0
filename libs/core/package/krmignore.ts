import { createRequire } from 'node:module';
import type ignore from 'ignore';
import { decodeText } from '../yaml/text.js';
import { baseName, comparePaths, folderOf, joinPath, KPTFILE, type FileTree } from './files.js';

export interface Visibility {
  /** The folder of each package, the top one (`''`) first and the rest by path. */
  readonly folders: readonly string[];
  /** False where no package has a `.krmignore`. */
  readonly hidesAny: boolean;
  readonly isHidden: (path: string) => boolean;
}

/** The nearest package folder above a file. */
export function owningFolder(
  folders: readonly string[] | ReadonlySet<string>,
  file: string,
): string {
  if (!file.includes('/')) return '';
  const isPackage = (folder: string): boolean =>
    'has' in folders ? folders.has(folder) : folders.includes(folder);
  let folder = folderOf(file);
  while (folder !== '' && !isPackage(folder)) folder = folderOf(folder);
  return folder;
}

const visibilities = new WeakMap<FileTree, Visibility>();

/** What each package's `.krmignore` hides. It covers that package alone, and never its Kptfile. */
export function visibilityOf(files: FileTree): Visibility {
  let visibility = visibilities.get(files);
  if (!visibility) visibilities.set(files, (visibility = readVisibility(files)));
  return visibility;
}

function readVisibility(files: FileTree): Visibility {
  const rules = new Map<string, ignore.Ignore>();
  const folders = new Set(['']);
  const hides = (owner: string, path: string): boolean =>
    rules.get(owner)?.ignores(owner === '' ? path : path.slice(owner.length + 1)) ?? false;
  const addPackage = (folder: string): void => {
    folders.add(folder);
    const file = files.get(joinPath(folder, '.krmignore'));
    const patterns = file && decodeText(file.bytes)?.text;
    if (!patterns) return;
    const makeRules = createRequire(import.meta.url)('ignore') as typeof ignore;
    rules.set(folder, makeRules({ ignorecase: false, allowRelativePaths: true }).add(patterns));
  };

  addPackage('');
  const nested = [...files.keys()].filter((path) => path !== KPTFILE && baseName(path) === KPTFILE);
  for (const folder of nested.map(folderOf).sort(comparePaths)) {
    if (!hides(owningFolder(folders, folder), `${folder}/`)) addPackage(folder);
  }
  return {
    folders: [...folders],
    hidesAny: rules.size > 0,
    isHidden: (path) => {
      if (rules.size === 0) return false;
      const owner = owningFolder(folders, path);
      return path !== joinPath(owner, KPTFILE) && hides(owner, path);
    },
  };
}
