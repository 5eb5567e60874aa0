/** A chart is a stranger's program, so `helm` renders it with nothing to reach and under limits. */
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { LIMITS } from '#core/limits.js';
import type { Built } from '#core/rollout/sources.js';
import { runProcess } from './functions/process.js';
import { inNewFolder, onPath } from './programs.js';

export const NO_HELM = 'helm is not on the PATH';

export interface ChartRender {
  /** This is the chart's archive, or the absolute path of that or of its folder. */
  readonly chart: Uint8Array | string;
  readonly releaseName: string;
  readonly namespace: string;
  /** Each is a YAML or JSON document, and later ones win. */
  readonly values: readonly string[];
  readonly kubeVersion?: string;
  readonly apiVersions?: readonly string[];
  readonly signal?: AbortSignal;
}

const HELM_LIMITS = {
  seconds: 60,
  outputMebibytes: LIMITS.packageBytes / 2 ** 20,
  memoryMebibytes: 1024,
};

/** It gives `helm template`'s output, with the CRDs. */
export async function renderChart(render: ChartRender, limits = HELM_LIMITS): Promise<Built> {
  const { chart, releaseName, namespace, kubeVersion, apiVersions = [], signal } = render;
  const file = onPath('helm');
  if (!file) return { failure: NO_HELM };
  return inNewFolder(async (home) => {
    const put = async (name: string, content: Uint8Array | string): Promise<string> => {
      await writeFile(path.join(home, name), content, { mode: 0o600 });
      return `./${name}`;
    };
    const values = await Promise.all(render.values.map((it, at) => put(`values-${at}.yaml`, it)));
    const args = [
      'template',
      '--include-crds',
      // Helm would fetch any URL, and read any file, that a chart's schema refers to.
      '--skip-schema-validation',
      `--namespace=${namespace}`,
      ...values.map((each) => `--values=${each}`),
      ...(kubeVersion ? [`--kube-version=${kubeVersion}`] : []),
      ...apiVersions.map((each) => `--api-versions=${each}`),
      '--',
      releaseName,
      typeof chart === 'string' ? chart : await put('chart.tgz', chart),
    ];
    // Helm looks for its settings, plugins and kubeconfig below HOME, and finds none.
    const environment = { PATH: home, HOME: home, TMPDIR: home };
    const command = { file, args, environment, folder: home, signal };
    signal?.throwIfAborted();
    const reply = await runProcess(command, '', limits);
    signal?.throwIfAborted();
    const { output, stderr, failure, limit } = reply;
    if (limit) return { failure: `helm was stopped after ${limit}` };
    if (!failure) return { output };
    return { failure: `helm ${failure}: ${stderr.replace(/^Use --debug .*/m, '').trim()}` };
  });
}
