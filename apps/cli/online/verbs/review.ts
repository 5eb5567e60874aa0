import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import type { Client } from '#client/client.js';
import { CommandError } from '../../failure.js';
import { print, printLines, wantsJson } from '../../output.js';
import { requirePushed, TARGET_HELP, targetOf, unpushedEdits } from '../checkout.js';
import { rememberSeen, seenDigest } from '../seen.js';
import { online } from '../session.js';
import { diffLines } from '../views/changes.js';
import { nextStep } from '../views/revision.js';

async function diff(
  client: Client,
  command: Command,
  argument: string,
  { against, fields }: { against?: string; fields?: boolean },
): Promise<void> {
  const target = targetOf(argument);
  const edits = unpushedEdits(target);
  const result = await client.call('diffRevision', { id: target.id, against });
  print(command, result, () => diffLines(result, fields));
  rememberSeen(result.to.id, result.digest);
  if (edits.length > 0)
    printLines([`Not pushed, so not shown: ${edits.join(', ')}`], process.stderr);
}

async function propose(
  client: Client,
  command: Command,
  argument: string,
  { title, comment }: { title?: string; comment?: string },
): Promise<void> {
  const target = targetOf(argument);
  requirePushed(target);
  const digest = target.folder?.checkout.digest;
  const revision = await client.call('proposeRevision', { id: target.id, digest, title, comment });
  print(command, revision, () => [`Proposed ${revision.ref}.`, ...nextStep(revision)]);
}

/** For a reviewer who has not seen the revision: at a terminal, shows it and asks. */
async function reviewNow(
  client: Client,
  command: Command,
  id: string,
  ref: string,
): Promise<string> {
  if (!process.stdin.isTTY || !process.stdout.isTTY || wantsJson(command)) {
    const hint = `Read it with \`stemma diff ${ref}\`, or pass the --digest that was reviewed.`;
    throw new CommandError('NOT_REVIEWED', `you have not seen the content of ${ref}`, { hint });
  }
  const shown = await client.call('diffRevision', { id });
  printLines(diffLines(shown));
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question('\nApprove this? [y/N] ').catch(() => '');
  terminal.close();
  if (/^y(es)?$/i.test(answer.trim())) return shown.digest;
  throw new CommandError('NOT_REVIEWED', `${ref} was not approved`);
}

async function approve(
  client: Client,
  command: Command,
  argument: string,
  options: { digest?: string; comment?: string },
): Promise<void> {
  const target = targetOf(argument);
  const { id, ref } = await client.call('getRevision', { id: target.id });
  const digest =
    options.digest ??
    seenDigest(id) ??
    target.folder?.checkout.digest ??
    (await reviewNow(client, command, id, ref));
  const revision = await client.call('approveRevision', { id, digest, comment: options.comment });
  print(command, revision, () => [
    revision.lifecycle === 'Published'
      ? `Approved and published as ${revision.ref}.`
      : `Approved ${revision.ref}. It needs more approvals.`,
  ]);
}

export function addReviewCommands(program: Command): void {
  program
    .command('diff')
    .description('Show what a revision changes, and remember its digest for `approve`')
    .argument('[revision]', TARGET_HELP, '.')
    .option('--against <revision>', 'compare with this one (default: its parent)')
    .option('--fields', 'by resource and field, not as text')
    .action(online(diff));
  program
    .command('propose')
    .description('Propose a draft for publishing')
    .argument('[revision]', TARGET_HELP, '.')
    .option('-t, --title <text>', 'what reviewers see first')
    .option('-m, --comment <text>', 'why; kept in the audit log')
    .action(online(propose));
  program
    .command('approve')
    .description('Approve a proposal, provided that its content is still what you saw')
    .argument('[revision]', TARGET_HELP, '.')
    .option(
      '--digest <digest>',
      'the reviewed content (default: from your last diff, pull or push)',
    )
    .option('-m, --comment <text>', 'why; kept in the audit log')
    .action(online(approve));
}
