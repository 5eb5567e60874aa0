import { Option, type Command } from 'commander';
import type { Client, Input } from '#client/client.js';
import { OnConflict, Strategy } from '#contract/conflicts.js';
import { parsePackage, workspaceOption } from '../arguments.js';
import { requirePushed, targetOf, replaceFolder } from '../checkout.js';
import { snapshotOf } from '../files.js';
import { rebaseLines, summarizeRebase } from '../rebase-summary.js';
import { online } from '../session.js';
import { nextStep, printWrite } from '../views/revision.js';
import { CommandError } from '../../failure.js';
import { wantsData } from '../../output.js';

type Options = NonNullable<Input<'createRevision'>['rebase']> & { readonly workspace?: string };

/** A rebase starts from what is published, so a draft's edits would vanish from its folder. */
async function requirePublished(client: Client, id: string): Promise<void> {
  const { ref, number } = await client.call('getRevision', { id });
  if (number !== null) return;
  throw new CommandError('NOT_PUBLISHED', `the folder holds ${ref}, which is not published`, {
    hint: 'Publish it first, or name the package to rebase its latest revision into another draft.',
  });
}

async function rebase(
  client: Client,
  command: Command,
  argument: string,
  { workspace, to, base, onConflict, strategy }: Options,
): Promise<void> {
  const target = targetOf(argument);
  requirePushed(target);
  if (target.folder) await requirePublished(client, target.id);
  const name = target.folder?.checkout ?? parsePackage(argument);
  const revision = await client.call('createRevision', {
    repository: name.repository,
    package: name.package,
    workspace,
    rebase: { to, base, onConflict, strategy },
  });
  if (target.folder) replaceFolder(target.folder.path, await snapshotOf(client, revision));
  const summary = await summarizeRebase(client, revision);
  const next = nextStep(revision, target.folder?.path);
  const lines = wantsData(command) ? [] : await rebaseLines(client, summary);
  printWrite(command, revision, lines, { value: summary, next });
}

export function addRebaseCommand(program: Command): void {
  program
    .command('rebase')
    .description("Merge a newer upstream into a package's latest revision, as a new draft")
    .argument('[package]', 'repo/package, or a folder of it, which then holds the draft', '.')
    .option('--to <revision>', "the new upstream (default: the upstream's latest)")
    .option('--base <revision>', 'for another upstream: the revision that both come from')
    .addOption(
      new Option('--on-conflict <side>', OnConflict.description).choices(OnConflict.options),
    )
    .addOption(new Option('--strategy <name>', Strategy.description).choices(Strategy.options))
    .addOption(workspaceOption())
    .action(online(rebase));
}
