import { WAIVER_STEPS, type Waiver } from '#contract/waivers.js';
import { describeFinding } from '#core/findings.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { maskAt, maskFinding } from '#core/secrets/places.js';
import { may, type Caller } from '#kernel/rights/caller.js';
import { linkTo } from '#revisions/views/views.js';
import { mayTake } from './steps.js';
import type { WaiverRecord } from './store.js';

/** An approver of the blueprint sees the waiver, but only a viewer of its package sees more of that. */
export function waiverView(caller: Caller, waiver: WaiverRecord, reveal = false): Waiver {
  const { id, rule, reason, requestedBy, granted, ended, blueprint, returnFailure } = waiver;
  const isViewer = may(caller, 'read', waiver);
  const change = reveal && isViewer ? waiver.change : maskAt(waiver.change, ['before', 'value']);
  const failure =
    returnFailure && (isViewer ? describeFinding(maskFinding(returnFailure)) : 'It failed.');
  return {
    id,
    state: waiver.standing,
    package: packageRef(waiver),
    blueprint: may(caller, 'read', blueprint) ? packageRef(blueprint) : null,
    rule,
    file: change.file,
    resource: change.resource,
    path: change.path,
    lockedValue: change.before,
    value: change.value,
    reason,
    expiresAt: waiver.expiresAt.toISOString(),
    requestedBy,
    requestedAt: waiver.requestedAt.toISOString(),
    granted,
    ended,
    return: waiver.return && linkTo(waiver.return),
    returnFailure: failure,
    actions: WAIVER_STEPS.filter((step) => mayTake(caller, step, waiver)),
  };
}
