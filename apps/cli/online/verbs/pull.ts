import type { Command } from 'commander';
import type { Client } from '#client/client.js';
import type { Revision } from '#contract/revisions.js';
import { baseName } from '#core/package/files.js';
import { writeFolder } from '../../folder.js';
import { print } from '../../output.js';
import {
  belongsTo,
  filesIn,
  folderName,
  readCheckout,
  requireEmpty,
  saveCheckout,
  TARGET_HELP,
  targetOf,
  type Target,
} from '../checkout.js';
import { snapshotOf } from '../files.js';
import { changedIn, dropEdits, keepOption, mergeEdits, type Keep } from '../folder-merge.js';
import { online } from '../session.js';
import { pathWord } from '../views/values.js';

/** A folder stays on its revision, which would pass for the latest unless this is said. */
async function newerLines(client: Client, revision: Revision, folder: string): Promise<string[]> {
  if (revision.publishedAt === null) return [];
  const ref = `${revision.repository}/${revision.package}`;
  const { latest } = await client.call('getPackage', { ref });
  if (!latest || latest.id === revision.id) return [];
  return [`The latest is ${latest.ref}. To move to it: stemma pull ${ref} ${pathWord(folder)}`];
}

async function pull(
  client: Client,
  command: Command,
  source: string,
  into: string | undefined,
  { force, keep }: { force?: boolean; keep?: Keep },
): Promise<void> {
  const target: Target = into === undefined ? targetOf(source) : { id: source };
  const snapshot = await snapshotOf(client, await client.call('getRevision', { id: target.id }));
  const { revision } = snapshot;
  const folder = into ?? target.folder?.path ?? baseName(revision.package);
  const checkout = readCheckout(folder);
  if (!force && !(checkout && (await belongsTo(client, checkout, revision)))) requireEmpty(folder);
  const local = filesIn(folder, snapshot.files);
  const files = force
    ? dropEdits(local, checkout, snapshot)
    : await mergeEdits(local, checkout, snapshot, keep);
  writeFolder(folder, files, local);
  saveCheckout(folder, snapshot);
  const newer = target.folder ? await newerLines(client, revision, folder) : [];
  const changed = checkout && changedIn(local, files);
  const kept = changedIn(snapshot.files, files);
  print(command, revision, () => [
    `Pulled ${revision.ref} into ${folderName(folder)}.`,
    ...(changed ? [`That changed ${changed}.`] : []),
    ...(kept ? [`Kept, and not pushed: your edits to ${kept}.`] : []),
    ...newer,
  ]);
}

export function addPullCommand(program: Command): void {
  program
    .command('pull')
    .description('Write a revision into a folder, or bring a folder up to date with its draft')
    .argument('[revision]', TARGET_HELP, '.')
    .argument('[folder]', "where to write (default: the last part of the package's name)")
    .option('--force', 'overwrite local edits')
    .addOption(keepOption().conflicts('force'))
    .action(online(pull));
}
