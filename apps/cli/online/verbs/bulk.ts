/** Starting a bulk update, and following it. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import type { Client } from '#client/client.js';
import { BulkUpdate, type BulkRequest, type BulkTarget } from '#contract/bulk-updates.js';
import { OnConflict } from '#contract/conflicts.js';
import { updateAddress } from '#contract/web.js';
import { IMAGE_KEPT } from '#core/fleet/image-pins.js';
import { parseImage } from '#core/package/image.js';
import { CommandError, USAGE } from '../../failure.js';
import { print, printRemark, wantsData } from '../../output.js';
import { addItem, addPair, workspaceOption, type Pairs } from '../arguments.js';
import { readDocument } from '../generated/flags.js';
import { online } from '../session.js';
import { pageAddress } from '../site.js';
import { reasonLines, updateLines } from '../views/bulk.js';
import { section } from '../views/values.js';
import { followed } from './bulk-progress.js';
import { addGroupCommands } from './bulk-review.js';

type Wave = NonNullable<BulkRequest['waves']>[number];

interface Options
  extends
    Omit<BulkRequest['select'], 'names' | 'labelSelector'>,
    Pick<BulkRequest, 'workspace' | 'title' | 'expect' | 'maxFailures'> {
  readonly file?: string;
  readonly preview?: string;
  readonly selector?: string;
  readonly name?: string[];
  readonly rebase?: string | true;
  readonly carry?: string;
  readonly from?: string;
  readonly cascade?: true;
  readonly onConflict?: (typeof OnConflict.options)[number];
  readonly function?: string;
  readonly config?: Pairs;
  readonly set?: string;
  readonly value?: string;
  readonly on?: string;
  readonly image?: string;
  readonly functionImage?: string;
  readonly until?: BulkRequest['until'];
  readonly wave?: Wave[];
  readonly gate?: string[];
  readonly soak?: string;
  readonly wait: boolean;
}

const FAILURES_SHOWN = 10;

function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Write a whole number.');
}

function addWave(text: string, earlier: Wave[] = []): Wave[] {
  if (/^\d+$/.test(text)) return [...earlier, { count: Number(text) }];
  const percent = /^([\d.]+)%$/.exec(text)?.[1];
  return [...earlier, percent ? { percent: Number(percent) } : { labelSelector: text }];
}

function checkCompanions(options: Options): void {
  const needs = [
    ['--cascade goes with --rebase', options.cascade, options.rebase],
    [
      '--on-conflict goes with --rebase or --carry',
      options.onConflict,
      options.rebase ?? options.carry,
    ],
    ['--from goes with --carry', options.from, options.carry],
    ['--config goes with --function', options.config, options.function],
    ['--value and --on go with --set', options.value ?? options.on, options.set],
    ['--set needs --value and --on', options.set, options.on && options.value],
    ['--gate goes with --wave', options.gate, options.wave],
    ['--soak goes with --wave', options.soak, options.wave],
  ] as const;
  const broken = needs.find(([, given, needed]) => given !== undefined && needed === undefined);
  if (broken) throw new CommandError(USAGE, broken[0]);
}

async function operationOf(options: Options): Promise<BulkRequest['operation']> {
  const { rebase, carry, from, cascade, onConflict, set: path, functionImage: to } = options;
  const [kind, name] = options.on?.split('/') ?? [];
  const value =
    options.value === undefined ? undefined : await readDocument(options.value, 'value');
  return {
    rebase: rebase ? { to: rebase === true ? undefined : rebase, cascade, onConflict } : undefined,
    carry: carry ? { from, to: carry, onConflict } : undefined,
    function: options.function ? { image: options.function, configMap: options.config } : undefined,
    set: path ? { select: { kind, name }, path, value } : undefined,
    image: options.image ? parseImage(options.image) : undefined,
    functionImage: to ? { to } : undefined,
  };
}

function stated<T extends object>(fields: T): Partial<T> {
  return Object.fromEntries(
    Object.entries(fields).filter(([, it]) => it !== undefined),
  ) as Partial<T>;
}

/** Flags go before what the file says. The server checks the result. */
async function requestOf(options: Options): Promise<BulkRequest> {
  checkCompanions(options);
  const { file, repository, upstream, where, until, workspace, title, expect, maxFailures } =
    options;
  const written = (
    file ? await readDocument(`@${file}`, 'file') : {}
  ) as Partial<BulkRequest> | null;
  const select = {
    repository,
    labelSelector: options.selector,
    upstream,
    names: options.name,
    where,
  };
  const gates = options.gate ?? [];
  const gate =
    (options.gate ?? options.soak) === undefined
      ? undefined
      : {
          manual: gates.includes('manual'),
          checks: gates.filter((name) => name !== 'manual'),
          healthyFor: options.soak,
        };
  const waves = options.wave?.map((wave) => ({ ...wave, gate }));
  return {
    until: 'Proposed',
    ...written,
    ...stated({ until, workspace, title, expect, maxFailures, waves }),
    select: { ...written?.select, ...stated(select) },
    operation: { ...written?.operation, ...stated(await operationOf(options)) },
  };
}

/** These packages changed, but a refusal keeps their revisions from going as far as `until`. */
async function stoppedShort(client: Client, { id, until }: BulkUpdate): Promise<BulkTarget[]> {
  if (until !== 'Proposed' && until !== 'Published') return [];
  const changed = await client.all('listBulkTargets', { id, outcome: 'changed', limit: 1000 });
  return changed.filter(
    ({ reason, lifecycle }) =>
      reason && lifecycle !== until && (lifecycle === 'Draft' || lifecycle === 'Proposed'),
  );
}

