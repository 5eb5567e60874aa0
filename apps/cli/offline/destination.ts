import fs from 'node:fs';
import type { FileTree } from '#core/package/files.js';
import { CommandError } from '../failure.js';
import { writeFolder } from '../folder.js';

export interface Destination {
  readonly out?: string;
  readonly dryRun?: boolean;
}

/** Writes a command's result over the folder that it was read from, or where the flags say. */
export function save(
  files: FileTree,
  folder: string,
  read: FileTree,
  { out, dryRun }: Destination,
): void {
  if (dryRun) return;
  if (out === undefined) return writeFolder(folder, files, read);
  if (fs.existsSync(out) && fs.readdirSync(out).length > 0) {
    throw new CommandError('ALREADY_EXISTS', `${out} is not empty`, {
      hint: 'Give --out a new or empty folder.',
    });
  }
  writeFolder(out, files);
}
