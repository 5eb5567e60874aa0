import type { Command } from 'commander';

export function addOnlineCommands(program: Command): void {
  program.helpCommand(true);
}
