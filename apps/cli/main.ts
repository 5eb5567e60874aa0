#!/usr/bin/env node
import { Command } from 'commander';
import { reportFailure } from './failure.js';
import { acceptOutputOption } from './output.js';

const program = new Command('stemma')
  .description('Publish configuration blueprints, clone them, and rebase the copies.')
  .enablePositionalOptions()
  .showHelpAfterError('Add --help to see how the command is used.')
  .exitOverride();

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

const args = process.argv.slice(2);
try {
  // The offline verbs start without the contract, the client or the server.
  if (!program.commands.some((command) => command.name() === args[0])) {
    const { addOnlineCommands } = await import('./online/commands.js');
    addOnlineCommands(program);
  }
  acceptOutputOption(program);
  await program.parseAsync(args, { from: 'user' });
} catch (error) {
  process.exitCode = reportFailure(error, args);
}
