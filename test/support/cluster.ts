import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { KubeClient } from '#kubernetes/client.js';
import { inlineConnection } from '#kubernetes/kubeconfig.js';
import { LocalCluster } from '../../bench/support/kubernetes.js';
import { describeWith } from './components.js';
import { shared } from './postgres.js';

const CLUSTER_PROGRAMS = ['kube-apiserver', 'etcd', 'openssl', 'curl'];

export function describeWithCluster(name: string, suite: () => void): void {
  describeWith(CLUSTER_PROGRAMS, name, suite);
}

/** For what has no namespace, such as a CRD's group. */
export function uniqueName(prefix: string): string {
  return `${prefix}-${randomBytes(4).toString('hex')}`;
}

/** It runs no controllers: nothing writes a status, collects garbage or finishes off a Namespace. */
export class TestCluster {
  kubeconfigFile!: string;
  kubeconfig!: string;
  /** An administrator's. */
  client!: KubeClient;

  open(kubeconfigFile: string): this {
    this.kubeconfigFile = kubeconfigFile;
    this.kubeconfig = readFileSync(kubeconfigFile, 'utf8');
    this.client = new KubeClient(inlineConnection(this.kubeconfig), { backoffMs: 20 });
    return this;
  }

  /** Makes a new Namespace. */
  async namespace(prefix = 'test'): Promise<string> {
    const name = uniqueName(prefix);
    await this.client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    return name;
  }

  /** Applies as someone other than Stemma. */
  async put(object, options = {}) {
    const written = await this.client.apply(object, {
      fieldManager: 'test',
      force: true,
      ...options,
    });
    return written.object;
  }

  /** Writes a status, as a controller would. */
  setStatus({ apiVersion, kind, metadata: { name, namespace } }, status) {
    const object = { apiVersion, kind, metadata: { name, namespace }, status };
    return this.put(object, { subresource: 'status' });
  }
}

/** The API server that the whole test run shares. Keep apart by namespace, and never stop it. */
export function useCluster(): TestCluster {
  const cluster = new TestCluster();
  beforeAll(async () => void cluster.open(await shared('kubernetes')));
  afterAll(() => cluster.client?.close());
  return cluster;
}

/**
 * An API server for this test alone, which `process` stops and starts on the same port. Each start
 * takes seconds, so prefer the shared one behind a `FaultProxy`.
 */
export async function ownCluster(flags: string[] = []) {
  const process = await LocalCluster.create(flags);
  const cluster = new TestCluster().open(process.kubeconfigFile);
  onTestFinished(async () => {
    cluster.client.close();
    await process.remove();
  });
  return Object.assign(cluster, { process });
}
