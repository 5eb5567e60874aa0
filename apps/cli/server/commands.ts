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
  program
    .command('backup')
    .description('Copy the database at DATABASE_URL or in STEMMA_DATA_DIR, even while it serves')
    .argument('<file>', 'the file to write, or - for standard output')
    .option('--force', 'replace the file if it exists')
    .action(async (file: string, _options, command: Command) =>
      (await import('./maintenance.js')).backUp(file, command),
    );
  program
    .command('restore')
    .description('Fill an empty database, at DATABASE_URL or in STEMMA_DATA_DIR, from a backup')
    .argument('<file>', 'the backup, or - for standard input')
    .action(async (file: string, _options, command: Command) =>
      (await import('./maintenance.js')).restore(file, command),
    );
  program
    .command('verify')
    .description('Check the data at DATABASE_URL or in STEMMA_DATA_DIR, even while it serves')
    .action(async (_options, command: Command) =>
      (await import('./maintenance.js')).verify(command),
    );
}
