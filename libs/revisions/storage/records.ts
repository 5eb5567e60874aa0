import type { RemoteMode } from '#contract/remotes.js';
import type { Admission } from '#core/control/admission.js';
import type { WaivedField } from '#core/control/waivers.js';
import type { ApprovalRule } from '#core/lifecycle/approval.js';
import type { PackageKey, RevisionName } from '#core/lifecycle/refs.js';
import type { Lifecycle } from '#core/lifecycle/steps.js';
import type { MergeReport } from '#core/merge/outcome.js';
import type { Three } from '#core/merge/sides.js';
import type { MergeSides } from '#core/revision/tasks.js';
import type { LabelRequirement } from '#core/selectors/labels.js';
import type { Reach } from '#kernel/rights/caller.js';
import type { Versioned } from '#kernel/storage/versions.js';
import type { Split } from '#platform/contents/sections.js';
import type { RecordOf } from '#platform/database/columns.js';
import type { Stored } from '#platform/engine/tasks.js';
import type {
  CommentEntity,
  DefinitionEntity,
  HeadColumns,
  PackageEntity,
  RepositoryEntity,
  ReviewColumns,
  RevisionEntity,
  StateColumns,
} from './entities.js';
import type { KindFunctionRecord } from './values.js';

export type RepositoryRecord = RecordOf<RepositoryEntity>;
export type DefinitionRecord = RecordOf<DefinitionEntity>;
export type CommentRecord = RecordOf<CommentEntity, 'position'>;
export type StoredKindFunction = KindFunctionRecord & Versioned;

export interface MergeRecord<Report = MergeReport> {
  readonly sides: Stored<MergeSides>;
  readonly report: Report;
}

/** A merge comes from the engine with its report in sections, as it is stored. */
export type ComputedMerge = MergeRecord<Split<MergeReport>>;

/** These published revisions hold the files of a merge's sides. */
export type SideIds = Partial<Three<string>>;

export type PackageLabels = Pick<RecordOf<PackageEntity>, 'id' | 'labels'>;
export type LabelHistory = Pick<RecordOf<PackageEntity>, 'id' | 'labels' | 'publishedLabels'>;

export type LockedPackage = PackageKey &
  Pick<RecordOf<PackageEntity>, 'id' | 'latestId' | 'lastNumber'>;

export interface PackageRecord extends PackageKey, PackageLabels, Versioned {
  readonly latest: RevisionName | null;
  readonly upstream: RevisionName | null;
  readonly outdated: boolean;
  readonly createdAt: Date;
}

type Picked<K extends keyof RevisionEntity> = Readonly<Pick<RevisionEntity, K>>;

export type ReviewState = RecordOf<ReviewColumns>;
export type RevisionState = RecordOf<StateColumns>;
export type RevisionIdentity = RecordOf<HeadColumns, keyof StateColumns>;
export type RevisionFiles = Picked<'id' | 'manifest' | 'lastRendered' | 'blame'>;
export type StoredFiles = RevisionFiles &
  Picked<'repository' | 'packageId' | 'number' | 'version' | 'digest' | 'upstreamId'> & {
    /** It is null where the package has never had a waiver. */
    readonly waived: readonly WaivedField[] | null;
  };
export type Ancestor = Pick<StoredFiles, 'id' | 'number' | 'packageId' | 'manifest' | 'waived'>;
export type WorkspaceKey = Picked<'packageId' | 'workspace'>;

/** It is a revision without its files, and what that needs to know of its package and repository. */
export interface RevisionRecord extends RevisionState, RevisionIdentity, RevisionName {
  readonly upstream: RevisionName | null;
  readonly parent: RevisionName | null;
  readonly carriedFrom: RevisionName | null;
  readonly carriedTo: RevisionName | null;
  readonly latestId: string | null;
  /** Deleting the latest revision would put this one in its place. Other revisions have none. */
  readonly predecessor: RevisionName | null;
  readonly approvalRule: ApprovalRule;
  readonly freezes: RepositoryRecord['freezes'];
  readonly remoteMode: RemoteMode | null;
  /** A source writes its package, and nobody else does. */
  readonly isVendored: boolean;
  /** It stands for the steps that the repository adds now. The render holds the one it was made with. */
  readonly admissionStamp: string | null;
  /** These include all of its package's waivers that were live when it was read. */
  readonly liveWaiverIds: readonly string[];
  /** Its proposed deletion would bring back what its predecessor holds by waivers. */
  readonly restoresWaived?: readonly WaivedField[] | null;
}

export const UNAPPROVED = {
  approvals: [],
  autoApproval: null,
  approvedUnder: null,
  heldAt: null,
} as const;

export const REWRITTEN = { ...UNAPPROVED, edited: true } as const;

export const UNREVIEWED: ReviewState = {
  ...UNAPPROVED,
  lifting: null,
  retirement: null,
  title: null,
  proposedBy: null,
  reviewers: [],
  checks: [],
  rejection: null,
  edited: false,
};

export interface StampedAdmission {
  readonly admission: Admission;
  /** The stamp changes with the admission, and is null where that has no steps. */
  readonly stamp: string | null;
}

export interface PackageFilter {
  readonly within?: Reach;
  readonly repository?: string;
  readonly labels?: readonly LabelRequirement[];
  readonly upstreamId?: string;
  readonly upstreamPackageId?: string;
  readonly outdated?: boolean;
  /** A package's ref must contain this. */
  readonly search?: string;
}

export interface RevisionFilter {
  readonly within?: Reach;
  readonly repository?: string;
  readonly packageId?: string;
  readonly lifecycle?: Lifecycle;
  /** With this, a deletion's author is whoever proposed it. */
  readonly inReview?: boolean;
  readonly workspace?: string;
  readonly upstreamId?: string;
  readonly author?: string;
  /** Either value takes only drafts. */
  readonly failing?: boolean;
}

export interface InboxFilter {
  readonly user: string;
  /** These entries of `approvers` and `reviewers` stand for the user. */
  readonly names: readonly string[];
  readonly readable: Reach;
  readonly approvable: Reach;
  readonly repository?: string;
  readonly requested?: boolean;
  readonly deletions?: boolean;
}
