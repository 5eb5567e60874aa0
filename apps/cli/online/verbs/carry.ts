import { Option, type Command } from 'commander';
import type { Client, Input } from '#client/client.js';
import { OnConflict } from '#contract/conflicts.js';
import { print, wantsData } from '../../output.js';
import { addItem, excluding, parsePackage, workspaceOption } from '../arguments.js';
import { reportedLines } from '../rebase-summary.js';
import { online } from '../session.js';
import { carryPreviewLines } from '../views/carry.js';
import { printWrite } from '../views/revision.js';

type Options = Omit<NonNullable<Input<'createRevision'>['carry']>, 'to'> & {
  readonly workspace?: string;
  readonly preview?: true;
};

async function preview(
  client: Client,
  command: Command,
  input: Input<'previewCarry'>,
): Promise<void> {
  const first = await client.call('previewCarry', { ...input, limit: 1000 });
  const items = first.next
    ? await client.all('previewCarry', { ...input, limit: 1000 })
    : first.items;
  const whole = { ...first, items, next: null };
  print(command, whole, () => carryPreviewLines(whole));
}

async function carry(
  client: Client,
  command: Command,
  to: string,
  target: string,
  { workspace, from, only, onConflict, preview: isPreview }: Options,
): Promise<void> {
  const name = parsePackage(target);
  if (isPreview) return preview(client, command, { ref: target, from, to });
  const revision = await client.call('createRevision', {
    ...name,
    workspace,
    carry: { from, to, only, onConflict },
    skipUnchanged: true,
  });
  const { id, ref, carried, upstream, lifecycle } = revision;
  if (lifecycle !== 'Draft') {
    const why = `stemma carry ${to} ${target}${from ? ` --from ${from}` : ''} --preview`;
    return print(command, revision, () => [
      `Nothing to carry: ${ref} stays as it is.`,
      `See why: ${why}`,
    ]);
  }
  const report = await client.call('getMergeReport', { id });
  const before = await client.call('getRevision', { id: revision.parent?.id ?? id });
  const lines = wantsData(command)
    ? []
    : [
        `Carried ${carried?.from?.ref} -> ${carried?.to?.ref}, as ${ref}.`,
        ...(before.upstream?.id === upstream?.id
          ? []
          : [`It was rebased onto ${upstream?.ref} first.`]),
        ...(await reportedLines(client, { revision, report, kept: [] }, 'the source')),
      ];
  printWrite(command, revision, lines, { value: { revision, report } });
}

export function addCarryCommand(program: Command): void {
  program
    .command('carry')
    .description("Merge one package's change into another's latest revision, as a new draft")
    .argument('<source>', 'the revision that has the change: repo/package@v3, or repo/package')
    .argument('<target>', 'repo/package')
    .option('--from <revision>', 'where the change starts (default: the revision before it)')
    .addOption(
      excluding('--preview', 'list each change with its id, and make no draft', [
        'only',
        'workspace',
      ]),
    )
    .option('--only <id>', 'carry just this change of the preview (repeatable)', addItem)
    .addOption(
      new Option('--on-conflict <side>', OnConflict.description).choices(OnConflict.options),
    )
    .addOption(workspaceOption())
    .action(online(carry));
}
