import type { Command } from 'commander';
import type { Client } from '#client/client.js';
import { operations, type Input, type Output } from '#contract/operations.js';
import { fieldsOf } from '#contract/reflection/field.js';
import { print, printLines } from '../../output.js';
import { flagsFor, readFlags } from '../generated/flags.js';
import { online } from '../session.js';
import { faultLines, hitTable } from '../views/search.js';

type Found = Omit<Output<'searchResources'>, 'next' | 'resourceVersion'>;

async function findAll(client: Client, input: Input<'searchResources'>): Promise<Found> {
  const found: Found = {
    items: [],
    examined: 0,
    untested: 0,
    untestedPackages: 0,
    firstFault: null,
  };
  for await (const page of client.pages('searchResources', { ...input, limit: 1000 })) {
    found.items.push(...page.items);
    found.examined += page.examined;
    found.untested += page.untested;
    found.untestedPackages += page.untestedPackages;
    found.firstFault ??= page.firstFault;
  }
  return found;
}

function summary({ items, examined }: Found): string {
  const packages = new Set(items.map((hit) => hit.package)).size;
  return `Found ${items.length} in ${packages} of ${examined} published packages.`;
}

export function addSearchCommand(program: Command): void {
  const { summary: description, input } = operations.searchResources;
  const flags = flagsFor(fieldsOf(input.omit({ limit: true, cursor: true }), 'input'));
  const command = program.command('search').description(description);
  for (const option of flags.flatMap(({ options }) => options)) command.addOption(option);
  command.action(
    online(async (client) => {
      const found = await findAll(client, await readFlags(flags, command.opts()));
      const table = (): string[] => (found.items.length > 0 ? hitTable(found.items) : []);
      print(command, found, () => [...table(), summary(found)]);
      printLines(faultLines(found), process.stderr);
    }),
  );
}
