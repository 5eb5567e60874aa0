import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { z } from 'zod';
import type { Client } from '#client/client.js';
import { CHECKOUT_FILE } from '#client/never-sent.js';
import type { File } from '#contract/revisions.js';
import { LIMITS } from '#core/limits.js';
import { sameFile, type FileTree, type PackageFile } from '#core/package/files.js';
import { CommandError, USAGE } from '../failure.js';
import { writeFolder } from '../folder.js';
import { readUpload } from '../upload.js';
import { ignoring } from './advice.js';
import { samePackage, type PackageName } from './arguments.js';
import { decodeFiles, encodeFiles, type Snapshot } from './files.js';
import { rememberSeen } from './seen.js';
import { commandOn, pathWord } from './views/values.js';

/** What a folder remembers of the revision that it was last pulled from or pushed to. */
const Checkout = z.object({
  server: z.string().optional(),
  id: z.string(),
  repository: z.string(),
  package: z.string(),
  version: z.int(),
  digest: z.string(),
  /** Each path with its fingerprint, by which local edits are found. */
  files: z.array(z.tuple([z.string(), z.string()])),
  /** The files are packed here for a later merge, unless they are too large. */
  base: z.string().optional(),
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

export function fingerprint(file: PackageFile | undefined): string | undefined {
  return (
    file &&
    createHash('sha256')
      .update(file.executable ? 'x' : '-')
      .update(file.bytes)
      .digest('hex')
  );
}

function packed(files: FileTree): string | undefined {
  const bytes = gzipSync(JSON.stringify(encodeFiles(files)), { level: 1 });
  return bytes.length > LIMITS.fileBytes / 2 ? undefined : bytes.toString('base64');
}

/** The files as they were before the folder's edits. */
export function baseOf({ base }: Checkout): FileTree | undefined {
  if (base === undefined) return undefined;
  return decodeFiles(JSON.parse(gunzipSync(Buffer.from(base, 'base64')).toString()) as File[]);
}

export function saveCheckout(folder: string, { server, revision, files }: Snapshot): void {
  const prints = [...files].map(([name, file]) => [name, fingerprint(file)]);
  const text = JSON.stringify(
    Checkout.parse({ ...revision, server, files: prints, base: packed(files) }),
  );
  writeFolder(folder, new Map([[CHECKOUT_FILE, { bytes: Buffer.from(text), executable: false }]]));
  if (revision.publishedAt === null) rememberSeen(revision.id, revision.reviewDigest);
}

export function editedPaths(files: FileTree, checkout: Checkout | undefined): string[] {
  const known = new Map(checkout?.files);
  const paths = new Set([...known.keys(), ...files.keys()]);
  return [...paths].filter((name) => fingerprint(files.get(name)) !== known.get(name));
}

export function requireEmpty(folder: string): void {
  if (!fs.existsSync(folder) || fs.readdirSync(folder).every((name) => name === '.git')) return;
  throw new CommandError('LOCAL_EDITS', `${folder} is not empty`, { hint: 'Name a new folder.' });
}

export function folderName(folder: string): string {
  return folder === '.' ? 'this folder' : folder;
}

export function pathsIn(checkout: Checkout | undefined): string[] {
  return checkout?.files.map(([name]) => name) ?? [];
}

/** The package's files in a folder. An ignored file counts too if one of `incoming` would overwrite it. */
export function filesIn(folder: string, incoming: FileTree = new Map()): FileTree {
  if (!fs.existsSync(folder)) return new Map();
  return readUpload(folder, [...pathsIn(readCheckout(folder)), ...incoming.keys()]).files;
}

/** Turns the files that were read from a folder into the snapshot's, and spares those that were left out. */
export function writeBack(folder: string, snapshot: Snapshot, read: FileTree): void {
  const inTheWay = [...filesIn(folder, snapshot.files)].filter(
    ([name, file]) =>
      !read.has(name) && snapshot.files.has(name) && !sameFile(file, snapshot.files.get(name)),
  );
  if (inTheWay.length > 0) {
    const message = 'it is no part of the package here, and would be overwritten';
    const { ref } = snapshot.revision;
    throw new CommandError('LOCAL_EDITS', `${ref} is saved, but not written to the folder`, {
      results: inTheWay.map(([file]) => ({ severity: 'error', file, message })),
      hint: `Move those files away, then run \`stemma pull ${ref} ${pathWord(folder)} --force\`.`,
    });
  }
  writeFolder(folder, snapshot.files, read);
  saveCheckout(folder, snapshot);
}

/** The folder must hold no edits. One that was made since the caller looked stops the write. */
export function replaceFolder(folder: string, snapshot: Snapshot): void {
  const local = filesIn(folder);
  refuseEdits(folder, editedPaths(local, readCheckout(folder)));
  writeBack(folder, snapshot, local);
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

function refuseEdits(folder: string, paths: readonly string[]): void {
  if (paths.length === 0) return;
  throw new CommandError('LOCAL_EDITS', 'the folder has edits that are not pushed', {
    results: paths.map((file) => ({ severity: 'error', file, message: 'edited here' })),
    hint: `Save them with \`${commandOn('push', folder)}\`, or drop them with \`${commandOn('pull', folder)} --force\`.`,
  });
}

export function requirePushed({ folder }: Target): void {
  if (folder) refuseEdits(folder.path, editedPaths(filesIn(folder.path), folder.checkout));
}

/** A folder belongs to the package that it names, and to that package's new name after a move. */
export async function belongsTo(
  client: Client,
  checkout: Checkout,
  name: PackageName,
): Promise<boolean> {
  if (samePackage(checkout, name)) return true;
  const held = await client.call('getRevision', { id: checkout.id }).catch(ignoring('NOT_FOUND'));
  return held !== undefined && samePackage(held, name);
}
