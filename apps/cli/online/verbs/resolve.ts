import { Option, type Command } from 'commander';
import type { Client, Input } from '#client/client.js';
import type { Conflict } from '#contract/conflicts.js';
import type { Revision } from '#contract/revisions.js';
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

/** Finds the conflicts at which the draft holds a later value, which `take` would overwrite. */
async function editedConflicts(
  client: Client,
  { id, conflicts }: Revision,
  { take, conflict }: ResolveOptions,
): Promise<Conflict[]> {
  // Whoever names a conflict, or types its value, has chosen for that field.
  if (!take || conflict !== undefined || conflicts.length === 0) return [];
  const { inDraft = [] } = await client.call('getMergeReport', { id });
  const edited = new Set(inDraft.filter(({ side }) => side !== take).map((each) => each.id));
  return conflicts.filter((each) => !each.resolution && edited.has(each.id));
}

function placeOf({ id, file, resource, path }: Conflict): string {
  return `${[resource ?? file, path].filter(Boolean).join(': ')} (id ${id})`;
}

async function resolve(
  client: Client,
  command: Command,
  argument: string,
  options: ResolveOptions,
): Promise<void> {
  const target = targetOf(argument);
  requirePushed(target);
  const draft = await client.call('getRevision', { id: target.id });
  const { id, version, conflicts } = draft;
  const edited = await editedConflicts(client, draft, options);
  const untouched = conflicts.filter((each) => !edited.includes(each));
  const left = `the draft has changed since the merge at ${edited.map(placeOf).join(', ')}`;
  const advice = `To keep such a value: stemma revision accept-conflicts ${draft.ref}. To overwrite it: add --conflict ID.`;
  if (edited.length > 0 && untouched.every(({ resolution }) => resolution))
    throw new CommandError('ILLEGAL_TRANSITION', left, { hint: advice });
  const resolutions = await resolutionsOf(untouched, options);
  const revision = await client.call('resolveConflicts', { id, version, resolutions });
  if (target.folder) replaceFolder(target.folder.path, await snapshotOf(client, revision));
  const next = nextStep(revision, target.folder?.path);
  const lines = [`Resolved ${resolutions.length} in ${revision.ref}.`];
  if (edited.length > 0) lines.push(`Left ${edited.length} open, because ${left}.`, advice);
  printWrite(command, revision, lines, { next: edited.length > 0 ? undefined : next });
}

export function addResolveCommand(program: Command): void {
  const command = program
    .command('resolve')
    .description("Settle a draft's conflicts, and bring its folder up to date")
    .argument('[revision]', TARGET_HELP, '.');
  withResolveOptions(command).action(online(resolve));
}
