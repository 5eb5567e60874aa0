import path from 'node:path';
import type { Command } from 'commander';
import type { Client } from '#client/client.js';
import { describeFinding } from '#core/findings.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { CommandError, USAGE } from '../../failure.js';
import type { ChartOptions } from '../../helm.js';
import { indent, printData, printLines, wantsData } from '../../output.js';
import { addItem, labelOption, parsePackage } from '../arguments.js';
import type { ImportOptions, Outcome, OverlayTarget } from '../importing.js';
import { online } from '../session.js';
import { conflictLines } from '../views/changes.js';
import { findingLines, nextStep } from '../views/revision.js';
import { section } from '../views/values.js';

const MOST_DIFFERENCES = 20;

function checkLines({ differences, edited }: Outcome): string[] {
  if (!differences) return [];
  if (differences.length === 0) return ['It holds the same resources as kustomize builds.'];
  const shown = differences.slice(0, MOST_DIFFERENCES).map(describeFinding);
  const cause = edited ? ", given the blueprint's edits" : '';
  return [
    `Differences from what kustomize builds${cause}: ${differences.length}`,
    ...indent(shown),
  ];
}

function outcomeLines(outcome: Outcome): string[] {
  const { source, revision, changed, notes } = outcome;
  if (!changed)
    return [
      `${source}: ${revision.ref} stays as it is.`,
      ...indent([...checkLines(outcome), ...notes]),
    ];
  return [
    `${source}: imported as ${revision.ref} (${revision.lifecycle}).`,
    ...indent([
      ...checkLines(outcome),
      ...notes,
      ...findingLines(revision, 'warning'),
      ...section('Conflicts', conflictLines(revision.conflicts.filter((each) => !each.resolution))),
      ...(revision.lifecycle === 'Proposed' ? revision.blockers.map(({ message }) => message) : []),
      ...nextStep(revision),
    ]),
  ];
}

/** Tells of each package as it is done. One that fails its render or its check stops no other. */
async function report(
  command: Command,
  outcomes: AsyncIterable<Outcome> | Outcome[],
  waiting = 0,
): Promise<void> {
  const packages: Outcome[] = [];
  for await (const outcome of outcomes) {
    packages.push(outcome);
    if (!wantsData(command)) printLines(outcomeLines(outcome));
  }
  const result = { packages, waiting: waiting - (packages.length - 1) };
  const { hasFailed } = await import('../importing.js');
  const failed = packages.filter(hasFailed);
  if (failed.length > 0) {
    const message = `left unpublished, for a conflict, or a failed render or check: ${failed.map(({ revision }) => revision.ref).join(', ')}`;
    throw new CommandError('IMPORT_FAILED', message, {
      extra: result,
      hint: 'Settle, correct or discard each draft. One that only differs from kustomize can be published as it is.',
    });
  }
  if (wantsData(command)) printData(command, result);
  else if (result.waiting > 0)
    printLines(['The overlays need a published blueprint. Run this again once it is.']);
}

async function manifests(
  client: Client,
  command: Command,
  source: string,
  ref: string,
  options: ImportOptions,
): Promise<void> {
  const { importManifests } = await import('../importing.js');
  await report(command, [await importManifests(client, source, parsePackage(ref), options)]);
}

async function helm(
  client: Client,
  command: Command,
  chart: string,
  ref: string,
  options: ImportOptions & ChartOptions,
): Promise<void> {
  const { importChart } = await import('../importing.js');
  await report(command, [await importChart(client, chart, parsePackage(ref), options)]);
}

function targetsOf(overlays: readonly string[], into: string | undefined): OverlayTarget[] {
  const targets = overlays.map((overlay) => {
    const [, folder = overlay, ref] = /^(.+)=([^=]+)$/.exec(overlay) ?? [];
    if (ref === undefined && into === undefined)
      throw new CommandError(
        USAGE,
        `say where ${folder} goes: add --into, or write ${folder}=repo/package`,
      );
    return { folder, name: parsePackage(ref ?? `${into}/${path.basename(path.resolve(folder))}`) };
  });
  const refs = targets.map(({ name }) => packageRef(name));
  const twice = refs.find((ref, index) => refs.indexOf(ref) < index);
  if (twice)
    throw new CommandError(
      USAGE,
      `two overlays would become ${twice}: write folder=repo/package for each`,
    );
  return targets;
}

async function kustomize(
  client: Client,
  command: Command,
  folder: string,
  ref: string,
  overlays: string[],
  options: ImportOptions & { readonly into?: string },
): Promise<void> {
  const [base, targets] = [{ folder, name: parsePackage(ref) }, targetsOf(overlays, options.into)];
  const { importKustomize } = await import('../importing.js');
  await report(command, importKustomize(client, base, targets, options), targets.length);
}

export function addImportCommands(program: Command): void {
  const parent = program
    .command('import')
    .description('Make packages of plain manifests, a chart, or a kustomize base and its overlays');
  const verb = (name: string): Command =>
    parent
      .command(name)
      .addOption(labelOption())
      .option('--publish', 'also propose each draft, and approve it if you may');
  verb('manifests')
    .description('Make a blueprint of plain manifests, or its next revision')
    .argument('<source>', 'a folder, a file, or - for standard input')
    .argument('<package>', "the blueprint's repo/package")
    .action(online(manifests));
  verb('helm')
    .description('Make a blueprint of a chart, or its next revision')
    .argument('<chart>', 'a folder, an archive, or whatever `helm pull` takes')
    .argument('<package>', "the blueprint's repo/package")
    .option('--repo <url>', 'the chart repository')
    .option('--chart-version <range>', "the chart's version (default: the newest)")
    .option('-f, --values <file>', 'a file of values (repeatable)', addItem)
    .option('-n, --namespace <name>', "the release's namespace", 'default')
    .option('--release-name <name>', "the release's name (default: the package's last name)")
    .option('--kube-version <version>', 'the version of Kubernetes that the chart is told of')
    .option(
      '--api-version <group/version>',
      'an API that the chart is told of (repeatable)',
      addItem,
    )
    .action(online(helm));
  verb('kustomize')
    .description(
      'Make a blueprint of a base, or its next revision, and a copy of it for each overlay',
    )
    .argument('<base>', "the base's folder")
    .argument('<package>', "the blueprint's repo/package")
    .argument('[overlays...]', 'folders, each perhaps followed by =repo/package')
    .option('--into <repo[/folder]>', "where the overlays go, each under its folder's name")
    .option('--kustomize-flag <flag>', 'a flag for kustomize build (repeatable)', addItem)
    .action(online(kustomize));
}
