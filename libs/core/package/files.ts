import { refusal } from '../errors.js';
import type { Finding } from '../findings.js';
import { LIMITS } from '../limits.js';
import { Memo } from '../memoise.js';

/**
 * A file never changes once it is made. The engine remembers each object's parse, so the same
 * object is parsed once, and comes back for a file that stayed as it was.
 */
export interface PackageFile {
  readonly bytes: Uint8Array;
  readonly executable: boolean;
}

/** Files by their `/`-separated path below the package's top folder. */
export type FileTree = ReadonlyMap<string, PackageFile>;

export const KPTFILE = 'Kptfile';

export function sameBytes(a: PackageFile | undefined, b: PackageFile | undefined): boolean {
  return a === b || (a !== undefined && b !== undefined && Buffer.compare(a.bytes, b.bytes) === 0);
}

export function sameFile(a: PackageFile | undefined, b: PackageFile | undefined): boolean {
  return sameBytes(a, b) && a?.executable === b?.executable;
}

/** The folder that holds a path: `''` at the top. */
export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

export function joinPath(folder: string, path: string): string {
  return folder === '' ? path : `${folder}/${path}`;
}

export function isInside(path: string, folder: string): boolean {
  return folder === '' || path.startsWith(`${folder}/`);
}

/** The order of a walk that visits each folder's entries by name. */
export function comparePaths(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let at = 0; at < shared; at++) {
    if (a[at] === b[at]) continue;
    return a[at] === '/' ? -1 : b[at] === '/' ? 1 : a.charCodeAt(at) - b.charCodeAt(at);
  }
  return a.length - b.length;
}

/** Both ends belong to it, and one that is absent is open. */
export interface FileRange {
  readonly firstFile?: string;
  readonly lastFile?: string;
}

export function isInRange(path: string, { firstFile = path, lastFile = path }: FileRange): boolean {
  return comparePaths(firstFile, path) <= 0 && comparePaths(path, lastFile) <= 0;
}

const IGNORED_BY_HFS = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;
const ORDINARY_NAME = /^\w[\w.-]{0,200}$/;

/** Says why a package can't hold a file at this path, if it can't. */
export function pathFault(path: string): string | undefined {
  if (ORDINARY_NAME.test(path)) return undefined;
  const segments = path.split('/');
  if (/^([A-Za-z]:)?\//.test(path) || segments.includes('..')) return 'the path leaves the package';
  if (/[\p{Cc}\p{Cs}\\]/u.test(path)) return 'the path holds a control character or a backslash';
  if (segments.some((name) => name === '' || name === '.')) {
    return 'the path has an empty or "." segment';
  }
  // Windows and macOS read these spellings as `.git` too.
  if (segments.some((name) => /^(\.git|git~1)[. ]*($|:)/i.test(name.replace(IGNORED_BY_HFS, '')))) {
    return 'the path holds a .git segment';
  }
  if (path.length > 1024 || segments.some((name) => Buffer.byteLength(name) > 255)) {
    return 'the path is too long (1,024 characters, and 255 bytes a name, at most)';
  }
  return undefined;
}

function pathFaults(files: FileTree): Finding[] {
  const faults: Finding[] = [];
  for (const file of files.keys()) {
    let message = pathFault(file);
    for (let folder = folderOf(file); !message && folder !== ''; folder = folderOf(folder)) {
      if (files.has(folder)) message = `${folder} is both a file and a folder`;
    }
    if (message) faults.push({ severity: 'error', file, message });
  }
  return faults;
}

function sizeFaults(files: FileTree): Finding[] {
  const faults: Finding[] = [];
  const over = (what: string, size: number, limit: number, file?: string): void => {
    if (size <= limit) return;
    faults.push({
      severity: 'error',
      file,
      message: `${size} ${what} is over the limit of ${limit}`,
    });
  };
  let total = 0;
  for (const [file, { bytes }] of files) {
    over('bytes in a file', bytes.length, LIMITS.fileBytes, file);
    total += bytes.length;
  }
  over('bytes in a package', total, LIMITS.packageBytes);
  over('files in a package', files.size, LIMITS.files);
  return faults;
}

const checkedTrees = new Memo<FileTree, true>();

/** Refuses files that no package may hold, whatever is in them. */
export function checkTree(files: FileTree): void {
  if (checkedTrees.get(files)) return;
  const sizes = sizeFaults(files);
  if (sizes.length > 0) throw refusal('LIMIT_EXCEEDED', sizes);
  const paths = pathFaults(files);
  if (paths.length > 0) throw refusal('INVALID_PATH', paths);
  checkedTrees.set(files, true);
}

export function requireKptfile(files: FileTree): void {
  if (files.has(KPTFILE)) return;
  const message = 'the package has no Kptfile in its top folder';
  throw refusal('INVALID_PACKAGE', [{ severity: 'error', file: KPTFILE, message }]);
}
