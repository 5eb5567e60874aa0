import { createHash } from 'node:crypto';
import type { Json } from '../yaml/json.js';
import type { Conflict, Note, Place, Side } from './outcome.js';
import type { Three } from './sides.js';

/** How to settle a conflict. No `value` removes what is in conflict. */
export type Choice = Side | { readonly value: Json | undefined };

export interface Clash extends Place {
  /** Names what is in conflict as its blueprint knows it. */
  readonly identity: string;
  readonly reason: string;
  readonly values: Three<Json | undefined>;
}

export function conflictOf(
  clash: Clash,
  took: Side,
  resolution?: Conflict['resolution'],
): Conflict {
  const { identity, file, resource, path, reason, values } = clash;
  const id = createHash('sha256')
    .update(`${identity}\0${path ?? ''}`)
    .digest('hex')
    .slice(0, 12);
  const fields = Object.entries({ resource, path, ...values, resolution }).filter(
    ([, value]) => value !== undefined,
  );
  return { id, file, ...Object.fromEntries(fields), reason, took };
}

/** Decides conflicts, and keeps the record of them. */
export class Ledger {
  readonly conflicts: Conflict[] = [];
  readonly notes: Note[] = [];
  wantsRendering = false;

  constructor(
    private readonly standing: Side,
    private readonly choices?: ReadonlyMap<string, Choice>,
  ) {}

  decide(clash: Clash): Choice {
    const conflict = conflictOf(clash, this.standing);
    this.conflicts.push(conflict);
    return this.choices?.get(conflict.id) ?? this.standing;
  }

  /** Upstream's side stands whatever was asked for. */
  overrule(clash: Clash): void {
    this.conflicts.push(conflictOf(clash, 'upstream', 'policy'));
  }

  note(place: Place, message: string): void {
    this.notes.push({ ...place, message });
  }
}

/** Why a thing that isn't on both sides any more, or differs between them, is a conflict. */
export function reasonFor({ base, upstream, local }: Three<unknown>): string {
  if (upstream === undefined) return 'removed upstream and edited locally';
  if (local === undefined) return 'removed locally and changed upstream';
  return base === undefined
    ? 'added on both sides, differently'
    : 'changed on both sides, differently';
}
