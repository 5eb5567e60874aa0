import { Option, type Command } from 'commander';

/** Some commands have a `--context` of their own: a kubeconfig's, or a package's. */
class ContextOption extends Option {}

function accept(command: Command): void {
  if (!command.options.some(({ long }) => long === '--context'))
    command.addOption(new ContextOption('--context <name>', 'the saved sign-in to use'));
}

function acceptBelow(command: Command): void {
  accept(command);
  command.commands.forEach(acceptBelow);
}

/** `--context` may stand before any verb, and after one that calls the server. */
export function acceptContextOption(
  program: Command,
  callsServer: (verb: Command) => boolean,
): void {
  accept(program);
  program.commands.filter(callsServer).forEach(acceptBelow);
}

export function namedContext(command: Command | null): string | undefined {
  if (!command) return undefined;
  const isOurs = command.options.some((option) => option instanceof ContextOption);
  const name = isOurs ? command.opts<{ context?: string }>().context : undefined;
  return name ?? namedContext(command.parent);
}