/** These packages have a use of the image that stays behind. */
async function keptImages(client: Client, { id, operation }: BulkUpdate): Promise<BulkTarget[]> {
  if (!(operation as BulkRequest['operation']).image) return [];
  const targets = await client.all('listBulkTargets', { id, limit: 1000 });
  return targets.filter(({ reason }) => reason?.results.some(({ code }) => code === IMAGE_KEPT));
}

/** Fails unless it has ended well, or waits only for people. */
export async function conclude(
  client: Client,
  command: Command,
  started: BulkUpdate,
): Promise<void> {
  const update = await followed(client, started);
  const { id, state, counts } = update;
  const failed =
    counts.failed > 0 && !wantsData(command)
      ? await client.call('listBulkTargets', { id, outcome: 'failed', limit: FAILURES_SHOWN })
      : undefined;
  const short = wantsData(command) ? [] : await stoppedShort(client, update);
  const kept = wantsData(command) ? [] : await keptImages(client, update);
  const reviewUrl = await pageAddress(client.url, updateAddress(id));
  print(command, { ...update, reviewUrl }, () => [
    ...updateLines(update),
    ...section('The first that failed', reasonLines(failed?.items ?? [])),
    ...section(
      `Not ${update.until.toLowerCase()} (${short.length})`,
      reasonLines(short.slice(0, FAILURES_SHOWN)),
    ),
    ...section(`Left behind (${kept.length})`, reasonLines(kept.slice(0, FAILURES_SHOWN))),
    ...(counts.changed + counts.conflicted > 0
      ? ['', `Review: ${reviewUrl}`, `Next: stemma bulk review ${id}`]
      : []),
    ...(update.actions.includes('start')
      ? [`Carry it out: stemma bulk start --preview ${id}`]
      : []),
  ]);
  const hasStopped = state === 'Paused' || state === 'Cancelled';
  if (hasStopped || counts.failed > 0 || (counts.total === 0 && !update.undoes))
    process.exitCode = 1;
}

/** A preview has settled everything but how far to go. */
function startPreviewed(
  client: Client,
  { preview: id = '', until, wait, ...others }: Options,
): Promise<BulkUpdate> {
  if (until === 'Preview' || Object.keys(others).length > 0)
    throw new CommandError(USAGE, '--preview takes only --no-wait, and --until with a later step');
  return client.call('startPreviewedUpdate', { id, until });
}

async function start(client: Client, command: Command, options: Options): Promise<void> {
  const update =
    options.preview !== undefined
      ? await startPreviewed(client, options)
      : await client.call('startBulkUpdate', await requestOf(options));
  if (!options.wait) return print(command, update, () => updateLines(update));
  // So that whoever interrupts the wait can find the update again.
  if (process.stderr.isTTY) printRemark(`Started ${update.id}.`);
  await conclude(client, command, update);
}

export function addBulkCommands(program: Command): void {
  const bulk = program
    .command('bulk')
    .description('Update many packages, and review them by group');
  bulk
    .command('start')
    .description('Start a bulk update, and show its progress')
    .option('-f, --file <path>', "the API's request, as YAML or JSON; flags go before it")
    .option('--preview <id>', 'carry out this preview, exactly as it was shown')
    .option('--repository <name>', 'select the packages in this repository')
    .option('-l, --selector <labels>', 'select by labels: tier=edge,region in (eu,us)')
    .option('--upstream <package>', 'select the copies of this package or revision')
    .option('--name <package>', 'select by name (repeatable)', addItem)
    .option('--where <cel>', "select by a test on a package's `resources`")
    .option('--rebase [revision]', "rebase onto it (default: each upstream's latest)")
    .option('--cascade', 'go on down the lineage as each level is published')
    .option('--carry <revision>', "carry the change of another package's revision")
    .option('--from <revision>', 'where that change starts (default: the revision before it)')
    .addOption(
      new Option('--on-conflict <side>', OnConflict.description).choices(OnConflict.options),
    )
    .option('--function <image>', 'run this function once')
    .option('--config <key=value>', "the function's config (repeatable)", addPair)
    .option('--set <path>', 'set this field')
    .option('--value <yaml>', "the field's new value")
    .option('--on <kind[/name]>', 'the resources to set it on')
    .option('--image <name:tag>', 'move each use of an image to this tag, or to name[:tag]@digest')
    .option('--function-image <image>', "move pipelines to this version of a function's image")
    .addOption(
      new Option('--until <step>', 'how far to go (default: Proposed)').choices(
        BulkUpdate.shape.until.options,
      ),
    )
    .option('--expect <cel>', "a test that each result's `resources` must pass")
    .option('--wave <rule>', 'a count, a percentage or a label selector (repeatable)', addWave)
    .option(
      '--gate <name>',
      'after each wave: `manual`, or a check to wait for (repeatable)',
      addItem,
    )
    .option('--soak <time>', 'after each wave: how long its rollouts must be healthy, such as 10m')
    .option('--max-failures <number>', 'pause when more have failed or conflicted', wholeNumber)
    .option('-t, --title <text>', 'what reviewers see first')
    .addOption(workspaceOption())
    .option('--no-wait', 'return as soon as it has started')
    .action(online(start));
  bulk
    .command('wait')
    .description('Follow a bulk update until it ends, or needs someone')
    .argument('<id>', "the bulk update's id")
    .action(
      online(async (client, command, id: string) =>
        conclude(client, command, await client.call('getBulkUpdate', { id })),
      ),
    );
  addGroupCommands(bulk);
}
