import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import type { Client } from '#client/client.js';
import { CommandError } from '../../failure.js';
import { print, printLines, wantsData } from '../../output.js';
import { requirePushed, TARGET_HELP, targetOf, unpushedEdits } from '../checkout.js';
import { rememberSeen, seenDigest } from '../seen.js';
import { online } from '../session.js';
import { diffLines } from '../views/changes.js';
import { labelLines, outcomeLines } from '../views/reviews.js';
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
  print(command, result, () => [...diffLines(result, fields), ...labelLines(result)]);
  rememberSeen(result.to.id, result.reviewDigest);
  if (edits.length > 0)
    printLines([`Not pushed, so not shown: ${edits.join(', ')}`], process.stderr);
}

async function propose(
  client: Client,
  command: Command,
  argument: string,
  {
    title,
    comment,
    reviewer: reviewers,
  }: { title?: string; comment?: string; reviewer?: string[] },
): Promise<void> {
  const target = targetOf(argument);
  requirePushed(target);
  const digest = target.folder?.checkout.digest;
  const revision = await client.call('proposeRevision', {
    id: target.id,
    digest,
    title,
    comment,
    reviewers,
  });
  print(command, revision, () => [...outcomeLines('Proposed', revision), ...nextStep(revision)]);
}

/** For a reviewer who has not seen the revision: at a terminal, shows it and asks. */
async function reviewNow(
  client: Client,
  command: Command,
  id: string,
  ref: string,
): Promise<string> {
  if (!process.stdin.isTTY || !process.stdout.isTTY || wantsData(command)) {
    const hint = `Read it with \`stemma diff ${ref}\`, or pass the --digest that was reviewed.`;
    throw new CommandError('NOT_REVIEWED', `you have not seen the content of ${ref}`, { hint });
  }
  const shown = await client.call('diffRevision', { id });
  printLines([...diffLines(shown), ...labelLines(shown)]);
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question('\nApprove this? [y/N] ').catch(() => '');
  terminal.close();
  if (/^y(es)?$/i.test(answer.trim())) return shown.reviewDigest;
  throw new CommandError('NOT_REVIEWED', `${ref} was not approved`);
}

async function approve(
  client: Client,
  command: Command,
  argument: string,
  options: { digest?: string; comment?: string },
): Promise<void> {
  const target = targetOf(argument);
  const { id, ref, lifecycle } = await client.call('getRevision', { id: target.id });
  if (lifecycle === 'DeletionProposed' && options.digest === undefined) {
    const hint = `To approve its deletion: stemma revision approve-deletion ${ref}`;
    throw new CommandError('ILLEGAL_TRANSITION', `${ref} is published already`, { hint });
  }
  const digest =
    options.digest ??
    seenDigest(id) ??
    target.folder?.checkout.digest ??
    (await reviewNow(client, command, id, ref));
  const revision = await client.call('approveRevision', { id, digest, comment: options.comment });
  print(command, revision, () => outcomeLines('Approved', revision));
}

async function reject(
  client: Client,
  command: Command,
  argument: string,
  { comment }: { comment: string },
): Promise<void> {
  const revision = await client.call('rejectRevision', { id: targetOf(argument).id, comment });
  print(command, revision, () => [`Rejected. ${revision.ref} is ${revision.lifecycle} again.`]);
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
    .option(
      '-r, --reviewer <name>',
      'ask a user, or group:NAME (repeatable)',
      (name: string, earlier: string[] = []) => [...earlier, name],
    )
    .option('-m, --comment <text>', 'why; kept with its comments')
    .action(online(propose));
  program
    .command('approve')
    .description('Approve a proposal, provided that its content is still what you saw')
    .argument('[revision]', TARGET_HELP, '.')
    .option(
      '--digest <digest>',
      'the reviewed content (default: from your last diff, pull or push)',
    )
    .option('-m, --comment <text>', 'why; kept with its comments')
    .action(online(approve));
  program
    .command('reject')
    .description('Send a proposal back to its authors, or refuse a deletion')
    .argument('[revision]', TARGET_HELP, '.')
    .requiredOption('-m, --comment <text>', 'the reason')
    .action(online(reject));
}
