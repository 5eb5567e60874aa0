/** These types describe what the `json` and `text` columns of bulk updates hold. */
import type { BulkRequest, BulkUpdate, Wave } from '#contract/bulk-updates.js';
import type { FieldEdit, ImageMove } from '#core/fleet/edits.js';
import type { ImageUpdate } from '#core/fleet/image-update.js';
import type { OnConflict } from '#core/merge/outcome.js';
import type { FunctionCall, Strategy } from '#core/revision/tasks.js';
import type { Labels } from '#core/selectors/labels.js';
import type { Reshape } from '#core/variants/shape.js';
import type { Manifest } from '#platform/contents/manifest.js';

export interface RebaseOperation {
  readonly kind: 'rebase';
  /** It is a revision's id. In a cascade, a target goes to its parent's result instead. */
  readonly to: string | null;
  readonly onConflict?: OnConflict;
  readonly strategy?: Strategy;
  /** The target may move to `to` even if it is a copy of another package, or of none. */
  readonly mayAdopt: boolean;
}

export interface CarryOperation {
  readonly kind: 'carry';
  /** These are the ids of two revisions of the source. */
  readonly from: string;
  readonly to: string;
  readonly onConflict?: OnConflict;
}

export interface VariantOperation {
  readonly kind: 'variant';
  /** It is a revision's id. */
  readonly to: string;
  readonly reshape: Reshape;
  readonly labels: Labels;
  /** It is set for a package with nothing published. An existing draft is written anew. */
  readonly clone?: { readonly deployment: boolean; readonly draft: OwnDraft | null };
}

/** It names a draft, and the content that the set gave it. */
export interface OwnDraft {
  readonly id: string;
  readonly digest: string;
}

export type TargetOperation =
  | RebaseOperation
  | CarryOperation
  | VariantOperation
  | { readonly kind: 'function'; readonly call: FunctionCall }
  | { readonly kind: 'set'; readonly edit: FieldEdit }
  | { readonly kind: 'image'; readonly update: ImageUpdate }
  | { readonly kind: 'functionImage'; readonly move: ImageMove }
  | { readonly kind: 'revert'; readonly revisionId: string };

/** It ties a bulk update to the set that started it. */
interface VariantSetLink {
  readonly id: string;
  /** Undoing the update pins the set to this upstream revision. */
  readonly fallback: { readonly id: string; readonly ref: string };
}

/** It ties a bulk update to the stage of a track that it promotes, or whose promotion it undoes. */
export interface TrackLink {
  readonly id: string;
  readonly stage: string;
  /** This is the number of the source's revision that was promoted. */
  readonly number: number;
}

/** It ties a bulk update to the source whose new version it brings. */
interface SourceLink {
  readonly id: string;
  readonly release: string;
  /** These packages are left alone, with all that comes from them. */
  readonly rejectedBy: readonly string[];
}

/** This part of an update is set once. */
export interface UpdateSettings
  extends
    Pick<BulkRequest, 'until'>,
    Pick<BulkUpdate, 'title' | 'workspace' | 'expect' | 'undoes'> {
  /** The request is kept as it was given, to be shown. */
  readonly asked: {
    readonly select: BulkRequest['select'] & {
      readonly named?: number;
      readonly variantSet?: string;
      readonly track?: string;
      readonly stage?: string;
    };
    readonly operation: BulkRequest['operation'] & { readonly undo?: string };
  };
  /** It serves the targets that have no operation of their own. */
  readonly operation: TargetOperation | null;
  readonly cascade: boolean;
  readonly variantSet?: VariantSetLink;
  readonly track?: TrackLink;
  readonly source?: SourceLink;
  /** The update carries out this preview, which began at that time. */
  readonly previewed?: { readonly id: string; readonly at: string };
  readonly waves: NonNullable<BulkRequest['waves']>;
}

export interface BulkProgress extends Pick<
  BulkUpdate,
  'message' | 'waiting' | 'counts' | 'leftOut' | 'maxFailures'
> {
  /** Its targets aren't fixed yet. */
  readonly isSelecting: boolean;
  /** This is the last wave that has started. */
  readonly wave: number;
  readonly waves: readonly Omit<Wave, 'started' | 'revisions'>[];
  /** This many failures were there when it was last resumed. */
  readonly tolerated: number;
  /** It has paused once because this wave was discarded, so a resume goes past the wave. */
  readonly discardedWave?: number;
  /** It grows with each commit of results, in the order of commit. */
  readonly version: number;
  /** It says what the selection lacked. */
  readonly note: string | null;
  readonly undoneBy: string | null;
  /** This update carries out the preview. */
  readonly startedAs?: string;
}

/**
 * A stage is where a target stands in the schedule. `blocked` waits for the target that it follows,
 * and `waiting` for its wave. `open` and `aside` have a revision whose publication something waits
 * for; only `open` holds its wave.
 */
export type TargetStage =
  'blocked' | 'waiting' | 'queued' | 'resolving' | 'open' | 'aside' | 'settled';

/** A preview makes no revision, so a target's followers start from this result. */
export interface PreviewResult {
  /** The target's own manifest comes first, then those of its previewed upstreams. */
  readonly manifests: readonly Manifest[];
  /** This is the nearest upstream revision that is stored. */
  readonly upstreamId: string | null;
}
