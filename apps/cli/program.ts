import { Command } from 'commander';
import { addOfflineCommands } from './offline/commands.js';
import { acceptOutputOption } from './output.js';

/** The command line. Given an offline `verb`, it holds the offline verbs alone, and loads no more. */
export async function createProgram(verb?: string): Promise<Command> {
  const program = new Command('stemma')
    .description('Publish configuration blueprints, clone them, and rebase the copies.')
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .enablePositionalOptions()
    .showHelpAfterError('Add --help to see how the command is used.')
    .exitOverride();
  program.commandsGroup('On folders, with no server:');
  addOfflineCommands(program);
  if (!program.commands.some((command) => command.name() === verb)) {
    const { addOnlineCommands } = await import('./online/commands.js');
    addOnlineCommands(program);
  }
  acceptOutputOption(program);
  return program;
}
