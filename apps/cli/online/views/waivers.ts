import type { Waiver } from '#contract/waivers.js';
import { brief, listLines, recordLines } from './values.js';

function noteText(note: Waiver['granted']): string | undefined {
  return note ? `by ${note.by} at ${note.at}${note.comment ? `: ${note.comment}` : ''}` : undefined;
}

export function waiverLines(waiver: Waiver): string[] {
  const { id, state, blueprint, rule, requestedBy, requestedAt, reason } = waiver;
  const shown = {
    id,
    state,
    package: waiver.package,
    resource: `${waiver.resource} in ${waiver.file}`,
    path: waiver.path,
    locked: brief(waiver.lockedValue, Infinity),
    value: brief(waiver.value, Infinity),
    rule: `${blueprint ?? 'an upstream'} locks ${rule.path}${rule.reason ? ` (${rule.reason})` : ''}`,
    expires: waiver.expiresAt,
    requested: noteText({ by: requestedBy, at: requestedAt, comment: reason }),
    granted: noteText(waiver.granted),
    ended: noteText(waiver.ended),
    return: waiver.return ?? waiver.returnFailure ?? undefined,
  };
  return recordLines(Object.fromEntries(Object.entries(shown).filter(([, value]) => value)));
}

export function requestLines({ items }: { items: readonly Waiver[] }): string[] {
  const next = items
    .filter(({ state }) => state === 'Requested')
    .map(
      ({ id, blueprint }) =>
        `An approver of ${blueprint ?? 'the upstream'} can grant it: stemma waiver grant ${id}`,
    );
  return [...items.flatMap((each) => [...waiverLines(each), '']), ...next];
}

export function waiverTable(waivers: readonly Waiver[]): string[] {
  return listLines(
    waivers.map((each) => ({ ...each, value: brief(each.value, 24), expires: each.expiresAt })),
    ['id', 'state', 'package', 'blueprint', 'resource', 'path', 'value', 'expires'],
  );
}
