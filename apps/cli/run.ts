import { reportFailure } from './failure.js';
import { printLines } from './output.js';
import { createProgram } from './program.js';

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

async function run(args: readonly string[]): Promise<void> {
  try {
    if (args[0] === '__complete')
      printLines(await (await import('./completion/complete.js')).complete(args.slice(1)));
    else await (await createProgram(args)).parseAsync(args, { from: 'user' });
  } catch (error) {
    process.exitCode = reportFailure(error, args);
  }
}

// Not awaited: in the bundle, what is loaded late imports from this module.
void run(process.argv.slice(2));
