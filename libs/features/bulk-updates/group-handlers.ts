/** One call takes a lifecycle step for each member of a group that the reviewer was shown. */
import type { EventOf } from '#contract/actions.js';
import type { bulkGroupOperations, GroupResult } from '#contract/bulk-groups.js';
import { ProblemError } from '#contract/errors.js';
import type { ParsedInput } from '#contract/operations.js';
import { maskDifference } from '#core/fleet/masks.js';
import { groupBy } from '#core/group-by.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { isPublished } from '#core/lifecycle/steps.js';
import type { Conflict } from '#core/merge/outcome.js';
import { maskAt } from '#core/secrets/places.js';
import type { Handlers, MutationContext } from '#kernel/operations/handlers.js';
import { ANY_CALLER, authorize, type ScopeFinders } from '#kernel/operations/scopes.js';
import { eventStore } from '#kernel/storage/events.js';
import { attempt } from '#platform/attempts.js';
import { pageView } from '#platform/database/paging.js';
import { badCursor } from '#platform/input.js';
import { slices } from '#platform/slices.js';
import { passFreeze } from '#revisions/lifecycle/freeze-pass.js';
import type { StepTaker } from '#revisions/lifecycle/step.js';
import { approve, propose, reject } from '#revisions/lifecycle/steps.js';
import { checkNoMask, readResolutions } from '#revisions/writes/resolutions.js';
import { getGroup, getUpdate, lockUpdate } from './lookup.js';
import type { ListedTarget, UpdateRecord } from './records.js';
import { advance, enqueue, recount, updateEntry, withProgress } from './schedule.js';
import { bulkStore } from './store.js';
import { groupsOf, summarizeUpdate } from './summaries.js';
import { groupView, updateView } from './views.js';

interface ReviewedGroup {
  readonly id: string;
  readonly key: string;
  readonly version: number;
  readonly comment?: string;
}

type GroupMember = ListedTarget & { readonly revisionId: string; readonly digest: string };

export const bulkGroupScopes: ScopeFinders<keyof typeof bulkGroupOperations> = {
  listBulkGroups: ANY_CALLER,
  getBulkGroup: ANY_CALLER,
  listBulkGroupDifferences: ANY_CALLER,
  summarizeBulkUpdate: ANY_CALLER,
  resolveBulkConflicts: ANY_CALLER,
  proposeBulkGroup: ANY_CALLER,
  approveBulkGroup: ANY_CALLER,
  passBulkGroupFreeze: ANY_CALLER,
  rejectBulkGroup: ANY_CALLER,
  resolveBulkGroup: ANY_CALLER,
};

/** A call on a group fails only if no member goes through. */
class GroupCall {
  accepted = 0;
  published = 0;
  held = 0;
  private readonly refusals: { package: string; reason: ProblemError }[] = [];

  private constructor(
    readonly update: UpdateRecord,
    /** These members were shown to the reviewer, and are still unpublished. */
    readonly members: GroupMember[] = [],
  ) {}

  static async begin(
    context: MutationContext,
    { id, key, version }: Omit<ReviewedGroup, 'key'> & { key?: string },
  ): Promise<GroupCall> {
    const { db } = context;
    const call = new GroupCall(await getUpdate(context, id));
    if (version > call.update.progress.version) {
      throw new ProblemError(
        'STALE_VERSION',
        `The ${key ? 'group' : 'update'} has never been at version ${version}.`,
      );
    }
    const filter = { group: key, joinedBy: version, within: db.readable };
    for (const target of await bulkStore(db).allTargets(id, filter)) {
      const { revisionId, digest, lifecycle } = target;
      if (!revisionId || !digest || !lifecycle || isPublished(lifecycle)) continue;
      call.members.push({ ...target, revisionId, digest });
    }
    return call;
  }

  refuse(target: ListedTarget, reason: ProblemError): void {
    this.refusals.push({ package: packageRef(target), reason });
  }

  check(): void {
    if (this.accepted > 0) return;
    const message =
      this.update.settings.until === 'Preview'
        ? 'A preview makes no revisions. Start it, and review the update that it starts.'
        : 'No member of the group has an unpublished revision.';
    throw this.refusals[0]?.reason ?? new ProblemError('ILLEGAL_TRANSITION', message);
  }

  async result(update: UpdateRecord, context: MutationContext): Promise<GroupResult> {
    const { accepted, published, held, refusals: all } = this;
    const refusals = all.slice(0, 100).map((it) => ({ ...it, reason: it.reason.toProblem() }));
    return {
      accepted,
      published,
      held,
      refused: all.length,
      refusals,
      update: await updateView(context, update),
    };
  }
}

function forGroup(
  take: StepTaker,
  event: EventOf<'bulk-update'>,
): (shown: ReviewedGroup, context: MutationContext) => Promise<GroupResult> {
  return async (shown, context) => {
    const call = await GroupCall.begin(context, shown);
    const { id, key, version, comment } = shown;
    await getGroup(context.db, id, key);
    const { title } = call.update.settings;
    for (const members of slices(call.members, 250)) {
      const requests = members.map(({ revisionId: id, digest }) => ({
        id,
        digest,
        comment,
        title,
      }));
      const answers = await take(context, requests);
      members.forEach((member, index) => {
        const answer = answers[index];
        if (answer instanceof ProblemError) return call.refuse(member, answer);
        call.accepted++;
        if (answer?.lifecycle === 'Published') call.published++;
        if (answer?.heldAt) call.held++;
      });
    }
    call.check();
    context.record([updateEntry(call.update, event, { key, version, members: call.accepted })]);
    return call.result(call.update, context);
  };
}

