import type { Cluster } from '#contract/clusters.js';
import type { DryRun } from '#contract/dry-runs.js';
import { resultLines } from './functions.js';
import { objectLines } from './rollouts.js';
import { listLines } from './values.js';

export function clusterTable(clusters: readonly Cluster[]): string[] {
  return listLines(
    clusters.map(({ name, server, delivery, labels, status: { state, version, message } }) => {
      return { name, server, delivery, state, version, labels, message };
    }),
  );
}

export function dryRunLines({ status, summary, resources, results }: DryRun): string[] {
  const objects = resources.map(({ fields: changes, ...rest }) => ({ ...rest, changes }));
  return [...objectLines(objects), ...resultLines(results), `${status}: ${summary}`];
}
