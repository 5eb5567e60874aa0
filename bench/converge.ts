/**
 * `stemma converge` beside `kubectl apply --server-side` with a server dry run before it: whole
 * processes, on one real API server, taking turns. Each round has new Namespaces.
 */
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { KubeClient } from '#kubernetes/client.js';
import { localConnection } from '#kubernetes/local-kubeconfig.js';
import { LocalCluster } from './support/kubernetes.js';
import { runCli } from './support/processes.js';
import { median } from './support/timing.js';

const APPS = 50;
const ROUNDS = Number(process.argv[2] ?? 3);
/** With its validation kubectl takes far longer, so that is off unless the second word is `strict`. */
const VALIDATION = process.argv[3] === 'strict' ? [] : ['--validate=false'];
const KINDS = { Deployment: 'apps/v1', Service: 'v1', ConfigMap: 'v1', ServiceAccount: 'v1' };
/** The version that each step applies. */
const STEPS = { create: 1, 'change all': 2, 'change nothing': 2 };

function app(namespace: string, name: string, version: number): string {
  const labels = { app: name };
  const containers = [{ name, image: `example.com/app:${version}` }];
  const bodies: Record<string, object> = {
    Deployment: {
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers } },
      },
    },
    Service: { spec: { selector: labels, ports: [{ port: 80 }] } },
    ConfigMap: { data: { name } },
  };
  const metadata = { name, namespace, labels: { version: `v${version}` } };
  return Object.entries(KINDS)
    .map(([kind, apiVersion]) => stringify({ apiVersion, kind, metadata, ...bodies[kind] }))
    .join('---\n');
}

const cluster = await LocalCluster.create();
const scratch = mkdtempSync(path.join(tmpdir(), 'stemma-bench-'));
const kubeconfig = cluster.kubeconfigFile;
const client = new KubeClient(await localConnection({ kubeconfig }));

const TOOLS: Record<string, (folder: string) => Promise<void>> = {
  async stemma(folder) {
    const { code, stderr } = await runCli(['converge', folder, '--kubeconfig', kubeconfig]);
    if (code !== 0) throw new Error(stderr);
  },
  async kubectl(folder) {
    const common = ['--kubeconfig', kubeconfig, '--cache-dir', path.join(scratch, 'cache')];
    const apply = ['apply', '--server-side', '-f', folder, ...common, ...VALIDATION];
    await promisify(execFile)('kubectl', [...apply, '--dry-run=server']);
    await promisify(execFile)('kubectl', apply);
  },
};

async function timeStep(tool: string, namespace: string, version: number): Promise<number> {
  const folder = path.join(scratch, namespace);
  mkdirSync(folder, { recursive: true });
  for (let at = 0; at < APPS; at++)
    writeFileSync(path.join(folder, `${at}.yaml`), app(namespace, `app-${at}`, version));
  const start = performance.now();
  await TOOLS[tool]?.(folder);
  const seconds = (performance.now() - start) / 1000;
  for (const [kind, apiVersion] of Object.entries(KINDS)) {
    const { items } = await client.list({
      apiVersion,
      kind,
      namespace,
      labelSelector: `version=v${version}`,
    });
    if (items.length !== APPS)
      throw new Error(`${tool} applied ${items.length} of ${APPS} ${kind}s`);
  }
  return seconds;
}

try {
  const times = new Map<string, number[]>();
  // Round 0 is not counted: it warms the server, and kubectl's discovery cache.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const tool of round % 2 ? ['stemma', 'kubectl'] : ['kubectl', 'stemma']) {
      const name = `${tool}-${round}`;
      await client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
      for (const [step, version] of Object.entries(STEPS).slice(0, round > 0 ? undefined : 1)) {
        const seconds = await timeStep(tool, name, version);
        if (round > 0) times.set(tool + step, [...(times.get(tool + step) ?? []), seconds]);
      }
    }
  }
  const usual = (key: string): number => median(times.get(key) ?? []);
  for (const step of Object.keys(STEPS)) {
    const [ours, theirs] = [usual(`stemma${step}`), usual(`kubectl${step}`)];
    console.log(
      `${APPS * 4} resources, ${step}: stemma ${ours.toFixed(2)} s, kubectl ${theirs.toFixed(2)} s (${(theirs / ours).toFixed(2)} times as fast)`,
    );
  }
} finally {
  client.close();
  await cluster.remove();
  rmSync(scratch, { recursive: true, force: true });
}
