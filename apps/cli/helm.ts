/** Fetches a chart with the user's own helm and its sign-ins, and renders it as the server would. */
import fs from 'node:fs';
import path from 'node:path';
import { templatesIn, type Renders } from '#core/imports/release.js';
import type { FileTree } from '#core/package/files.js';
import { CommandError } from './failure.js';
import { readText } from './folder.js';

export interface ChartOptions {
  readonly repo?: string;
  readonly chartVersion?: string;
  readonly values?: readonly string[];
  readonly namespace: string;
  readonly releaseName?: string;
  readonly kubeVersion?: string;
  readonly apiVersion?: readonly string[];
}

const PULL_LIMITS = { seconds: 300, outputMebibytes: 16 };

async function pull(chart: string, { repo, chartVersion }: ChartOptions): Promise<Uint8Array> {
  const { inNewFolder } = await import('#platform/programs.js');
  const { runProcess } = await import('#platform/functions/process.js');
  return inNewFolder(async (folder) => {
    const flags = [repo && `--repo=${repo}`, chartVersion && `--version=${chartVersion}`];
    const args = [
      'pull',
      `--destination=${folder}`,
      ...flags.flatMap((it) => it || []),
      '--',
      chart,
    ];
    const command = { file: 'helm', args, environment: process.env };
    const { failure, limit, stderr } = await runProcess(command, '', PULL_LIMITS);
    const [archive] = fs.readdirSync(folder);
    if (archive && !failure && !limit) return fs.readFileSync(path.join(folder, archive));
    const cause = limit ? `helm was stopped after ${limit}` : stderr.trim();
    throw new CommandError('HELM_FAILED', `could not fetch ${chart}: ${cause}`);
  });
}

export async function renderTwice(
  given: string,
  name: string,
  options: ChartOptions,
): Promise<Renders> {
  const { NO_HELM, renderChart } = await import('#platform/helm.js');
  const { onPath } = await import('#platform/programs.js');
  if (!onPath('helm')) throw new CommandError('NOT_FOUND', NO_HELM);
  const { namespace, releaseName = name, kubeVersion, apiVersion: apiVersions } = options;
  const values = (options.values ?? []).map((file) => readText(file));
  const isLocal = options.repo === undefined && fs.existsSync(given);
  const chart = isLocal ? path.resolve(given) : await pull(given, options);
  const render = async (): Promise<FileTree> => {
    const built = await renderChart({
      chart,
      releaseName,
      namespace,
      values,
      kubeVersion,
      apiVersions,
    });
    if ('output' in built) return templatesIn(built.output);
    throw new CommandError('HELM_FAILED', `could not render ${given}: ${built.failure}`);
  };
  return { first: await render(), second: await render(), namespace, values };
}
