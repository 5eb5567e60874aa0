import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { Client } from '#client/client.js';
import { operations, type Input } from '#contract/operations.js';
import { fieldsOf } from '#contract/reflection/field.js';
import type { VariantSet } from '#contract/variant-sets.js';
import { readText } from '../../folder.js';
import { print } from '../../output.js';
import { commandAt } from '../arguments.js';
import { flagsFor, readDocument, readFlags } from '../generated/flags.js';
import { online } from '../session.js';
import type { Members } from '../versioned-kinds.js';
import { callWithVersion } from '../versions.js';
import { importLines, savePreviewLines, variantSetLines } from '../views/variants.js';

const POLL_MS = 200;

/** This waits until the set has looked at its targets, and its update has come to all of them. */
async function rested(client: Client, saved: VariantSet): Promise<VariantSet> {
  let set = saved;
  while (set.reconciling || (set.counts.Updating && !set.problem)) {
    await sleep(POLL_MS);
    set = await client.call('getVariantSet', { repository: set.repository, name: set.name });
  }
  return set;
}

interface ApplyOptions {
  readonly file: string;
  readonly force?: true;
  readonly wait?: true;
  readonly dryRun?: true;
}

function addApply(program: Command): void {
  const command = commandAt(program, ['variants', 'apply'])
    .description('Create or replace the variant set that a file describes')
    .requiredOption('-f, --file <path>', 'its repository, name, upstream and targets, as YAML')
    .option('--force', 'replace the set even if it has changes that you have not seen')
    .option('--dry-run', 'show which packages it would add and remove, and save nothing')
    .option('--wait', 'wait until its drafts are made');
  command.action(
    online(async (client) => {
      const { file, force, wait, dryRun } = command.opts<ApplyOptions>();
      const written = (await readDocument(`@${file}`, 'file')) ?? {};
      if (dryRun) {
        const { version, ...input } = written as Input<'saveVariantSet'>;
        const preview = await client.call('previewVariantSet', input);
        return print(command, preview, () => savePreviewLines(preview));
      }
      const saved = await callWithVersion(client, 'saveVariantSet', written as Members, force);
      const set = wait ? await rested(client, saved) : saved;
      print(command, set, () => variantSetLines(set));
    }),
  );
}

function addImport(program: Command): void {
  const command = commandAt(program, ['variants', 'import'])
    .description("Make variant sets of a file of Porch's PackageVariants and PackageVariantSets")
    .requiredOption('-f, --file <path>', 'the YAML file');
  const fields = fieldsOf(operations.importVariantSets.input, 'input');
  fields.delete('yaml');
  const flags = flagsFor(fields);
  for (const option of flags.flatMap(({ options }) => options)) command.addOption(option);
  command.action(
    online(async (client) => {
      const yaml = readText(command.opts<{ file: string }>().file);
      const input = { ...(await readFlags(flags, command.opts())), yaml };
      const result = await client.call('importVariantSets', input as Input<'importVariantSets'>);
      print(command, result, () => importLines(result));
    }),
  );
}

export function addVariantCommands(program: Command): void {
  addApply(program);
  addImport(program);
}
