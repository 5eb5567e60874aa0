/** One call takes a lifecycle step for each member of a group that the reviewer was shown. */
import type { EventOf } from '#contract/actions.js';
import type { bulkGroupOperations, GroupResult } from '#contract/bulk-groups.js';
import { ProblemError } from '#contract/errors.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { isPublished } from '#core/lifecycle/steps.js';
import { maskAt } from '#core/secrets/places.js';
import type { Db } from '#kernel/db.js';
import type { Handlers, MutationContext } from '#kernel/operations/handlers.js';
import { ANY_CALLER, authorize, type ScopeFinders } from '#kernel/operations/scopes.js';
import { attempt } from '#platform/attempts.js';
import { pageView } from '#platform/database/paging.js';
import { notFound } from '#platform/input.js';
import { slices } from '#platform/slices.js';
import type { StepTaker } from '#revisions/lifecycle/step.js';
import { approve, propose, reject } from '#revisions/lifecycle/steps.js';
import { checkNoMask, readResolutions } from '#revisions/writes/resolutions.js';
import { getUpdate, lockUpdate } from './lookup.js';
import type { BulkGroupRecord, ListedTarget, UpdateRecord } from './records.js';
import { advance, enqueue, recount, updateEntry, withProgress } from './schedule.js';
import { bulkStore } from './store.js';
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
  proposeBulkGroup: ANY_CALLER,
  approveBulkGroup: ANY_CALLER,
  rejectBulkGroup: ANY_CALLER,
  resolveBulkGroup: ANY_CALLER,
};

async function getGroup(db: Db, id: string, key: string): Promise<BulkGroupRecord> {
  const filter = { group: key, within: db.readable };
  const [group] = (await bulkStore(db).listGroups(id, filter, { limit: 1 })).items;
  if (!group) throw notFound(`group ${key} in this bulk update`);
  return group;
}

/** A call on a group fails only if no member goes through. */
class GroupCall {
  accepted = 0;
  published = 0;
  private readonly refusals: { package: string; reason: ProblemError }[] = [];

  private constructor(
    readonly update: UpdateRecord,
    readonly group: BulkGroupRecord,
    /** These members were shown to the reviewer, and are still unpublished. */
    readonly members: GroupMember[] = [],
  ) {}

  static async begin(
    context: MutationContext,
    { id, key, version }: ReviewedGroup,
  ): Promise<GroupCall> {
    const { db } = context;
    const call = new GroupCall(await getUpdate(context, id), await getGroup(db, id, key));
    if (version > call.update.progress.version) {
      throw new ProblemError('STALE_VERSION', `The group has never been at version ${version}.`);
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
    const { accepted, published, refusals: all } = this;
    const refusals = all.slice(0, 100).map((it) => ({ ...it, reason: it.reason.toProblem() }));
    return {
      accepted,
      published,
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
    const { key, version, comment } = shown;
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
      });
    }
    call.check();
    context.record([updateEntry(call.update, event, { key, version, members: call.accepted })]);
    return call.result(call.update, context);
  };
}

export const bulkGroupHandlers: Handlers<keyof typeof bulkGroupOperations> = {
  async listBulkGroups({ id, reveal, ...page }, context) {
    const { db } = context;
    const update = await getUpdate(context, id);
    const found = await bulkStore(db).listGroups(id, { within: db.readable }, page);
    return pageView(found, (group) => groupView(update, group, reveal));
  },

  async getBulkGroup({ id, key, reveal }, context) {
    const update = await getUpdate(context, id);
    return groupView(update, await getGroup(context.db, id, key), reveal);
  },

  proposeBulkGroup: forGroup(propose, 'group-proposed'),
  approveBulkGroup: forGroup(approve, 'group-approved'),
  rejectBulkGroup: forGroup(reject, 'group-rejected'),

  async resolveBulkGroup({ resolutions: given, ...shown }, context) {
    const { db, actor, narrowing } = context;
    const { id, key, version } = shown;
    const resolutions = readResolutions(given);
    const call = await GroupCall.begin(context, shown);
    const held = new Set(call.group.change.conflicts.map((conflict) => conflict.id));
    const unknown = resolutions.find((resolution) => !held.has(resolution.id));
    if (unknown) {
      const message = `The group has no conflict ${JSON.stringify(unknown.id)}.`;
      throw new ProblemError('INVALID_RESOLUTION', message);
    }
    checkNoMask(resolutions, call.group.change.conflicts);
    const update = await lockUpdate(db, call.update);
    // A member that the caller may not edit must stay in its group.
    const members = call.members.filter((member) => {
      const refusal = attempt(() => authorize(context.caller, 'edit', member));
      if (refusal) call.refuse(member, refusal);
      return !refusal;
    });
    const wanted = members.map(({ position }) => position);
    const positions = await bulkStore(db).startResolving(id, wanted, version);
    const taken = new Set(positions);
    const reason = new ProblemError('ILLEGAL_TRANSITION', 'It has no conflict left to resolve.');
    for (const member of members) if (!taken.has(member.position)) call.refuse(member, reason);
    call.accepted = positions.length;
    call.check();

    const resolving = { author: { actor, narrowing, requestId: update.requestId }, resolutions };
    await enqueue(db, { updateId: id, positions, resolving });
    const counts = recount(update.progress.counts, 'conflicted', 'pending', positions.length);
    const tolerated = counts.conflicted + counts.failed;
    const progress = update.state === 'Done' ? { counts, tolerated } : { counts };
    const told = given.map((each) => maskAt(each, ['value'], { isSecret: true }));
    const detail = { key, version, members: positions.length, resolutions: told };
    context.record([updateEntry(update, 'group-resolved', detail)]);
    return call.result(await advance(context, withProgress(update, progress)), context);
  },
};
