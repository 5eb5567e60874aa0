/** A dry run as people and programs are told of it. It holds no value of a Secret. */
import { diffObjects } from '#core/cluster/diff.js';
import { EngineError } from '#core/errors.js';
import type { PlainChange } from '#core/fields/diff.js';
import type { Finding } from '#core/findings.js';
import { describeResource } from '#core/package/resource.js';
import type { SchemaRegistry } from '#core/schema/registry.js';
import type { Outcome, Trial } from './dry-run.js';
import { ClusterError } from './errors.js';

export const CLUSTER_UNAVAILABLE = 'CLUSTER_UNAVAILABLE';

export interface DryRunReport {
  readonly status: 'Passed' | 'Failed';
  readonly summary: string;
  readonly results: Finding[];
  readonly resources: { resource: string; file: string; outcome: Outcome; fields: PlainChange[] }[];
}

const COUNTED: Readonly<Record<Outcome, string>> = {
  failed: 'refused',
  created: 'to create',
  changed: 'to change',
  replaced: 'to replace',
  unchanged: 'unchanged',
  unchecked: 'not checked by the server',
};

function summaryOf(trials: readonly Trial[]): string {
  const counts = Object.entries(COUNTED).flatMap(([outcome, words]) => {
    const { length } = trials.filter((trial) => trial.outcome === outcome);
    return length > 0 ? `${length} ${words}` : [];
  });
  return counts.join(', ') || 'nothing goes to a cluster';
}

export function reportOf(trials: readonly Trial[], schemas?: SchemaRegistry): DryRunReport {
  return {
    status: trials.some(({ outcome }) => outcome === 'failed') ? 'Failed' : 'Passed',
    summary: summaryOf(trials),
    results: trials.flatMap(({ findings }) => findings),
    resources: trials.map(({ manifest: { resource }, outcome, live, result }) => ({
      resource: describeResource(resource.root),
      file: resource.file,
      outcome,
      fields: live && result && outcome !== 'unchanged' ? diffObjects(live, result, schemas) : [],
    })),
  };
}

export function failedReport(
  code: string,
  message: string,
  results: readonly Finding[] = [],
): DryRunReport {
  const findings =
    results.length > 0 ? [...results] : [{ severity: 'error', code, message } as const];
  return { status: 'Failed', summary: message, results: findings, resources: [] };
}

/** For `.catch`: a package that can't be read, or a cluster that can't be used, fails the dry run. */
export function reportOfError(error: unknown): DryRunReport {
  if (error instanceof ClusterError) return failedReport(CLUSTER_UNAVAILABLE, error.message);
  if (error instanceof EngineError) return failedReport(error.code, error.message, error.results);
  throw error;
}
