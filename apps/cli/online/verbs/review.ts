import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import type { Client } from '#client/client.js';
import { isImportant } from '#contract/phrases.js';
import { revisionAddress } from '#contract/web.js';
import { DRY_RUN_CHECK } from '#core/lifecycle/approval.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { CommandError } from '../../failure.js';
import { print, printLines, printRemark, wantsData } from '../../output.js';
import { REVEAL } from '../../reveal.js';
import { advising } from '../advice.js';
import { addItem } from '../arguments.js';
import {
  baseOf,
  editedPaths,
  filesIn,
  requirePushed,
  TARGET_HELP,
  targetOf,
  type Target,
} from '../checkout.js';
import { decodeFiles } from '../files.js';
import { rememberSeen, seenDigest } from '../seen.js';
import { online } from '../session.js';
import { pageAddress } from '../site.js';
import { diffHeading, diffLines, fileLines, type Diff } from '../views/changes.js';
import { deletionLines } from '../views/clusters.js';
import { proposedRetirementLines } from '../views/moves.js';
import { labelLines, outcomeLines } from '../views/reviews.js';
import { nextStep } from '../views/revision.js';
import { briefSummary, SCREEN_LINES } from '../views/summary.js';
import { commandOn } from '../views/values.js';

/** A folder with no edits has no diff. */
async function unpushedDiff(
  client: Client,
  { id, folder }: Target,
  reveal?: boolean,
): Promise<Diff['files'] | undefined> {
  if (!folder) return undefined;
  const after = filesIn(folder.path);
  if (editedPaths(after, folder.checkout).length === 0) return undefined;
  const before =
    baseOf(folder.checkout) ?? decodeFiles((await client.call('getFiles', { id })).files);
  const { diffTrees } = await import('#core/revision/diff.js');
  return diffTrees({ before, after, definitions: [], reveal }) as Diff['files'];
}

interface DiffOptions {
  readonly against?: string;
  readonly fields?: boolean;
  readonly full?: boolean;
  readonly pushed?: boolean;
  readonly reveal?: boolean;
}

/** Only a retirement, and an unpublished revision that has had a dry run, get lines. */
async function pruningLines(client: Client, id: string): Promise<string[]> {
  const { ref, publishedAt, checks, deletion } = await client.call('getRevision', { id });
  if (deletion?.retirement) return proposedRetirementLines(ref, deletion.retirement);
  if (publishedAt || !checks.some(({ name }) => name === DRY_RUN_CHECK)) return [];
  return deletionLines(ref, await client.call('getDryRunCheck', { id }));
}

/** A diff up to this long still follows its important changes whole. */
const MOST_DIFF_LINES = 200;

async function reviewLines(
  client: Client,
  shown: Diff,
  id: string,
  { against, fields, full, reveal }: DiffOptions,
): Promise<string[]> {
  const [whole, heading] = [diffLines(shown, fields), diffHeading(shown)];
  if (full || whole.length <= SCREEN_LINES) return whole;
  const input = { id, against, reveal, limit: 1000 };
  const { items, next, digest } = await client.call('summarizeChanges', input);
  // An approval will name the diff's digest, so a summary of a later write must not stand for it.
  if (digest !== shown.digest) return whole;
  const summary = next
    ? [...items, ...(await client.all('summarizeChanges', { ...input, cursor: next }))]
    : items;
  if (whole.length <= MOST_DIFF_LINES) {
    const important = summary.filter(({ topic }) => isImportant(topic));
    return [...heading, ...briefSummary(important), ...whole.slice(heading.length)];
  }
  const rest = `This is a summary. \`stemma diff\` with --full prints all ${whole.length} lines, with comments and long values.`;
  return [...heading, ...briefSummary(summary), '', rest];
}

