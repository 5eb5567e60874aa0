/** A stand-in takes the place of a site's own word, in a merge whose result is to hold for any such word. */
import { randomBytes } from 'node:crypto';

/** Nobody can know it, so no package holds it. */
export const STAND_IN_MARK = `blank${randomBytes(20).toString('hex')}`;

/** The result would depend on how a stand-in is spelt, so it holds for no other word. */
export class StandInRead extends Error {}

export function holdsStandIn(text: string): boolean {
  return text.includes(STAND_IN_MARK);
}

const STAND_IN = new RegExp(`${STAND_IN_MARK}\\d\\d`, 'g');

/** Each stand-in becomes characters that no text holds, so that none of it matches by chance. */
export function withUnlikeStandIns(text: string): string {
  return text.replace(STAND_IN, ({ length }) => '\0'.repeat(length));
}
