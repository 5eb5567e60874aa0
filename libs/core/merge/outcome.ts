/** What a merge reports. All of it is plain JSON, so it can be stored and served as it is. */
import type { Json } from '../yaml/json.js';

export type Side = 'local' | 'upstream';
export type OnConflict = Side | 'fail';

/** A file, a resource in it, or a field of that resource. */
export interface Place {
  readonly file: string;
  /** `Kind/namespace/name`, or `Kind/name`. */
  readonly resource?: string;
  readonly path?: string;
}

export interface Conflict extends Place {
  /** The same for the same clash in every copy of a blueprint. */
  readonly id: string;
  readonly reason: string;
  /** A value is left out where that side doesn't have it. A file's value is its text. */
  readonly base?: Json;
  readonly upstream?: Json;
  readonly local?: Json;
  /** The side that the result holds. */
  readonly took: Side;
  /** How it was settled; absent while it is open. `policy` is a lock or a required function. */
  readonly resolution?: Side | 'value' | 'accepted' | 'policy';
}

export interface Change extends Place {
  readonly change: 'added' | 'changed' | 'removed';
  readonly before?: Json;
  readonly after?: Json;
}

/** Something that the merge decided without a conflict: a rename, an order, a comment. */
export interface Note extends Place {
  readonly message: string;
}
