import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import type { FileTree, PackageFile } from '#core/package/files.js';
import { CommandError, USAGE } from '../failure.js';
import { CHECKOUT_FILE, readFolder, writeFolder } from '../folder.js';
import type { Snapshot } from './files.js';
import { rememberSeen } from './seen.js';

/** What a folder remembers of the revision that it was last pulled from or pushed to. */
const Checkout = z.object({
  id: z.string(),
  repository: z.string(),
  package: z.string(),
  version: z.int(),
  digest: z.string(),
  /** Each path with its fingerprint, by which local edits are found. */
  files: z.array(z.tuple([z.string(), z.string()])),
});
export type Checkout = z.infer<typeof Checkout>;

export function readCheckout(folder: string): Checkout | undefined {
  const file = path.join(folder, CHECKOUT_FILE);
  if (!fs.existsSync(file)) return undefined;
  try {
    return Checkout.parse(JSON.parse(fs.readFileSync(file, 'utf8')));
  } catch {
    const hint = 'Delete it, then name the package or revision on the command line.';
    throw new CommandError('INVALID_INPUT', `${file} can't be read`, { hint });
  }
}

function fingerprint(file: PackageFile | undefined): string | undefined {
  return (
    file &&
    createHash('sha256')
      .update(file.executable ? 'x' : '-')
      .update(file.bytes)
      .digest('hex')
  );
}

export function saveCheckout(folder: string, { revision, files }: Snapshot): void {
  const prints = [...files].map(([name, file]) => [name, fingerprint(file)]);
  const text = JSON.stringify(Checkout.parse({ ...revision, files: prints }));
  writeFolder(folder, new Map([[CHECKOUT_FILE, { bytes: Buffer.from(text), executable: false }]]));
  if (revision.publishedAt === null) rememberSeen(revision.id, revision.reviewDigest);
}

function editedPaths(files: FileTree, checkout: Checkout | undefined): string[] {
  const known = new Map(checkout?.files);
  const paths = new Set([...known.keys(), ...files.keys()]);
  return [...paths].filter((name) => fingerprint(files.get(name)) !== known.get(name));
}

function refuseEdits(message: string, paths: readonly string[], hint: string): void {
  if (paths.length === 0) return;
  const results = paths.map((file) => ({
    severity: 'error' as const,
    file,
    message: 'edited here',
  }));
  throw new CommandError('LOCAL_EDITS', message, { results, hint });
}

export function requireEmpty(folder: string): void {
  if (!fs.existsSync(folder) || fs.readdirSync(folder).every((name) => name === '.git')) return;
  throw new CommandError('LOCAL_EDITS', `${folder} is not empty`, { hint: 'Name a new folder.' });
}

/** Brings a folder to a snapshot. An edit stays where the snapshot has no change to that file. */
export function updateFolder(folder: string, snapshot: Snapshot, force = false): void {
  const checkout = readCheckout(folder);
  const known = new Map(checkout?.files);
  const local: FileTree = fs.existsSync(folder) ? readFolder(folder) : new Map();
  const result = new Map(snapshot.files);
  const clashes: string[] = [];
  for (const name of editedPaths(local, checkout)) {
    const [mine, theirs] = [local.get(name), fingerprint(snapshot.files.get(name))];
    // Even by force, a file that no revision has held is left alone.
    if (force && (theirs !== undefined || known.has(name))) continue;
    if (theirs !== known.get(name) && theirs !== fingerprint(mine)) clashes.push(name);
    else if (mine) result.set(name, mine);
    else result.delete(name);
  }
  const hint =
    'Pull into another folder to compare, or drop your edits with `stemma pull --force`.';
  refuseEdits(`${snapshot.revision.ref} changes files that you edited too`, clashes, hint);
  writeFolder(folder, result, local);
  saveCheckout(folder, snapshot);
}

/** What a verb is pointed at: a folder that remembers its revision, or else a ref or an id. */
export interface Target {
  readonly id: string;
  readonly folder?: { readonly path: string; readonly checkout: Checkout };
}

export const TARGET_HELP = 'a revision, or a folder that was pulled or pushed';

export function targetOf(argument: string): Target {
  const checkout = readCheckout(argument);
  if (checkout) return { id: checkout.id, folder: { path: argument, checkout } };
  if (!/^[./]/.test(argument)) return { id: argument };
  throw new CommandError(USAGE, `the folder ${path.resolve(argument)} remembers no revision`, {
    hint: 'Name one, such as repo/package@workspace, or `stemma pull` one into the folder.',
  });
}

export function unpushedEdits({ folder }: Target): string[] {
  return folder ? editedPaths(readFolder(folder.path), folder.checkout) : [];
}

export function requirePushed(target: Target): void {
  const hint = '`stemma push` them, or drop them with `stemma pull --force`.';
  refuseEdits('the folder has edits that are not pushed', unpushedEdits(target), hint);
}
