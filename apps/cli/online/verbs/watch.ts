import type { Command } from 'commander';
import type { Client } from '#client/client.js';
import { printJson, printLines, wantsJson } from '../../output.js';
import { parsePackage } from '../arguments.js';
import { online } from '../session.js';

interface Options {
  readonly from?: string;
  readonly action?: string[];
}

/** Waits for a slow reader of the output. False once it has left, as `head` does. */
function isTaken(): Promise<boolean> {
  return new Promise((resolve) => process.stdout.write('', (error) => resolve(!error)));
}

async function watch(
  client: Client,
  command: Command,
  scope: string | undefined,
  { from, action }: Options,
): Promise<void> {
  const place = scope?.includes('/') ? parsePackage(scope) : { repository: scope };
  const events = client.watch(
    { ...place, action, resourceVersion: from },
    { onRetry: ({ message }) => printLines([`reconnecting: ${message}`], process.stderr) },
  );
  for await (const event of events) {
    const { resourceVersion, at, actor, target } = event;
    if (wantsJson(command)) printJson(event, 0);
    else printLines([[resourceVersion, at, actor, event.action, target].join('  ')]);
    if (!(await isTaken())) return;
  }
}

export function addWatchCommand(program: Command): void {
  program
    .command('watch')
    .description('Print changes as they happen, one a line, until interrupted')
    .argument('[scope]', 'a repository, or repo/package')
    .option('--from <version>', "start after this resourceVersion, a list's or an event's")
    .option(
      '--action <action>',
      'only revision.published, or revision.*, and so on (repeatable)',
      (action, earlier: string[] = []) => [...earlier, action],
    )
    .action(online(watch));
}
