/** One dry run on a registered cluster. Whatever the cluster does, it gives a result. */
import { LRUCache } from 'lru-cache';
import type { DryRun } from '#contract/dry-runs.js';
import { manifestsOf } from '#core/cluster/manifests.js';
import type { FileTree } from '#core/package/files.js';
import { definitionsOf } from '#core/revision/governance.js';
import { sourcesOf } from '#core/rollout/sources.js';
import { builtInSchemas, type SchemaRegistry } from '#core/schema/registry.js';
import type { JsonObject } from '#core/yaml/json.js';
import { reportOf, reportOfError, type DryRunReport } from '#kubernetes/dry-run-report.js';
import { dryRun } from '#kubernetes/dry-run.js';
import { TimeLimit } from '#kubernetes/time-limit.js';
import { known } from '../attempts.js';
import type { ClusterClients } from '../clusters/clients.js';
import type { GivenCluster } from '../clusters/ports.js';
import type { Tables } from '../ports/store.js';
import type { RolloutPrograms } from '../rollouts/ports.js';
import type { DryRunObserver } from './ports.js';

/** A whole run may take as long as this many requests may. */
const TIME_LIMIT_IN_REQUESTS = 10;

export function resultOn(cluster: string, report: DryRunReport): DryRun {
  return { ...report, cluster, summary: `${cluster}: ${report.summary}` };
}

export class DryRunner {
  readonly #registries = new LRUCache<string, SchemaRegistry>({ max: 4 });

  constructor(
    private readonly tables: Tables,
    private readonly clusters: ClusterClients,
    private readonly programs: RolloutPrograms,
    readonly observe: DryRunObserver,
  ) {}

  async run(cluster: GivenCluster, files: FileTree): Promise<DryRun> {
    return resultOn(cluster.name, await this.#report(cluster, files).catch(reportOfError));
  }

  async #report(cluster: GivenCluster, files: FileTree): Promise<DryRunReport> {
    const builder = this.programs.builderOf(files, this.clusters.stopping);
    const { resources } = await sourcesOf(files, builder);
    const manifests = manifestsOf(resources);
    const schemas = await this.#schemasOf(cluster);
    const client = await this.clusters.connect(cluster.name);
    const isExternal = cluster.delivery === 'external';
    const { stopping, timeoutMs } = this.clusters;
    const limit = new TimeLimit(
      stopping,
      timeoutMs * TIME_LIMIT_IN_REQUESTS,
      'the dry run did not end',
    );
    try {
      return reportOf(
        await dryRun(client, manifests, { isExternal, schemas, signal: limit.signal }),
        schemas,
      );
    } finally {
      limit.end();
    }
  }

  async #schemasOf({ schemasHash: hash }: GivenCluster): Promise<SchemaRegistry> {
    if (hash === null) return builtInSchemas;
    let registry = this.#registries.get(hash);
    if (!registry) {
      const text = new TextDecoder().decode(known(await this.tables.blobs.read([hash]), hash));
      const definitions = JSON.parse(text) as JsonObject[];
      registry = builtInSchemas.with(definitionsOf({ definitions }));
      this.#registries.set(hash, registry);
    }
    return registry;
  }
}
