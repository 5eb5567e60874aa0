/** A survey asks a package's cluster what is running there. It holds no transaction. */
import { ProblemError } from '#contract/errors.js';
import type { Db } from '#kernel/db.js';
import { ClusterError } from '#kubernetes/errors.js';
import { surveyObjects } from '#kubernetes/rollout/removal.js';
import { TimeLimit } from '#kubernetes/time-limit.js';
import { storable } from '#platform/storable.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import type { RetirementPlan } from '#revisions/storage/values.js';
import type { ClusterClients } from '../clusters/clients.js';
import { loadDestination } from '../clusters/destinations.js';
import { ownershipOf } from '../clusters/ownership.js';
import type { DryRunner } from '../dry-runs/runner.js';
import { rolloutStore } from '../rollouts/store.js';

export interface SurveyNeeds {
  readonly clusters: ClusterClients;
  readonly dryRunner: DryRunner;
}

export type Survey = Pick<RetirementPlan, 'cluster' | 'isExternal' | 'unknown' | 'running'>;

/** A whole survey may take as long as this many requests may. */
const TIME_LIMIT_IN_REQUESTS = 3;

/** A package that names no cluster now may have left objects in one that it named before. */
async function withoutCluster(db: Db, latest: RevisionRecord): Promise<Survey> {
  const [rollout] = await rolloutStore(db).latestOf([latest]);
  const unknown = rollout?.cluster
    ? `It was rolled out to ${rollout.cluster}, and no longer goes there.`
    : null;
  return { cluster: null, isExternal: false, unknown, running: [] };
}

export async function survey(
  { clusters, dryRunner }: SurveyNeeds,
  db: Db,
  latest: RevisionRecord,
): Promise<Survey> {
  const cluster = await loadDestination(db, { ...latest, labels: {} });
  if (!cluster || cluster instanceof ProblemError) return withoutCluster(db, latest);
  const isExternal = cluster.delivery === 'external';
  const where = { cluster: cluster.name, isExternal };
  const manifests = await dryRunner.deliveredBy(latest.id);
  const ownership = isExternal ? undefined : await ownershipOf(db, latest, true);
  const limitMs = clusters.timeoutMs * TIME_LIMIT_IN_REQUESTS;
  const limit = new TimeLimit(clusters.stopping, limitMs, 'its objects were not read');
  try {
    const client = await clusters.connect(cluster.name);
    const running = await surveyObjects(client, manifests, ownership, { signal: limit.signal });
    return {
      ...where,
      unknown: null,
      running: running.sort((a, b) => (a.resource < b.resource ? -1 : 1)),
    };
  } catch (error) {
    if (!(error instanceof ClusterError)) throw error;
    return { ...where, unknown: storable(`${cluster.name}: ${error.message}`), running: [] };
  } finally {
    limit.end();
  }
}
