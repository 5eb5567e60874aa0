import { randomUUID } from 'node:crypto';
import type { Author } from '../ports/records.js';

/** Who does what the server does for clusters by itself. No user can have this name. */
export const SERVER_ACTOR = '(stemma)';

export function serverAuthor(): Author {
  return { actor: SERVER_ACTOR, requestId: randomUUID() };
}
