import type { Command } from 'commander';
import type { Client } from '#client/client.js';
import type { Operation } from '#contract/operation.js';
import type { Input, OperationName } from '#contract/operations.js';
import { catalog, isList, type ListName } from '#contract/reflection/catalog.js';
import { fieldsOf } from '#contract/reflection/field.js';
import { fromText } from '#contract/reflection/text.js';
import { print } from '../../output.js';
import { online } from '../session.js';
import { outputLines } from '../views/views.js';
import { flagsFor, readFlags } from './flags.js';

export function commandAt(program: Command, words: readonly string[]): Command {
  return words.reduce(
    (parent, word) =>
      parent.commands.find((child) => child.name() === word) ?? parent.command(word),
    program,
  );
}

async function runList(
  client: Client,
  command: Command,
  name: ListName,
  input: Input<ListName>,
): Promise<void> {
  const page = command.opts().all
    ? { ...(await client.list(name, input)), next: null }
    : await client.call(name, input);
  const more = page.next === null ? [] : [`There is more: add --all, or --cursor ${page.next}`];
  print(command, page, () => [...outputLines(name, page), ...more]);
}

function addOperation(program: Command, name: OperationName, operation: Operation): void {
  const words = operation.cli.split(' ');
  const command = commandAt(
    program,
    words.filter((word) => /^\w/.test(word)),
  ).description(operation.summary);
  const fields = fieldsOf(operation.input, 'input');
  const positional = words
    .filter((word) => /^\W/.test(word))
    .map((word) => {
      const key = word.slice(1, -1);
      const field = fields.get(key);
      if (!field) throw new Error(`${name} has no input field ${key}`);
      fields.delete(key);
      command.argument(word, field.description);
      return { key, field };
    });
  // The CLI never approves content without saying which.
  const digest = name === 'approveRevision' && fields.get('digest');
  if (digest) fields.set('digest', { ...digest, optional: false });

  const flags = flagsFor(fields);
  for (const option of flags.flatMap(({ options }) => options)) command.addOption(option);
  if (isList(name)) command.option('--all', 'Fetch every page');
  command.action(
    online(async (client) => {
      const input = await readFlags(flags, command.opts());
      positional.forEach(({ key, field }, index) => {
        const text = command.args[index];
        if (text !== undefined) input[key] = fromText(field, text);
      });
      // The server checks the input against the schema that the flags came from.
      if (isList(name)) return runList(client, command, name, input);
      const output = await client.call(name, input as Input<OperationName>);
      print(command, output, () => outputLines(name, output));
    }),
  );
}

/** A command for each operation, as its declaration spells it. */
export function addOperationCommands(program: Command): void {
  for (const [name, operation] of catalog) addOperation(program, name, operation);
  for (const group of program.commands.filter((command) => !command.description())) {
    group.description(group.commands.map((command) => command.name()).join(', '));
  }
}
