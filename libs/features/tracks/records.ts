import type { PackageKey, RevisionName } from '#core/lifecycle/refs.js';
import type { RecordOf } from '#platform/database/columns.js';
import type { TargetState } from '../bulk-updates/records.js';
import type {
  DeliveryEntity,
  HoldEntity,
  ReceiptEntity,
  StageGateEntity,
  TrackEntity,
} from './entities.js';

export type DeliveryRecord = RecordOf<DeliveryEntity, 'serial'>;
export type ReceiptRecord = RecordOf<ReceiptEntity, 'serial'>;
export type GateRecord = RecordOf<StageGateEntity>;
export type HoldRecord = RecordOf<HoldEntity, 'serial'>;

export interface PublishedPackage extends PackageKey {
  readonly id: string;
  readonly latestId: string | null;
  readonly latestNumber: number;
  readonly latestDigest: string | null;
}

export interface TrackRecord extends RecordOf<TrackEntity> {
  readonly source: PublishedPackage;
}

/** It tells how a package's last delivery stands. */
export interface LastDelivery
  extends
    Pick<DeliveryRecord, 'updateId' | 'fromNumber' | 'toNumber' | 'isReceived'>,
    Pick<TargetState, 'outcome' | 'reason' | 'revisionId' | 'digest'> {
  readonly serial: number;
  /** Its revision exists, and is unpublished. */
  readonly isOpen: boolean;
  /** Its revision was rejected, or another was published since it started. */
  readonly isStuck: boolean;
  readonly isCancelled: boolean;
  readonly isUndone: boolean;
}

export interface Member extends PublishedPackage {
  /** The selectors of these stages match it. It belongs to the last, which gets a change latest. */
  readonly matches: readonly string[];
  readonly stage: string;
  readonly holds: number;
  /** It is null until the package is stored as a member. */
  readonly joinedAt: number | null;
  readonly storedStage: string | null;
  readonly delivery: LastDelivery | null;
}

/** A package has this place in a track. */
export interface Membership {
  readonly track: Pick<TrackRecord, 'id' | 'name'> & { readonly source: PackageKey };
  readonly packageId: string;
  /** It is `source` for the source, and null for a package that has left. */
  readonly stage: string | null;
  readonly latestNumber: number;
}

/** It asks which version a package held when its own latest revision had this number. */
export interface Moment {
  readonly trackId: string;
  readonly packageId: string;
  readonly number: number;
}

/** A member's published revision that did not come from the source. */
export interface StageEdit {
  readonly packageId: string;
  readonly revision: RevisionName;
  readonly parent: RevisionName;
  readonly title: string | null;
  /** They stand for the content of both. */
  readonly digests: string;
  /** The source has published a carry of it, or of some of its changes. */
  readonly isCarriedBack: boolean;
}
