import type { Command } from 'commander';
import type { Client } from '#client/client.js';
import { isProblem } from '#contract/errors.js';
import type { Revision } from '#contract/revisions.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { requireKptfile, type FileTree } from '#core/package/files.js';
import { CommandError, USAGE } from '../../failure.js';
import { printLines, wantsData } from '../../output.js';
import { filesToSend } from '../../upload.js';
import { advising } from '../advice.js';
import {
  labelOption,
  parsePackage,
  workspaceOption,
  type PackageName,
  type Pairs,
} from '../arguments.js';
import {
  belongsTo,
  folderName,
  pathsIn,
  readCheckout,
  writeBack,
  type Checkout,
} from '../checkout.js';
import { encodeFiles, snapshotOf } from '../files.js';
import { changedIn, keepOption, mergeEdits, type Keep } from '../folder-merge.js';
import { publishDraft } from '../publishing.js';
import { rememberSeen } from '../seen.js';
import { online } from '../session.js';
import { nextStep, printWrite, undoneEdits } from '../views/revision.js';
import { pathWord } from '../views/values.js';

interface Options {
  readonly publish?: true;
  readonly workspace?: string;
  readonly label?: Pairs;
  readonly new?: boolean;
  readonly base?: string;
  readonly writeBack: boolean;
  readonly keep?: Keep;
}

interface Pushed {
  readonly revision: Revision;
  /** The folder's files, or those merged with a colleague's write. */
  readonly sent: FileTree;
  /** The newer revision that the server merged them with. */
  readonly mergedWith?: string;
}

/** How often a push starts over, when yet another write gets in before it. */
const RETRIES = 3;

/** Merges in what was published after the draft's base. A clash that `keep` doesn't settle stays open. */
async function catchUp(
  client: Client,
  { id, render: { results } }: Revision,
  sent: FileTree,
  { keep, label }: Options,
): Promise<Pushed> {
  const onConflict = keep === 'theirs' ? 'upstream' : 'local';
  const merged = await client.call('refreshRevision', { id, onConflict });
  const draft =
    keep && merged.conflicts.length > 0 ? await client.call('acceptConflicts', { id }) : merged;
  const latest = await client.call('getRevision', { id: draft.parent?.id ?? id });
  const isIdle = draft.digest === latest.digest && draft.conflicts.length === 0 && !label;
  if (isIdle) await client.call('discardRevision', { id });
  const revision = isIdle ? latest : draft;
  // The merge's render knows nothing of the edits that the first one replaced.
  const render = {
    ...revision.render,
    results: [...undoneEdits(results), ...draft.render.results],
  };
  return { revision: { ...revision, render }, sent, mergedWith: latest.ref };
}

async function startDraft(
  client: Client,
  name: PackageName,
  files: FileTree,
  options: Options,
): Promise<Pushed> {
  const { workspace, label: labels, base } = options;
  const revision = await client
    .call('createRevision', {
      repository: name.repository,
      package: name.package,
      workspace,
      labels,
      files: encodeFiles(files),
      base,
      skipUnchanged: true,
    })
    .catch(
      advising('STALE_PARENT', 'Add --base REVISION to name the one that the files came from.'),
    );
  const isBehind = revision.stale && revision.render.status === 'Succeeded';
  return isBehind ? catchUp(client, revision, files, options) : { revision, sent: files };
}

/** A folder of an old revision would quietly undo all that was published after it. */
async function requireLatest(client: Client, revision: Revision): Promise<void> {
  const { ref, latest } = await client.call('getPackage', { ref: packageRef(revision) });
  if (latest?.id === revision.id) return;
  const message = `the folder holds ${revision.ref}, and ${latest?.ref} is newer`;
  const hint = `Run \`stemma pull ${ref} <folder>\` first, which keeps your edits.`;
  throw new CommandError('STALE_PARENT', message, { hint });
}

export async function requirePushable(client: Client, revision: Revision): Promise<void> {
  const { ref, lifecycle, publishedAt } = revision;
  if (publishedAt !== null) return requireLatest(client, revision);
  if (lifecycle !== 'Proposed') return;
  const hint = `To edit it again: stemma revision withdraw ${ref}`;
  throw new CommandError('ILLEGAL_TRANSITION', `${ref} is proposed`, { hint });
}

