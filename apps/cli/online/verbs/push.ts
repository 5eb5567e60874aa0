import type { Command } from 'commander';
import type { Client } from '#client/client.js';
import type { File, Revision } from '#contract/revisions.js';
import { requireKptfile, sameFile } from '#core/package/files.js';
import { CommandError, USAGE } from '../../failure.js';
import { readFolder, writeFolder } from '../../folder.js';
import {
  labelOption,
  parsePackage,
  samePackage,
  workspaceOption,
  type PackageName,
  type Pairs,
} from '../arguments.js';
import { readCheckout, saveCheckout, type Checkout } from '../checkout.js';
import { encodeFiles, snapshotOf } from '../files.js';
import { rememberSeen } from '../seen.js';
import { online } from '../session.js';
import { printWrite } from '../views/revision.js';

interface Options {
  readonly workspace?: string;
  readonly label?: Pairs;
  readonly new?: boolean;
  readonly writeBack: boolean;
}

function startDraft(
  client: Client,
  name: PackageName,
  files: File[],
  options: Options,
): Promise<Revision> {
  const { workspace, label: labels } = options;
  return client.call('createRevision', {
    repository: name.repository,
    package: name.package,
    workspace,
    labels,
    files,
  });
}

/** Else a folder of an old revision would quietly undo all that was published after it. */
async function requireLatest(client: Client, revision: Revision): Promise<void> {
  const { ref, latest } = await client.call('getPackage', {
    ref: `${revision.repository}/${revision.package}`,
  });
  if (latest?.id === revision.id) return;
  throw new CommandError(
    'STALE_PARENT',
    `the folder holds ${revision.ref}, and ${latest?.ref} is newer`,
    {
      hint: `Run \`stemma pull ${ref} <folder>\` first, or replace the newer content with --new.`,
    },
  );
}

async function pushOnto(
  client: Client,
  checkout: Checkout,
  files: File[],
  options: Options,
): Promise<Revision> {
  const current = await client.call('getRevision', { id: checkout.id });
  if (current.publishedAt !== null) {
    await requireLatest(client, current);
    return startDraft(client, current, files, options);
  }
  if (options.label || (options.workspace ?? current.workspace) !== current.workspace) {
    const hint = 'Add --new to start another draft.';
    throw new CommandError(
      USAGE,
      `--workspace and --label are for a new draft, and the folder has ${current.ref}`,
      { hint },
    );
  }
  // A step such as accepting conflicts moves the version and leaves the content as it was read.
  const { version } = current.digest === checkout.digest ? current : checkout;
  return client.call('replaceFiles', { id: current.id, version, files });
}

async function push(
  client: Client,
  command: Command,
  folder: string,
  packageRef: string | undefined,
  options: Options,
): Promise<void> {
  const checkout = readCheckout(folder);
  const name = packageRef === undefined ? checkout : parsePackage(packageRef);
  if (!name) {
    throw new CommandError(USAGE, `${folder} remembers no draft`, {
      hint: `Name the package: stemma push ${folder} repo/package`,
    });
  }
  const local = readFolder(folder);
  requireKptfile(local);
  const revision =
    checkout && samePackage(checkout, name) && !options.new
      ? await pushOnto(client, checkout, encodeFiles(local), options)
      : await startDraft(client, name, encodeFiles(local), options);

  const lines = [`Pushed ${folder} to ${revision.ref}.`];
  rememberSeen(revision.id, revision.reviewDigest);
  if (options.writeBack) {
    const snapshot = await snapshotOf(client, revision);
    writeFolder(folder, snapshot.files, local);
    saveCheckout(folder, snapshot);
    const rendered = [...snapshot.files].filter(([path, file]) => !sameFile(file, local.get(path)));
    if (rendered.length > 0)
      lines.push(`The pipeline changed ${rendered.map(([path]) => path).join(', ')}.`);
  }
  printWrite(command, revision, lines);
}

export function addPushCommand(program: Command): void {
  program
    .command('push')
    .description("Send a folder to its draft or to a new one, and write the pipeline's result back")
    .argument('[folder]', "the package's files", '.')
    .argument('[package]', 'repo/package (default: the one that the folder remembers)')
    .addOption(workspaceOption())
    .addOption(labelOption())
    .option('--new', 'start a new draft, whatever the folder remembers')
    .option('--no-write-back', 'leave the folder as it is')
    .action(online(push));
}
