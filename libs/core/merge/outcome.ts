/** What a merge reports. All of it is plain JSON, so it can be stored and served as it is. */
import type { Json } from '../yaml/json.js';

export type Side = 'local' | 'upstream';
export type OnConflict = Side | 'fail';

export const SIDES: readonly Side[] = ['local', 'upstream'];
export const OTHER_SIDE = { local: 'upstream', upstream: 'local' } as const;

/** A file, a resource in it, or a field of that resource. */
export interface Place {
  readonly file: string;
  /** `Kind/namespace/name`, or `Kind/name`. */
  readonly resource?: string;
  readonly path?: string;
}

export interface Conflict extends Place {
  /** The same clash has the same id in every copy of a blueprint. */
  readonly id: string;
  /** The items, lines or inner field that are contested, where it isn't the whole list or text. */
  readonly part?: string;
  readonly reason: string;
  /** This is noted where the merge was no rebase. */
  readonly merge?: 'refresh' | 'undo' | 'carry';
  /** A value is left out where that side doesn't have it. A file's value is its text, and a part's is just that part. */
  readonly base?: Json;
  readonly upstream?: Json;
  readonly local?: Json;
  /** The side that the result holds. */
  readonly took: Side;
  /** An open conflict has no resolution. `policy` means a lock or a required function. */
  readonly resolution?: Side | 'value' | 'accepted' | 'policy';
}

export interface Change extends Place {
  readonly change: 'added' | 'changed' | 'removed';
  readonly before?: Json;
  readonly after?: Json;
  /** In a rebase onto another package, the change takes back an edit of the former upstream's own. */
  readonly undoesEdit?: boolean;
}

/** Something that the merge decided without a conflict: a rename, an order, a comment. */
export interface Note extends Place {
  readonly message: string;
}

export interface FunctionChange extends Change {
  readonly function: string;
}

/** An upstream change that didn't last, because a function or an override put another value there. */
export interface MaskedChange extends Place {
  readonly upstream?: Json;
  readonly value?: Json;
  /** The function, or `override`. */
  readonly by: string;
  /** Names the config to change. */
  readonly message: string;
}

export interface MergeReport {
  readonly fromUpstream: readonly Change[];
  readonly fromFunctions: readonly FunctionChange[];
  readonly masked: readonly MaskedChange[];
  readonly notes: readonly Note[];
}
