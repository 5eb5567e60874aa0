import type { Command } from 'commander';
import type { Client } from '#client/client.js';
import { operations, type Input } from '#contract/operations.js';
import { fieldsOf } from '#contract/reflection/field.js';
import { print, printRemark } from '../../output.js';
import { commandAt } from '../arguments.js';
import { flagsFor, readDocument, readFlags } from '../generated/flags.js';
import { online } from '../session.js';
import type { Members } from '../versioned-kinds.js';
import { callWithVersion, rememberShown } from '../versions.js';
import { updateLines } from '../views/bulk.js';
import { hotfixLines, stageDifferenceLines, trackLines } from '../views/tracks.js';
import { section } from '../views/values.js';
import { conclude } from './bulk.js';

const ROWS_SHOWN = 20;

/** Each call compares for a short time, and the server keeps what it found. */
async function compared<Page extends { pending: number }>(ask: () => Promise<Page>): Promise<Page> {
  let page = await ask();
  let least = Infinity;
  // A server with several processes may start anew a few times, but not for ever.
  for (let stalls = 0; page.pending > 0 && stalls < 20; page = await ask()) {
    stalls = page.pending < least ? 0 : stalls + 1;
    least = Math.min(least, page.pending);
  }
  return page;
}

async function show(client: Client, command: Command, name: string): Promise<void> {
  const track = await client.call('getTrack', { name });
  rememberShown(client, 'getTrack', track);
  const input = { name, limit: ROWS_SHOWN };
  const hotfixes = await compared(() => client.call('listTrackHotfixes', input));
  const differences = await compared(() => client.call('listTrackDifferences', input));
  const rest = (total: number, list: string): string[] =>
    total > ROWS_SHOWN ? [`${total - ROWS_SHOWN} more: stemma track ${list} ${name}`] : [];
  print(command, { ...track, hotfixes, differences }, () => [
    ...trackLines(track),
    ...section('Hotfixes that the source lacks', [
      ...hotfixLines(hotfixes),
      ...rest(hotfixes.total, 'hotfixes'),
    ]),
    ...section('How the stages differ from the source', [
      ...stageDifferenceLines(differences),
      ...rest(differences.total, 'differences'),
    ]),
  ]);
}

function addApply(program: Command): void {
  const command = commandAt(program, ['track', 'apply'])
    .description('Create or replace the track that a file describes')
    .requiredOption('-f, --file <path>', 'its name, source and stages, as YAML')
    .option('--force', 'replace the track even if it has changes that you have not seen');
  command.action(
    online(async (client) => {
      const { file, force } = command.opts<{ file: string; force?: true }>();
      const written = (await readDocument(`@${file}`, 'file')) ?? {};
      const track = await callWithVersion(client, 'saveTrack', written as Members, force);
      print(command, track, () => trackLines(track));
    }),
  );
}

function addPromote(program: Command): void {
  const command = commandAt(program, ['track', 'promote'])
    .description('Carry the newest version that passed the stage before into a stage')
    .argument('<name>', "the track's name")
    .argument('<stage>', "the stage's name")
    .option('--no-wait', 'return as soon as it has started');
  const fields = fieldsOf(operations.promoteStage.input, 'input');
  for (const name of ['name', 'stage']) fields.delete(name);
  const flags = flagsFor(fields);
  for (const option of flags.flatMap(({ options }) => options)) command.addOption(option);
  command.action(
    online(async (client, _, name: string, stage: string) => {
      const input = { ...(await readFlags(flags, command.opts())), name, stage };
      const promotion = await client.call('promoteStage', input as Input<'promoteStage'>);
      const { revision, update, started } = promotion;
      if (!update) return print(command, promotion, () => [`${stage} holds ${revision} already.`]);
      if (!started) printRemark(`The promotion of ${revision} is under way already.`);
      if (command.opts<{ wait: boolean }>().wait) return conclude(client, command, update);
      print(command, update, () => updateLines(update));
    }),
  );
}

export function addTrackCommands(program: Command): void {
  addApply(program);
  commandAt(program, ['track', 'get'])
    .description("Show each stage's version, what waits, the hotfixes and how the stages differ")
    .argument('<name>', "the track's name")
    .action(online(show));
  addPromote(program);
}
