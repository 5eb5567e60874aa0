/** Every way to change a package is one intent. It names revisions that its maker has looked up. */
import type { File } from '#contract/revisions.js';
import type { Reading } from '#core/bindings/source.js';
import type { PackageKey } from '#core/lifecycle/refs.js';
import type { OnConflict } from '#core/merge/outcome.js';
import type { FunctionCall, ImportInput, Resolution, Strategy } from '#core/revision/tasks.js';
import type { EditInput, ReviewRequest } from '#core/tasks.js';
import type { Reshape } from '#core/variants/shape.js';
import type { Manifest } from '#platform/contents/manifest.js';
import type { ProposalNote } from '../lifecycle/step.js';
import type { Submission } from '../lookups/transfer.js';
import type { RevisionRecord } from '../storage/records.js';
import type { Placement } from './placement.js';

export type Destination = Pick<Placement, 'repository' | 'package' | 'workspace' | 'labels'>;

interface WithReviewRequest {
  /** With this, the result says how it departs from others, so that they can be grouped. */
  readonly review?: ReviewRequest;
}

interface ForNewDraft extends WithReviewRequest {
  readonly destination: Destination;
}

interface ForDraft extends WithReviewRequest {
  readonly draft: RevisionRecord;
  /** The writer has read this version of it. */
  readonly version?: number;
}

export interface FilesIntent extends ForNewDraft {
  readonly kind: 'files';
  readonly files: readonly File[];
  /** The files come from this revision. */
  readonly base?: RevisionRecord;
  readonly skipUnchanged?: boolean;
  readonly onlyIfNew?: boolean;
}

export interface ImportIntent extends ForNewDraft {
  readonly kind: 'import';
  readonly files: readonly File[];
  readonly format: ImportInput['kind'];
  /** A vendor's package has no edits to keep, so the input replaces what it holds. */
  readonly isVendors?: boolean;
}

export interface CloneIntent extends ForNewDraft {
  readonly kind: 'clone';
  readonly upstream: RevisionRecord;
  readonly deployment: boolean;
  readonly context: Readonly<Record<string, string>>;
  readonly reshape?: Reshape;
  /** The clone is made anew in this draft. */
  readonly replaces?: RevisionRecord;
}

export interface CopyIntent extends ForNewDraft {
  readonly kind: 'copy';
  readonly source: RevisionRecord;
  /** A rollback follows the latest revision, and is proposed and approved as far as rights allow. */
  readonly rollback?: ProposalNote;
}

export interface RebaseIntent extends ForNewDraft {
  readonly kind: 'rebase';
  readonly local: RevisionRecord;
  readonly upstream: RevisionRecord;
  /** By default the base is the present upstream. */
  readonly base?: RevisionRecord;
  readonly onConflict?: OnConflict;
  readonly strategy?: Strategy;
  readonly reshape?: Reshape;
  /** In a preview, the upstream's next revision is stored nowhere yet. */
  readonly unstored?: {
    readonly manifests: readonly Manifest[];
    readonly upstreamId: string | null;
  };
}

/** This is the change between two revisions of one package. */
export interface CarriedChange {
  readonly from: RevisionRecord;
  readonly to: RevisionRecord;
  readonly toUpstream: RevisionRecord | undefined;
}

export interface CarryIntent extends ForNewDraft, CarriedChange {
  readonly kind: 'carry';
  readonly local: RevisionRecord;
  readonly only?: readonly string[];
  readonly onConflict?: OnConflict;
  readonly skipUnchanged?: boolean;
}

/** It merges the way from `undone` back to `earlier` into `local`. */
export interface RevertIntent extends ForNewDraft {
  readonly kind: 'revert';
  readonly local: RevisionRecord;
  readonly undone: RevisionRecord;
  readonly earlier: RevisionRecord;
}

/** It starts a draft from `local` with one change that the engine makes. */
export interface ReviseIntent extends ForNewDraft {
  readonly kind: 'revise';
  readonly local: RevisionRecord;
  readonly change:
    | { readonly kind: 'function'; readonly call: FunctionCall }
    | { readonly kind: 'edit'; readonly edit: EditInput['edit'] }
    /** The values whose waivers have ended go back to the locked ones. */
    | { readonly kind: 'return' }
    | { readonly kind: 'readings'; readonly readings: Readonly<Record<string, Reading>> };
}

export interface EditIntent extends ForDraft {
  readonly kind: 'edit';
  readonly change:
    | { readonly kind: 'files'; readonly submit: (stored: Manifest) => Submission }
    | { readonly kind: 'function'; readonly call: FunctionCall };
}

export interface ResolveIntent extends ForDraft {
  readonly kind: 'resolve';
  readonly resolutions: readonly Resolution[];
}

export interface RefreshIntent extends ForDraft {
  readonly kind: 'refresh';
  readonly onConflict: OnConflict;
}

export interface RenderIntent extends ForDraft {
  readonly kind: 'render';
}

export interface DetachIntent extends ForDraft {
  readonly kind: 'detach';
}

export type Intent =
  | FilesIntent
  | ImportIntent
  | CloneIntent
  | CopyIntent
  | RebaseIntent
  | CarryIntent
  | RevertIntent
  | ReviseIntent
  | EditIntent
  | ResolveIntent
  | RefreshIntent
  | RenderIntent
  | DetachIntent;

export function packageOf(intent: Intent): PackageKey {
  return 'draft' in intent ? intent.draft : intent.destination;
}
