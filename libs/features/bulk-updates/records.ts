import type { BulkGroup } from '#contract/bulk-groups.js';
import type { Outcome, RevisionCounts } from '#contract/bulk-updates.js';
import type { GroupChange } from '#core/fleet/distinct-change.js';
import type { PackageKey, RevisionName } from '#core/lifecycle/refs.js';
import type { Lifecycle } from '#core/lifecycle/steps.js';
import type { Reach } from '#kernel/rights/caller.js';
import type { RecordOf } from '#platform/database/columns.js';
import type { PackageEntity } from '#revisions/storage/entities.js';
import type { PackageFilter, RevisionRecord } from '#revisions/storage/records.js';
import type { BulkTargetEntity, BulkUpdateEntity, TargetStateColumns } from './entities.js';

export type UpdateRecord = RecordOf<BulkUpdateEntity, 'position'>;
export type TargetState = RecordOf<TargetStateColumns>;
export type TargetDefinition = RecordOf<
  BulkTargetEntity,
  'updateId' | Exclude<keyof TargetState, 'position'>
>;

export type ResultState = Omit<TargetState, 'joined'> & { readonly joined: number | null };

export interface TargetRecord extends TargetDefinition, TargetState {
  /** This is its package's latest published revision. */
  readonly latestId: string | null;
}

export interface PreviewedTarget extends Pick<
  TargetState,
  'position' | 'outcome' | 'digest' | 'groupKey'
> {
  readonly change: GroupChange | null;
}

export interface ListedTarget extends Omit<TargetRecord, 'latestId' | 'preview' | 'operation'> {
  readonly revision: RevisionName | null;
  readonly lifecycle: Lifecycle | null;
}

export interface TargetFilter {
  readonly within?: Reach;
  readonly outcome?: Outcome;
  readonly group?: string;
  readonly wave?: number;
  readonly joinedBy?: number;
}

export interface TargetCount extends Pick<
  RecordOf<BulkTargetEntity>,
  'updateId' | 'wave' | 'outcome'
> {
  readonly isWithin: boolean;
  readonly count: number;
}

export interface RevisionCount extends Pick<TargetCount, 'updateId' | 'wave' | 'count'> {
  readonly standing: keyof RevisionCounts;
}

export interface BulkGroupRecord extends Pick<
  BulkGroup,
  'key' | 'version' | 'size' | 'counts' | 'held'
> {
  readonly change: GroupChange;
  readonly examples: BulkGroup['examples'];
}

/** A candidate is a package, with what selecting needs to know of it. */
export interface PackageMatch
  extends
    PackageKey,
    Pick<RecordOf<PackageEntity>, 'id' | 'labels' | 'latestId' | 'upstreamPackageId'> {
  readonly upstreamLatestId: string | null;
}

export interface CandidateFilter extends PackageFilter {
  readonly keys?: readonly PackageKey[];
  readonly upstreamPackageIds?: readonly string[];
}

export interface HeldCount extends Pick<RevisionRecord, 'repository' | 'freezes'> {
  readonly updateId: string;
  readonly count: number;
}
