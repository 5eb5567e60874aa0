import type { CarriedChange, CarryPreview } from '#contract/carry.js';
import { CARRY_TITLES, isCarriedMove, UPGRADE } from '#contract/phrases.js';
import { indent } from '../../output.js';
import { describeChange, grouped, signed } from './changes.js';
import { brief, section } from './values.js';

function carriedLines(change: CarriedChange): string[] {
  const { id, state, reason, own } = change;
  const held = state === 'conflict' ? `, and the target has ${brief(own)}` : '';
  return [
    (isCarriedMove(change) ? signed('~ moved to this file') : describeChange(change)) +
      (id && state !== 'present' ? `  [${id}]` : ''),
    ...indent(reason ? [reason + held] : []),
  ];
}

export function carryPreviewLines({ from, to, target, rebase, items }: CarryPreview): string[] {
  const sections = Object.entries(CARRY_TITLES).flatMap(([state, title]) => {
    const own = items.filter((each) => each.state === state);
    return section(title, grouped(own, carriedLines));
  });
  return [
    `${from.ref} -> ${to.ref}, into ${target.ref}`,
    ...(rebase ? [`It is rebased onto ${rebase.ref} first.  [${UPGRADE}]`] : []),
    ...(sections.length > 0 ? sections : ['', 'The source made no edit between the two.']),
  ];
}
