import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { Client } from '#client/client.js';
import type { Remote } from '#contract/remotes.js';
import { CommandError } from '../../failure.js';
import { print } from '../../output.js';
import { commandAt } from '../arguments.js';
import { online } from '../session.js';
import { problemTable, remoteLines } from '../views/remotes.js';
import { section } from '../views/values.js';

const POLL_MS = 200;
const SHOWN_PROBLEMS = 20;

async function outcomeOf(client: Client, name: string, started: Remote): Promise<Remote> {
  let remote = started;
  while (remote.state === 'Syncing') {
    await sleep(POLL_MS);
    const { git } = await client.call('getRepository', { name });
    if (!git) throw new CommandError('NOT_FOUND', `${name} was untied from its remote`);
    remote = git;
  }
  return remote;
}

export function addSyncCommand(program: Command): void {
  commandAt(program, ['repo', 'sync'])
    .description('Sync a repository with its git remote now')
    .argument('<name>', 'the repository')
    .option('--wait', 'wait for the outcome, and exit 1 if it failed or has a conflict')
    .option('--accept-rewrite', 'go on from the remote as it is now, after a force-push')
    .action(
      online(async (client, command, name: string) => {
        const { wait, acceptRewrite } = command.opts<{ wait?: true; acceptRewrite?: true }>();
        const started = await client.call('syncRepository', { name, acceptRewrite });
        const remote = wait ? await outcomeOf(client, name, started) : started;
        const { items } = await client.call('listRemoteProblems', { name, limit: SHOWN_PROBLEMS });
        const problems = wait && items.length > 0 ? problemTable(items) : [];
        print(command, remote, () => [...remoteLines(remote), ...section('Problems', problems)]);
        if (wait && remote.state !== 'Synced') process.exitCode = 1;
      }),
    );
}