async function pushOnto(
  client: Client,
  checkout: Checkout,
  files: FileTree,
  options: Options,
  retries = RETRIES,
): Promise<Pushed> {
  const current = await client.call('getRevision', { id: checkout.id });
  await requirePushable(client, current);
  if (current.publishedAt !== null)
    return startDraft(client, current, files, { ...options, base: current.id });
  if (options.label || (options.workspace ?? current.workspace) !== current.workspace) {
    const hint = 'Add --new to start another draft.';
    throw new CommandError(
      USAGE,
      `--workspace and --label are for a new draft, and the folder has ${current.ref}`,
      { hint },
    );
  }
  // A step such as accepting conflicts moves the version and leaves the content as it was read.
  const theirs = current.digest === checkout.digest ? undefined : await snapshotOf(client, current);
  const sent = theirs ? await mergeEdits(files, checkout, theirs, options.keep) : files;
  const { id, version } = theirs?.revision ?? current;
  try {
    const revision = await client.call('replaceFiles', { id, version, files: encodeFiles(sent) });
    return { revision, sent };
  } catch (error) {
    if (!isProblem(error, 'STALE_VERSION') || retries === 0) throw error;
    return pushOnto(client, checkout, files, options, retries - 1);
  }
}

/** An approval is for what its giver has seen, so a draft that took in others' writes is not published. */
async function publishOwn(
  client: Client,
  command: Command,
  draft: Revision,
  isAllOwn: boolean,
): Promise<void> {
  if (!isAllOwn) {
    const message = `${draft.ref} is saved, but not published, since it holds others' changes too`;
    const hint = `Read it with \`stemma diff ${draft.ref}\`, then propose and approve it.`;
    throw new CommandError('STALE_DIGEST', message, { hint, extra: { revision: draft } });
  }
  const revision = await publishDraft(client, draft);
  const blockers = revision.blockers.map(({ message }) => message);
  printWrite(command, revision, [`${revision.ref} is ${revision.lifecycle}.`, ...blockers]);
}

async function push(
  client: Client,
  command: Command,
  folder: string,
  packageName: string | undefined,
  options: Options,
): Promise<void> {
  const checkout = readCheckout(folder);
  const local = filesToSend(folder, pathsIn(checkout));
  const name = packageName === undefined ? checkout : parsePackage(packageName);
  if (!name) {
    throw new CommandError(USAGE, `${folderName(folder)} remembers no draft`, {
      hint: `Name the package: stemma push ${pathWord(folder)} repo/package`,
    });
  }
  requireKptfile(local);
  const { revision, sent, mergedWith } =
    checkout &&
    !options.new &&
    options.base === undefined &&
    (await belongsTo(client, checkout, name))
      ? await pushOnto(client, checkout, local, options)
      : await startDraft(client, name, local, options);

  const isSaved = revision.publishedAt === null;
  const lines = [
    isSaved
      ? `Pushed ${folderName(folder)} to ${revision.ref}.`
      : `Nothing to push: ${folderName(folder)} changes nothing in ${revision.ref}.`,
  ];
  if (isSaved && mergedWith) lines.push(`Merged in ${mergedWith}.`);
  if (isSaved && sent === local && !mergedWith) rememberSeen(revision.id, revision.reviewDigest);
  const theirs = changedIn(local, sent);
  if (theirs) lines.push(`Merged in a colleague's write to ${theirs}.`);
  if (options.writeBack) {
    const snapshot = await snapshotOf(client, revision);
    writeBack(folder, snapshot, local);
    const rendered = changedIn(sent, snapshot.files);
    const cause = !isSaved
      ? 'Bringing the folder up to date'
      : mergedWith
        ? 'That'
        : 'The pipeline';
    if (rendered) lines.push(`${cause} changed ${rendered}.`);
  }
  const next = nextStep(revision, options.writeBack ? folder : undefined);
  const undone = undoneEdits(revision.render.results);
  if (revision.render.status === 'Failed') return printWrite(command, revision, lines, { next });
  if (undone.length === 0 && options.publish && isSaved) {
    if (!wantsData(command)) printLines(lines);
    return publishOwn(client, command, revision, sent === local && !mergedWith);
  }
  if (undone.length === 0) return printWrite(command, revision, lines, { next });
  if (!wantsData(command)) printLines(lines);
  throw new CommandError(
    'EDIT_REPLACED',
    `${isSaved ? `${revision.ref} is saved, but` : 'nothing is saved, since'} a function undid an edit`,
    { results: undone, extra: { revision } },
  );
}

export function addPushCommand(program: Command): void {
  program
    .command('push')
    .description("Send a folder to its draft or to a new one, and write the pipeline's result back")
    .argument('[folder]', "the package's files", '.')
    .argument('[package]', 'repo/package (default: the one that the folder remembers)')
    .addOption(workspaceOption())
    .addOption(labelOption())
    .addOption(keepOption())
    .option('--new', 'start a new draft, whatever the folder remembers')
    .option(
      '--base <revision>',
      'the revision that the files came from; what was published since is merged in',
    )
    .option('--publish', 'also propose the draft, and approve it if you may')
    .option('--no-write-back', 'leave the folder as it is')
    .action(online(push));
}