/** Each group's members get those of the resolutions for which `conflicts` has one under its key. */
async function resolveIn(
  conflicts: ReadonlyMap<string, readonly Conflict[]>,
  call: GroupCall,
  input: ParsedInput<'resolveBulkConflicts'> & { key?: string },
  context: MutationContext,
): Promise<GroupResult> {
  const { db, actor, narrowing } = context;
  const { id, key, version, resolutions: given } = input;
  const resolutions = readResolutions(given);
  const all = [...conflicts.values()].flat();
  const unknown = resolutions.find((each) => !all.some((conflict) => conflict.id === each.id));
  if (unknown) {
    const lack = key ? 'The group has no conflict' : 'No package has the open conflict';
    throw new ProblemError('INVALID_RESOLUTION', `${lack} ${JSON.stringify(unknown.id)}.`);
  }
  checkNoMask(resolutions, all);
  const dueIn = (group: string | null): typeof resolutions =>
    resolutions.filter((each) => conflicts.get(group ?? '')?.some((it) => it.id === each.id));
  const update = await lockUpdate(db, call.update);
  // A member that the caller may not edit must stay in its group.
  const members = call.members.filter((member) => {
    if (dueIn(member.groupKey).length === 0) return false;
    const refusal = attempt(() => authorize(context.caller, 'edit', member));
    if (refusal) call.refuse(member, refusal);
    return !refusal;
  });
  const wanted = members.map(({ position }) => position);
  const taken = new Set(await bulkStore(db).startResolving(id, wanted, version));
  const reason = new ProblemError('ILLEGAL_TRANSITION', 'It has no conflict left to resolve.');
  for (const member of members) if (!taken.has(member.position)) call.refuse(member, reason);
  call.accepted = taken.size;
  call.check();

  const author = { actor, narrowing, requestId: update.requestId };
  const started = members.filter(({ position }) => taken.has(position));
  for (const [group, own] of groupBy(started, ({ groupKey }) => groupKey)) {
    const positions = own.map(({ position }) => position);
    const resolving = { author, resolutions: dueIn(group) };
    await enqueue(db, { updateId: id, positions, resolving });
  }
  const counts = recount(update.progress.counts, 'conflicted', 'pending', taken.size);
  const tolerated = counts.conflicted + counts.failed;
  const progress = update.state === 'Done' ? { counts, tolerated } : { counts };
  const told = given.map((each) => maskAt(each, ['value'], { isSecret: true }));
  const detail = { key, version, members: taken.size, resolutions: told };
  context.record([updateEntry(update, 'group-resolved', detail)]);
  return call.result(await advance(context, withProgress(update, progress)), context);
}

export const bulkGroupHandlers: Handlers<keyof typeof bulkGroupOperations> = {
  async listBulkGroups({ id, reveal, brief, ...page }, context) {
    const { db } = context;
    const update = await getUpdate(context, id);
    const found = await bulkStore(db).listGroups(id, { within: db.readable }, page);
    return pageView(found, (group) => groupView(update, group, { reveal, brief }));
  },

  async getBulkGroup({ id, key, ...options }, context) {
    const update = await getUpdate(context, id);
    return groupView(update, await getGroup(context.db, id, key), options);
  },

  async listBulkGroupDifferences({ id, key, place, reveal, limit, cursor = '0' }, context) {
    await getUpdate(context, id);
    // A group's key stands for its change, so an offset into it holds.
    if (!/^\d{1,9}$/.test(cursor)) throw badCursor();
    const resourceVersion = String((await eventStore(context.db).range()).last);
    const { differences } = (await getGroup(context.db, id, key)).change;
    const all = differences.filter((it) => !place || place === (it.resource ?? it.file));
    const end = Number(cursor) + limit;
    const items = all.slice(Number(cursor), end);
    const next = end < all.length ? String(end) : null;
    return { items: reveal ? items : items.map(maskDifference), next, resourceVersion };
  },

  summarizeBulkUpdate: summarizeUpdate,

  proposeBulkGroup: forGroup(propose, 'group-proposed'),
  approveBulkGroup: forGroup(approve, 'group-approved'),
  passBulkGroupFreeze: ({ reason, ...shown }, context) =>
    forGroup(passFreeze, 'group-freeze-passed')({ ...shown, comment: reason }, context),
  rejectBulkGroup: forGroup(reject, 'group-rejected'),

  async resolveBulkGroup(input, context) {
    const call = await GroupCall.begin(context, input);
    const { key, change } = await getGroup(context.db, input.id, input.key);
    return resolveIn(new Map([[key, change.conflicts]]), call, input, context);
  },

  async resolveBulkConflicts(input, context) {
    const call = await GroupCall.begin(context, input);
    const open = new Map<string, readonly Conflict[]>();
    for await (const { key, change } of groupsOf(context.db, input.id))
      open.set(
        key,
        change.conflicts.filter(({ resolution }) => !resolution),
      );
    return resolveIn(open, call, input, context);
  },
};