async function diff(
  client: Client,
  command: Command,
  argument: string,
  options: DiffOptions,
): Promise<void> {
  const { against, fields, pushed, reveal } = options;
  const target = targetOf(argument);
  const unpushed = await unpushedDiff(client, target, reveal);
  if (unpushed && !pushed && against === undefined && !wantsData(command)) {
    const ending = `These edits are not pushed. Next: ${commandOn('check', argument)}, or ${commandOn('push', argument)}`;
    return printLines([...fileLines(unpushed, fields), '', ending]);
  }
  const result = await client.call('diffRevision', { id: target.id, against, reveal });
  const pruning = wantsData(command) ? [] : await pruningLines(client, result.to.id);
  const lines = wantsData(command) ? [] : await reviewLines(client, result, target.id, options);
  print(command, { ...result, unpushed }, () => [...lines, ...labelLines(result), ...pruning]);
  rememberSeen(result.to.id, result.reviewDigest);
  if (unpushed && !wantsData(command))
    printRemark(`Not pushed, so not shown: ${unpushed.map(({ file }) => file).join(', ')}`);
}

async function propose(
  client: Client,
  command: Command,
  argument: string,
  options: { title?: string; comment?: string; reviewer?: string[] },
): Promise<void> {
  const { title, comment, reviewer: reviewers } = options;
  const target = targetOf(argument);
  requirePushed(target);
  // So that a script goes on after a push that changed nothing.
  const held = target.folder && (await client.call('getRevision', { id: target.id }));
  if (held?.lifecycle === 'Published')
    return print(command, held, () => [`Nothing to propose: ${held.ref} is published.`]);
  const digest = target.folder?.checkout.digest;
  const behind = `Someone wrote to the draft after you. Take that in with \`${commandOn('pull', argument)}\`, then propose again.`;
  const revision = await client
    .call('proposeRevision', {
      id: target.id,
      digest,
      title,
      comment,
      reviewers,
    })
    .catch(advising('STALE_DIGEST', behind));
  const reviewUrl = await pageAddress(client.url, revisionAddress(revision.id));
  print(command, { ...revision, reviewUrl }, () => [
    ...outcomeLines('Proposed', revision),
    `Review: ${reviewUrl}`,
    ...nextStep(revision),
  ]);
}

/** A reviewer who has not seen the revision is shown it and asked, at a terminal. */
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
  const lines = await reviewLines(client, shown, id, {});
  printLines([...lines, ...labelLines(shown), ...(await pruningLines(client, id))]);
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
  const { id, ref, lifecycle, deletion } = await client.call('getRevision', { id: target.id });
  const isRetirement = Boolean(deletion?.retirement);
  if (lifecycle === 'DeletionProposed' && !isRetirement && options.digest === undefined) {
    const hint = `To approve its deletion: stemma revision approve-deletion ${ref}`;
    throw new CommandError('ILLEGAL_TRANSITION', `${ref} is published already`, { hint });
  }
  const seen = seenDigest(id) ?? target.folder?.checkout.digest;
  // Whoever read the revision before its retirement was proposed has not seen that.
  const digest =
    options.digest ??
    (isRetirement && !seen?.startsWith('deletion:') ? undefined : seen) ??
    (await reviewNow(client, command, id, ref));
  const changed = `The content changed since you saw it. Read it again with \`stemma diff ${ref}\`.`;
  const revision = await client
    .call('approveRevision', { id, digest, comment: options.comment })
    .catch(advising('STALE_DIGEST', changed));
  print(command, revision, () =>
    isRetirement && revision.lifecycle === 'Deleted'
      ? [`Approved and retired ${packageRef(revision)}.`]
      : outcomeLines('Approved', revision),
  );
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
    .description(
      "Show a folder's edits; if it has none, what its revision changes, as `approve` will take it",
    )
    .argument('[revision]', TARGET_HELP, '.')
    .option('--against <revision>', 'compare with this one (default: its parent)')
    .option('--pushed', "the revision's changes, though the folder has edits")
    .option('--fields', 'by resource and field, not as text')
    .option('--full', 'print a long diff whole, with no summary')
    .option(...REVEAL)
    .action(online(diff));
  program
    .command('propose')
    .description('Propose a draft for publishing')
    .argument('[revision]', TARGET_HELP, '.')
    .option('-t, --title <text>', 'what reviewers see first')
    .option('-r, --reviewer <name>', 'ask a user, or group:NAME (repeatable)', addItem)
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
