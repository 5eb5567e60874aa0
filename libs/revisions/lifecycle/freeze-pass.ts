import { ProblemError } from '#contract/errors.js';
import { revisionRef } from '#core/lifecycle/refs.js';
import { freezeOver } from '../rules/freezes.js';
import { Settlement } from './settlement.js';
import { step } from './step.js';

/** A pass publishes at once or is refused, so none is left over for a later freeze or change. */
export const passFreeze = step('pass-freeze', async (transaction, revisions) => {
  const settlement = await Settlement.load(transaction, revisions);
  return ({ revision, review }) => {
    const frozen = freezeOver(revision);
    if (!frozen) {
      const message = `${revision.repository} is not frozen, so there is nothing to pass.`;
      throw new ProblemError('ILLEGAL_TRANSITION', message);
    }
    settlement.checkUnused(revision);
    const detail = { reason: review.comment, comment: undefined, frozen };
    const { change, outcome, blockers } = settlement.settle(
      revision,
      { event: 'freeze-passed', state: {}, detail, keepsVersion: true },
      { passesFreeze: true },
    );
    if (outcome) return [change, outcome];
    const causes = blockers.map(({ message }) => message).join(' ');
    const message = `A pass lifts only the freeze, and more blocks ${revisionRef(revision)}. ${causes}`;
    throw new ProblemError('ILLEGAL_TRANSITION', message);
  };
});
