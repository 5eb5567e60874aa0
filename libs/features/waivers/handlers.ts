import { ProblemError } from '#contract/errors.js';
import type { Waiver, waiverOperations, WaiverStep } from '#contract/waivers.js';
import { isApprover, isSelfReview, namesOf } from '#core/lifecycle/approval.js';
import { packageRef, parseRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import type { Handlers, MutationContext } from '#kernel/operations/handlers.js';
import { ANY_CALLER, authorize, type ScopeFinders } from '#kernel/operations/scopes.js';
import { may, reachOf, type Caller } from '#kernel/rights/caller.js';
import { pageView } from '#platform/database/paging.js';
import { notFound } from '#platform/input.js';
import { getPackage, parsePackageRef } from '#revisions/lookups/lookup.js';
import { theRevision } from '#revisions/lookups/scopes.js';
import { requestWaivers } from './request.js';
import { endWaiver, STARTS_FROM, waiverEntry } from './steps.js';
import { waiversJob, waiverStore, type WaiverRecord } from './store.js';
import { waiverView } from './views.js';

type Name = keyof typeof waiverOperations;

/** A waiver exists for the viewers of its package, and for the approvers of its blueprint. */
async function getWaiver(db: Db, caller: Caller, id: string): Promise<WaiverRecord> {
  const ref = parseRef(id);
  const waiver = ref && 'id' in ref ? await waiverStore(db).find(ref.id) : undefined;
  if (waiver && (may(caller, 'read', waiver) || may(caller, 'approve', waiver.blueprint)))
    return waiver;
  throw notFound(`waiver ${id}`);
}

async function lockFor(
  step: WaiverStep,
  id: string,
  { db, caller }: MutationContext,
): Promise<WaiverRecord> {
  const seen = await getWaiver(db, caller, id);
  if (step === 'withdraw') authorize(caller, 'edit', seen);
  else if (may(caller, 'read', seen.blueprint)) authorize(caller, 'approve', seen.blueprint);
  else {
    const message = `${caller.name} needs the role approver on the blueprint that owns the rule.`;
    throw new ProblemError('FORBIDDEN', message);
  }
  const waiver = (await waiverStore(db).lock(seen.packageId)).find((each) => each.id === seen.id);
  if (!waiver) throw notFound(`waiver ${id}`);
  if (STARTS_FROM[step].includes(waiver.standing)) return waiver;
  const message = `The waiver is ${waiver.standing}, and to ${step} it, it must be ${STARTS_FROM[step].join(' or ')}.`;
  throw new ProblemError('ILLEGAL_TRANSITION', message);
}

function checkMayGrant({ name: by, groups }: Caller, waiver: WaiverRecord): void {
  const { approvalRule: rule, blueprint, requestedBy } = waiver;
  if (isSelfReview(rule, [requestedBy], by)) {
    const message = `${by} asked for this waiver, and ${packageRef(blueprint)} needs someone else's review.`;
    throw new ProblemError('APPROVAL_NOT_ALLOWED', message);
  }
  if (isApprover(rule, { by, groups })) return;
  const message = `${by} is not among the approvers of ${blueprint.repository}: ${rule.approvers.join(', ')}.`;
  throw new ProblemError('APPROVAL_NOT_ALLOWED', message);
}

function ending(
  step: WaiverStep,
  state: Parameters<typeof endWaiver>[2],
): (input: { id: string; comment?: string }, context: MutationContext) => Promise<Waiver> {
  return async ({ id, comment }, context) => {
    const waiver = await lockFor(step, id, context);
    return waiverView(context.caller, await endWaiver(context, waiver, state, comment));
  };
}

async function idOf(db: Db, ref: string | undefined): Promise<string | undefined> {
  return ref === undefined ? undefined : (await getPackage(db, parsePackageRef(ref))).id;
}

/** A step is for the people of one of two packages, so its handler checks the role. */
export const waiverScopes: ScopeFinders<Name> = {
  requestWaiver: theRevision,
  listWaivers: ANY_CALLER,
  getWaiver: ANY_CALLER,
  grantWaiver: ANY_CALLER,
  denyWaiver: ANY_CALLER,
  revokeWaiver: ANY_CALLER,
  withdrawWaiver: ANY_CALLER,
};

export const waiverHandlers: Handlers<Name> = {
  async requestWaiver(request, context) {
    const waivers = await requestWaivers(request, context);
    return { items: waivers.map((each) => waiverView(context.caller, each)) };
  },

  async listWaivers({ state, open, waiting, reveal, limit, cursor, ...named }, { db, caller }) {
    const { name: user, groups } = caller;
    const filter = {
      readable: db.readable,
      approvable: reachOf(caller, 'approve'),
      packageId: await idOf(db, named.package),
      blueprintId: await idOf(db, named.blueprint),
      state,
      open,
      waitingFor: waiting ? { user, names: namesOf({ by: user, groups }) } : undefined,
    };
    const page = await waiverStore(db).list(filter, { limit, cursor });
    return pageView(page, (each) => waiverView(caller, each, reveal));
  },

  getWaiver: async ({ id, reveal }, { db, caller }) =>
    waiverView(caller, await getWaiver(db, caller, id), reveal),

  async grantWaiver({ id, comment }, context) {
    const { db, caller, now, record } = context;
    const waiver = await lockFor('grant', id, context);
    checkMayGrant(caller, waiver);
    const granted = { by: caller.name, at: now.toISOString(), comment: comment ?? null };
    const changed = { ...waiver, state: 'Granted', standing: 'Granted', granted } as const;
    await waiverStore(db).update([changed]);
    record([waiverEntry(changed, 'granted', { comment })]);
    // It may take the place of one whose return has been proposed.
    await db.addJob(waiversJob, { packageId: waiver.packageId });
    return waiverView(caller, changed);
  },

  denyWaiver: ending('deny', 'Denied'),
  revokeWaiver: ending('revoke', 'Revoked'),
  withdrawWaiver: ending('withdraw', 'Withdrawn'),
};
