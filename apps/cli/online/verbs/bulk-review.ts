/** Reviewing a bulk update by group. A step covers only the members that `review` last showed. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Option, type Command } from 'commander';
import type { Client } from '#client/client.js';
import type { BulkGroup, GroupResult } from '#contract/bulk-groups.js';
import type { BulkTarget } from '#contract/bulk-updates.js';
import { CommandError, USAGE } from '../../failure.js';
import { print, wantsData } from '../../output.js';
import { REVEAL } from '../../reveal.js';
import { rememberSeen, seenDigest } from '../seen.js';
import { online } from '../session.js';
import { groupLines, groupResultLines, reasonLines, shortKey } from '../views/bulk.js';
import { overviewLines } from '../views/bulk-summary.js';
import { TAKE_A_SIDE } from '../views/revision.js';
import { section } from '../views/values.js';
import { resolutionsOf, withResolveOptions, type ResolveOptions } from './resolve.js';

const POLL_MS = 200;
/** Up to this many edits of one group are printed in full. */
const FEW_EDITS = 25;
const PAGE = { limit: 1000 };

interface Shown {
  readonly id: string;
  readonly key: string;
  readonly version: number;
}

async function groupsOf(
  client: Client,
  id: string,
  prefix = '',
  reveal?: boolean,
): Promise<BulkGroup[]> {
  const groups = await client.all('listBulkGroups', { id, reveal, brief: true, limit: 1000 });
  const found = groups.filter(({ key }) => key.startsWith(prefix));
  if (found.length > 0 || prefix === '') return found;
  const hint = `\`stemma bulk group list ${id}\` shows its groups.`;
  throw new CommandError('NOT_FOUND', `no group's key starts with ${prefix}`, { hint });
}

async function seenGroup(client: Client, id: string, prefix: string): Promise<[Shown, BulkGroup]> {
  const [group, other] = await groupsOf(client, id, prefix);
  if (!group || other) throw new CommandError(USAGE, `"${prefix}" does not name one group`);
  const version = seenDigest(`${id}.${group.key}`);
  if (version !== undefined) return [{ id, key: group.key, version: Number(version) }, group];
  const hint = `Read it with \`stemma bulk review ${id} ${shortKey(group.key)}\`.`;
  throw new CommandError('NOT_REVIEWED', `you have not seen the group ${prefix}`, { hint });
}

function nextStep(id: string, { key, counts, conflicts }: BulkGroup): string[] {
  const named = `${id} ${shortKey(key)}`;
  if (counts.proposed > 0) return ['', `Next: stemma bulk approve ${named}`];
  if (counts.draft === 0) return [];
  return conflicts.some(({ resolution }) => !resolution)
    ? ['', `Next: stemma bulk resolve ${named} ${TAKE_A_SIDE}`]
    : ['', `Next: stemma bulk propose ${named}`];
}

/** The summary is read after the groups, so it covers every member that their versions do. */
async function summarized(
  client: Client,
  id: string,
  groups: readonly BulkGroup[],
  reveal?: boolean,
): Promise<string[]> {
  const asked = { id, reveal, ...PAGE };
  const first = await client.call('summarizeBulkUpdate', asked);
  const all = first.next ? await client.all('summarizeBulkUpdate', asked) : first.items;
  const lines = [`What changes in ${first.packages}:`, ...overviewLines(all, first.packages)];
  for (const group of groups) {
    const apart = await client.all('summarizeBulkUpdate', { ...asked, group: group.key });
    const told = overviewLines(apart, group.size).filter(Boolean);
    const change = section('How it departs from the largest group', told);
    lines.push('', ...groupLines(group, change), ...nextStep(id, group));
  }
  const isOpen = all.some(({ conflict, drafts }) => conflict && !conflict.resolution && drafts > 0);
  const settle = `To settle a conflict in all groups: stemma bulk resolve ${id} --conflict ID ${TAKE_A_SIDE}`;
  const rest = `Every line: stemma bulk summary ${id}. Every edit: add --full.`;
  return [...lines, '', rest, ...(isOpen ? [settle] : [])];
}

