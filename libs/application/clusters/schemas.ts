import { ProblemError } from '#contract/errors.js';
import { byId } from '../attempts.js';
import type { Tables } from '../ports/store.js';
import type { Plan } from '../writes/plan.js';
import { destinationsAmong } from './destinations.js';

/** For each plan, the hash of its cluster's schemas. Where no cluster has any, it costs one statement. */
export async function loadClusterSchemas(
  tables: Tables,
  plans: readonly Plan[],
  repositories: readonly string[],
): Promise<(plan: Plan) => string | undefined> {
  const given = await tables.clusters.givenTo(repositories);
  if (given.every(({ schemasHash }) => schemasHash === null)) return () => undefined;
  const targets = plans.map(({ target }) => target);
  const ids = targets.flatMap((target) => ('version' in target ? target.id : []));
  const drafts = byId(await tables.revisions.get(ids));
  const placements = targets.flatMap((target) => ('version' in target ? [] : target));
  const destinationOf = await destinationsAmong(tables, given, [...placements, ...drafts.values()]);
  return ({ target }) => {
    const bound = 'version' in target ? drafts.get(target.id) : target;
    const cluster = bound && destinationOf(bound);
    return cluster instanceof ProblemError ? undefined : (cluster?.schemasHash ?? undefined);
  };
}
