import { Option, type Command } from 'commander';
import type { ConvergeFlags } from '../converge/converge.js';
import {
  addClusterCommands,
  ALLOW_DELETE,
  CONTEXT,
  KUBECONFIG,
  NAME,
  ROOT,
} from '../cluster/commands.js';
import { excluding } from '../online/arguments.js';
import { REVEAL } from '../reveal.js';
import { addFunctionCommands } from './fn-commands.js';
import type { MergeFlags } from './merge.js';
import type { RenderFlags } from './render.js';

const OUT = [
  '--out <dir>',
  'write the result to this new or empty folder, and not in place',
] as const;
const DRY_RUN = ['--dry-run', 'report, and write nothing'] as const;
const CHECKING = ['checksOnly', 'allowExec'];
const ACTING = [...CHECKING, 'skipChecks', 'dryRun', 'diff'];

export function addOfflineCommands(program: Command): void {
  program
    .command('render')
    .description("Run a package's pipeline under its control policy")
    .argument('<dir>', 'the package')
    .option('--previous <dir>', 'the last rendered content, against which edits are found')
    .option('--upstream <dir>', 'the revision whose policy is inherited')
    .option('--validate', 'also check the result against the Kubernetes schemas')
    .option('--trace', "show each step's changes")
    .option(...REVEAL)
    .option(...OUT)
    .option(...DRY_RUN)
    .action(async (folder: string, flags: RenderFlags, command: Command) => {
      await (await import('./render.js')).render(folder, flags, command);
    });

  program
    .command('merge')
    .description("Bring an upstream's changes into an edited copy of it")
    .option(
      '--base <dir>',
      'the upstream revision that the copy came from; without it, an empty one',
    )
    .requiredOption('--upstream <dir>', 'the upstream revision to move to')
    .requiredOption('--local <dir>', 'the copy')
    .addOption(
      new Option('--on-conflict <side>', 'the side that stands in a conflict')
        .choices(['local', 'upstream', 'fail'])
        .default('local'),
    )
    .option('--full', 'list every change, where they are many')
    .option(...REVEAL)
    .option(...OUT)
    .option(...DRY_RUN)
    .action(async (flags: MergeFlags, command: Command) => {
      (await import('./merge.js')).merge(flags, command);
    });

  program
    .command('converge')
    .description('Bring packages to a cluster, after those that they depend on, and check them')
    .argument('<dirs...>', 'the packages')
    .option(...KUBECONFIG)
    .option(...CONTEXT)
    .option(...ROOT)
    .option(...NAME)
    .option(...ALLOW_DELETE)
    .option(
      '--take-over <inventory>',
      "make this inventory the package's, after a move or a rename",
    )
    .option('--allow-exec', 'run the commands of `exec` checks')
    .addOption(excluding('--skip-checks', 'apply, and run no check', 'allowExec'))
    .addOption(excluding('--checks-only', 'run the checks, and apply nothing', 'skipChecks'))
    .addOption(excluding('--dry-run', 'ask the cluster, and change nothing', CHECKING))
    .addOption(excluding('--diff', 'a dry run that shows each change', CHECKING))
    .addOption(
      excluding('--print-deps', 'show the order and the images, and ask no cluster', ACTING),
    )
    .action(async (folders: string[], flags: ConvergeFlags, command: Command) => {
      await (await import('../converge/converge.js')).converge(folders, flags, command);
    });

  addFunctionCommands(program);
  addClusterCommands(program);
}