async function review(
  client: Client,
  command: Command,
  id: string,
  prefix: string | undefined,
  { reveal, full }: { reveal?: boolean; full?: boolean },
): Promise<void> {
  const listed = await groupsOf(client, id, prefix, reveal);
  const isShort = listed.length <= 1 && listed.every(({ edits }) => edits <= FEW_EDITS);
  const isWhole = full || isShort || wantsData(command);
  const groups: BulkGroup[] = [];
  for (const group of listed)
    groups.push(
      isWhole ? await client.call('getBulkGroup', { id, key: group.key, reveal }) : group,
    );
  const lines = isWhole
    ? groups.flatMap((group) => ['', ...groupLines(group), ...nextStep(id, group)]).slice(1)
    : await summarized(client, id, groups, reveal);
  print(command, { items: groups }, () => (groups.length > 0 ? lines : ['No changes.']));
  for (const { key, version } of groups) rememberSeen(`${id}.${key}`, String(version));
  if (!prefix && groups.length > 0)
    rememberSeen(id, String(Math.max(...groups.map(({ version }) => version))));
}

async function resolveInGroup(
  client: Client,
  id: string,
  prefix: string,
  options: ResolveOptions,
): Promise<[GroupResult, string[]]> {
  const [shown, group] = await seenGroup(client, id, prefix);
  const resolutions = await resolutionsOf(group.conflicts, options);
  return [await client.call('resolveBulkGroup', { ...shown, resolutions }), [group.key]];
}

async function resolveInAll(
  client: Client,
  id: string,
  options: ResolveOptions,
): Promise<[GroupResult, string[]]> {
  const groups = await groupsOf(client, id);
  const version = seenDigest(id);
  if (version === undefined) {
    const hint = `Read it with \`stemma bulk review ${id}\`.`;
    throw new CommandError('NOT_REVIEWED', 'you have not seen this update', { hint });
  }
  const open = groups.flatMap(({ key, conflicts }) =>
    conflicts.flatMap((conflict) => (conflict.resolution ? [] : { key, id: conflict.id })),
  );
  const resolutions = await resolutionsOf(
    [...new Map(open.map((it) => [it.id, it])).values()],
    options,
  );
  const shown = { id, version: Number(version), resolutions };
  const due = open.filter((each) => resolutions.some((it) => it.id === each.id));
  return [
    await client.call('resolveBulkConflicts', shown),
    [...new Set(due.map(({ key }) => key))],
  ];
}

async function resolve(
  client: Client,
  command: Command,
  id: string,
  prefix: string | undefined,
  options: ResolveOptions,
): Promise<void> {
  const [result, keys] = await (prefix === undefined
    ? resolveInAll(client, id, options)
    : resolveInGroup(client, id, prefix, options));
  const left: BulkTarget[] = [];
  for (const group of keys) {
    const pending = { id, group, outcome: 'pending', limit: 1 } as const;
    while ((await client.call('listBulkTargets', pending)).items.length > 0) await sleep(POLL_MS);
    left.push(
      ...(await client.all('listBulkTargets', { id, group })).filter(({ reason }) => reason),
    );
  }
  const update = await client.call('getBulkUpdate', { id });
  print(command, { ...result, update, unresolved: left }, () => [
    ...groupResultLines(result),
    ...section('Not resolved', reasonLines(left)),
    `Next: stemma bulk review ${id}`,
  ]);
  if (result.refused + left.length > 0) process.exitCode = 1;
}

const STEPS = [
  ['propose', 'proposeBulkGroup', "Propose a group's drafts"],
  ['approve', 'approveBulkGroup', 'Approve the members of a group that `review` showed you'],
  ['reject', 'rejectBulkGroup', "Send a group's proposals back, with a reason"],
] as const;

export function addGroupCommands(bulk: Command): void {
  const onGroup = (name: string, description: string, group = '<group>'): Command =>
    bulk
      .command(name)
      .description(description)
      .argument('<id>', "the bulk update's id")
      .argument(group, "the start of a group's key");
  onGroup('review', 'Show each distinct change once, and remember what was shown', '[group]')
    .option(...REVEAL)
    .option('--full', "print each group's whole change, in place of a summary")
    .action(online(review));
  for (const [name, operation, description] of STEPS) {
    const comment = new Option('-m, --comment <text>', "why; kept with each member's comments");
    onGroup(name, description)
      .addOption(comment.makeOptionMandatory(name === 'reject'))
      .action(
        online(
          async (client, command, id: string, prefix: string, options: { comment?: string }) => {
            const [shown] = await seenGroup(client, id, prefix);
            const result = await client.call(operation, { ...shown, comment: options.comment });
            print(command, result, () => groupResultLines(result));
            if (result.refused > 0) process.exitCode = 1;
          },
        ),
      );
  }
  withResolveOptions(
    onGroup(
      'resolve',
      'Resolve conflicts in a group, or in all, and wait for the result',
      '[group]',
    ),
  ).action(online(resolve));
}
