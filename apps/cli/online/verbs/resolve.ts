import { Option, type Command } from 'commander';
import type { Client, Input } from '#client/client.js';
import type { Conflict } from '#contract/conflicts.js';
import { CommandError, USAGE } from '../../failure.js';
import { replaceFolder, requirePushed, TARGET_HELP, targetOf } from '../checkout.js';
import { snapshotOf } from '../files.js';
import { readDocument } from '../generated/flags.js';
import { online } from '../session.js';
import { nextStep, printWrite } from '../views/revision.js';

export interface ResolveOptions {
  readonly take?: 'local' | 'upstream';
  readonly value?: string;
  readonly conflict?: string;
}

export function withResolveOptions(command: Command): Command {
  return command
    .addOption(new Option('--take <side>', 'the side that stands').choices(['local', 'upstream']))
    .addOption(new Option('--value <yaml>', 'a new value, in place of a side').conflicts('take'))
    .option('--conflict <id>', 'only this conflict (default: all that are open)');
}

export async function resolutionsOf(
  conflicts: readonly Pick<Conflict, 'id' | 'resolution'>[],
  { take, value, conflict }: ResolveOptions,
): Promise<Input<'resolveConflicts'>['resolutions']> {
  const open = conflicts.filter(({ resolution }) => !resolution).map(({ id }) => id);
  const ids = conflict === undefined ? open : [conflict];
  if (ids.length === 0) throw new CommandError('ILLEGAL_TRANSITION', 'it has no open conflict');
  if (take === undefined && (value === undefined || ids.length > 1)) {
    const hint = 'To keep your values: --take local. To take the new ones: --take upstream.';
    throw new CommandError(USAGE, 'give --take, or --value for one --conflict', { hint });
  }
  const choice = take
    ? { take }
    : { take: 'value' as const, value: await readDocument(value ?? '', 'value') };
  return ids.map((id) => ({ id, ...choice }));
}

async function resolve(
  client: Client,
  command: Command,
  argument: string,
  options: ResolveOptions,
): Promise<void> {
  const target = targetOf(argument);
  requirePushed(target);
  const { id, version, conflicts } = await client.call('getRevision', { id: target.id });
  const resolutions = await resolutionsOf(conflicts, options);
  const revision = await client.call('resolveConflicts', { id, version, resolutions });
  if (target.folder) replaceFolder(target.folder.path, await snapshotOf(client, revision));
  const next = nextStep(revision, target.folder?.path);
  printWrite(command, revision, [`Resolved ${resolutions.length} in ${revision.ref}.`], { next });
}

export function addResolveCommand(program: Command): void {
  const command = program
    .command('resolve')
    .description("Settle a draft's conflicts, and bring its folder up to date")
    .argument('[revision]', TARGET_HELP, '.');
  withResolveOptions(command).action(online(resolve));
}
