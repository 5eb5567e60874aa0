import type { Command } from 'commander';

export function addServerCommands(program: Command): void {
  program
    .command('serve')
    .description('Run the API and a worker, on PostgreSQL if DATABASE_URL is set')
    .option('--no-worker', 'leave the jobs to `stemma worker` processes')
    .option('--demo', 'also publish, clone, edit and rebase an example package')
    .action(async (_options, command: Command) => (await import('./run.js')).serve(command));
  program
    .command('worker')
    .description('Run a worker alone, on the PostgreSQL at DATABASE_URL')
    .action(async (_options, command: Command) => (await import('./run.js')).work(command));
}
