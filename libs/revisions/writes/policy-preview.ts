/** A preview renders each package's latest revision again, under another admission policy. */
import type { PolicyEffect } from '#contract/control.js';
import { ProblemError } from '#contract/errors.js';
import type { Admission } from '#core/control/admission.js';
import type { Waiver } from '#core/control/waivers.js';
import { isError } from '#core/findings.js';
import type { RevisionName } from '#core/lifecycle/refs.js';
import type { QueryContext } from '#kernel/operations/handlers.js';
import { byId, findingsOf, type Attempt } from '#platform/attempts.js';
import type { Page, PageRequest } from '#platform/database/paging.js';
import type { TaskOutput } from '#platform/engine/tasks.js';
import { admissionStore } from '../storage/admission.js';
import { packageStore } from '../storage/packages.js';
import { revisionStore } from '../storage/revisions.js';
import { linkTo } from '../views/views.js';
import { runTasks } from './tasks.js';
import { loadWaivers } from './waivers.js';

/** It is small enough that writes get their turn on the threads in between. */
const BATCH_SIZE = 25;
const BATCHES_AT_ONCE = 4;

function effectOf(revision: RevisionName, output: Attempt<TaskOutput<'write'>>): PolicyEffect[] {
  const about = { revision: linkTo(revision), results: [], changes: [] };
  if (output instanceof ProblemError)
    return [{ ...about, effect: 'fails', results: findingsOf(output) }];
  const { status, results, blockers, changedPaths } = output.render;
  const errors = status === 'Failed' ? results.filter(isError) : [];
  if (status === 'Failed' || blockers.length > 0)
    return [{ ...about, effect: 'fails', results: [...errors, ...blockers] }];
  const changes = [...changedPaths.places];
  return changes.length > 0 ? [{ ...about, effect: 'changes', changes }] : [];
}

export async function effectsOn(
  context: QueryContext,
  revisions: readonly RevisionName[],
  admissionOf: (repository: string) => Admission,
  counts: (waiver: Waiver) => boolean = () => true,
): Promise<PolicyEffect[]> {
  const { db } = context;
  const stored = byId(await revisionStore(db).files(revisions.map(({ id }) => id)));
  const upstreamIds = [...stored.values()].flatMap(({ upstreamId }) => upstreamId ?? []);
  const ancestry = await revisionStore(db).ancestry(upstreamIds);
  const waiversOf = await loadWaivers(db, [...stored.values()]);
  const runs = revisions.flatMap((revision) => {
    const own = stored.get(revision.id);
    if (!own) return [];
    const trees = { files: own.manifest, previous: own.manifest, baseline: own.manifest };
    const line = ancestry.get(own.upstreamId ?? '') ?? [];
    // The revision is judged as it is, so no ended waiver's value is put back.
    const waivers = waiversOf([own], line)?.filter((each) => !each.hasEnded && counts(each));
    const values = { admission: admissionOf(revision.repository), waivers };
    const ancestors = line.map(({ manifest }) => manifest);
    return { revision, task: { name: 'write', trees, values } as const, ancestors };
  });
  const { outputs } = await runTasks<'write'>(context, runs);
  return runs.flatMap(({ revision }, at) => (outputs[at] ? effectOf(revision, outputs[at]) : []));
}

export async function previewAdmission(
  context: QueryContext,
  { repository, ...request }: PageRequest & { readonly repository?: string },
  change: (current: Admission) => Admission,
): Promise<Page<PolicyEffect>> {
  const page = await packageStore(context.db).list({ repository }, request);
  const waiting = page.items.flatMap(({ latest }) => latest ?? []);
  const admissions = await admissionStore(context.db).of(waiting.map((each) => each.repository));
  const admissionOf = (name: string): Admission => change(admissions.get(name)?.admission ?? {});
  const items: PolicyEffect[] = [];
  while (waiting.length > 0) {
    const batches = Array.from({ length: BATCHES_AT_ONCE }, () => waiting.splice(0, BATCH_SIZE));
    const effects = batches
      .filter(({ length }) => length > 0)
      .map((batch) => effectsOn(context, batch, admissionOf));
    items.push(...(await Promise.all(effects)).flat());
  }
  return { ...page, items };
}
