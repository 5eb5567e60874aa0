import type { Cluster } from '#contract/clusters.js';
import { listLines } from './values.js';

export function clusterTable(clusters: readonly Cluster[]): string[] {
  return listLines(
    clusters.map(({ name, server, delivery, labels, status: { state, version, message } }) => {
      return { name, server, delivery, state, version, labels, message };
    }),
  );
}
