import fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { Client } from '#client/client.js';
import { operations, type Input } from '#contract/operations.js';
import { fieldsOf } from '#contract/reflection/field.js';
import type { Revision } from '#contract/revisions.js';
import type { Source } from '#contract/sources.js';
import { NO_VERSION } from '#contract/versions.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { CommandError, USAGE } from '../../failure.js';
import { print, printRemark } from '../../output.js';
import { ignoring } from '../advice.js';
import { commandAt, parsePackage, type PackageName } from '../arguments.js';
import { flagsFor, readFlags, type Flag } from '../generated/flags.js';
import { publishDraft } from '../publishing.js';
import { online } from '../session.js';
import { rememberShown } from '../versions.js';
import { sourceLines } from '../views/sources.js';
import { isRecord } from '../views/values.js';

const POLL_MS = 200;

async function checked(client: Client, started: Source): Promise<Source> {
  let source = started;
  while (source.state === 'Checking') {
    await sleep(POLL_MS);
    source = await client.call('getSource', { repository: source.repository, name: source.name });
  }
  rememberShown(client, 'getSource', source);
  if (source.error) process.exitCode = 1;
  return source;
}

async function ensureRepository(client: Client, name: string): Promise<void> {
  if (await client.call('getRepository', { name }).catch(ignoring('NOT_FOUND'))) return;
  await client.call('createRepository', { name });
  printRemark(`Created the repository ${name}.`);
}

/** A source that has never taken a version is replaced, so that a mistyped command can be corrected. */
async function add(client: Client, input: Input<'saveSource'>): Promise<Source> {
  const { repository, name } = input;
  await ensureRepository(client, repository);
  const earlier = await client.call('getSource', { repository, name }).catch(ignoring('NOT_FOUND'));
  if (earlier?.current) {
    const hint = `Change it with: stemma source set ${repository} ${name}`;
    throw new CommandError('ALREADY_EXISTS', `the source ${earlier.ref} exists already`, { hint });
  }
  const version = earlier?.version ?? NO_VERSION;
  return checked(client, await client.call('saveSource', { then: {}, ...input, version }));
}

async function startBlueprint(
  client: Client,
  upstream: string,
  name: PackageName,
): Promise<Revision> {
  await ensureRepository(client, name.repository);
  const draft = await client.call('createRevision', { ...name, clone: { upstream } });
  return publishDraft(client, draft, `Start from ${upstream}`);
}

function addSpecFlags(command: Command): Flag[] {
  const fields = fieldsOf(operations.saveSource.input, 'input');
  for (const name of ['repository', 'name', 'version']) fields.delete(name);
  const flags = flagsFor(fields);
  for (const option of flags.flatMap(({ options }) => options)) command.addOption(option);
  return flags;
}

/** An empty flag removes its setting. */
function isBlank(given: unknown): boolean {
  return given === '' || (Array.isArray(given) && given.length === 1 && given[0] === '');
}

/** Values and the credential are not in what was read, so they go as they are given. */
function amended(stored: unknown, given: unknown): unknown {
  if (isBlank(given)) return undefined;
  if (!isRecord(stored) || !isRecord(given)) return given;
  const changes = Object.entries(given).map(([key, value]) => [key, amended(stored[key], value)]);
  return { ...stored, ...Object.fromEntries(changes) };
}

function addSet(program: Command): void {
  const command = commandAt(program, ['source', 'set'])
    .description('Change the settings of a source that you name, and wait for its check')
    .argument('<repository>', 'the repository')
    .argument('<name>', "the source's name");
  const flags = addSpecFlags(command);
  command.action(
    online(async (client, _, repository: string, name: string) => {
      const { spec, version } = await client.call('getSource', { repository, name });
      const given = { ...(await readFlags(flags, command.opts())), repository, name, version };
      const saved = await client.call('saveSource', amended(spec, given) as Input<'saveSource'>);
      const source = await checked(client, saved);
      print(command, source, () => sourceLines(source));
    }),
  );
}

function addAdd(program: Command): void {
  const command = commandAt(program, ['source', 'add'])
    .description(
      'Start to follow a chart, git releases or an image, and wait for its first version',
    )
    .argument('<repository>', 'the repository, which is created if it is missing')
    .argument('<name>', "the source's name, and that of its package")
    .option('--blueprint <repo/package>', 'also clone the package to there, and publish the clone');
  const flags = addSpecFlags(command);
  command.action(
    online(async (client, _, repository: string, name: string) => {
      const input = { ...(await readFlags(flags, command.opts())), repository, name };
      const { blueprint: ref } = command.opts<{ blueprint?: string }>();
      const wanted = ref === undefined ? undefined : parsePackage(ref);
      if (wanted && 'image' in input)
        throw new CommandError(USAGE, 'an image has no package to make a --blueprint of');
      const source = await add(client, input);
      const { revision } = source;
      const blueprint =
        wanted && revision ? await startBlueprint(client, revision.ref, wanted) : undefined;
      const upstream = blueprint ? packageRef(blueprint) : source.ref;
      print(command, { ...source, blueprint }, () => [
        ...sourceLines(source),
        ...(blueprint ? ['', `Its blueprint is ${blueprint.ref} (${blueprint.lifecycle}).`] : []),
        ...(wanted && !blueprint
          ? [
              '',
              `${ref} was not made. Once the source has a version: stemma clone ${source.ref} ${ref}`,
            ]
          : []),
        ...(revision ? ['', `Next: stemma clone ${upstream} <repo/package> <folder>`] : []),
      ]);
    }),
  );
}

async function check(
  client: Client,
  command: Command,
  repository: string,
  name: string,
): Promise<void> {
  const { renew } = command.opts<{ renew?: true }>();
  const source = await checked(
    client,
    await client.call('checkSource', { repository, name, renew }),
  );
  print(command, source, () => sourceLines(source));
}

async function importFlux(
  client: Client,
  command: Command,
  file: string,
  repository: string,
): Promise<void> {
  const { fluxSources } = await import('#core/imports/flux.js');
  const found =
    file === '-'
      ? fluxSources('standard input', await buffer(process.stdin))
      : fluxSources(file, fs.readFileSync(file));
  const sources: Source[] = [];
  for (const { notes, ...input } of found) {
    for (const note of notes) printRemark(`${input.name}: ${note}`);
    const named = { repository, name: input.name };
    const earlier = await client.call('getSource', named).catch(ignoring('NOT_FOUND'));
    if (earlier?.current) printRemark(`${earlier.ref} exists already, and stays as it is.`);
    sources.push(earlier?.current ? earlier : await add(client, { ...input, repository }));
  }
  print(command, { sources }, () => sources.flatMap((each) => ['', ...sourceLines(each)]).slice(1));
}

export function addSourceCommands(program: Command): void {
  addAdd(program);
  addSet(program);
  commandAt(program, ['source', 'check'])
    .description('Look for a new version now, and exit 1 if that fails')
    .argument('<repository>', 'the repository')
    .argument('<name>', "the source's name")
    .option('--renew', 'have the chart make up its passwords and certificates anew')
    .action(online(check));
  commandAt(program, ['source', 'import'])
    .description("Make a source of each of Flux's HelmReleases in a file")
    .argument('<file>', 'the HelmReleases with their repositories, or - for standard input')
    .argument('<repository>', 'the repository, which is created if it is missing')
    .action(online(importFlux));
}
