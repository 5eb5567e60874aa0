/** A version of the source is stored as its revision's number, which is never used twice. */
import { Column, Entity, ForeignKey, Generated, Index, PrimaryColumn, Unique } from 'typeorm';
import type { Gate, GateRule } from '#contract/bulk-updates.js';
import type { StageRule } from '#contract/tracks.js';
import type { Narrowing, Reach } from '#kernel/rights/caller.js';
import { NAME, VERSION } from '#platform/database/naming.js';

const CASCADE = { onDelete: 'CASCADE' } as const;

/** It names packages by their ids, so that a renamed one stays in its stage. */
export interface StoredSelector {
  readonly repository?: string;
  readonly labelSelector?: string;
  readonly upstreamId?: string;
  readonly upstreamPackageId?: string;
  readonly packageIds?: readonly string[];
}

export interface StoredStage extends Omit<StageRule, 'select'> {
  readonly select: StoredSelector;
}

@Entity('tracks')
@Unique(['name'])
@Index(['sourceId'])
export class TrackEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column(NAME) name!: string;
  @Column(VERSION) version!: number;
  @Column('uuid') @ForeignKey('packages', CASCADE) sourceId!: string;
  @Column('integer') start!: number;
  @Column('json') gate!: GateRule;
  @Column('json') stages!: readonly StoredStage[];
  /** Stages select within what the saver could read then, so a lost grant takes no package out. */
  @Column('json') reach!: Reach;
  @Column('text') savedBy!: string;
  /** It comes from the token that the track was saved with. */
  @Column('json', { nullable: true }) narrowing!: Narrowing | null;
  @Column('timestamptz') savedAt!: Date;
}

@Entity('track_members')
@Index(['packageId'])
export class MemberEntity {
  @PrimaryColumn('uuid') @ForeignKey(() => TrackEntity, CASCADE) trackId!: string;
  @PrimaryColumn('uuid') @ForeignKey('packages', CASCADE) packageId!: string;
  /** A package that has left has none. It is still followed, since it may come back. */
  @Column('text', { nullable: true }) stage!: string | null;
  /** This was the number of its own latest revision when it joined. */
  @Column('integer') joinedAt!: number;
}

/** A delivery is one target of a promotion. In an undo it goes from a version to an earlier one. */
@Entity('track_deliveries')
@Index(['packageId', 'trackId', 'serial'])
@Index(['revisionId'])
export class DeliveryEntity {
  @PrimaryColumn('uuid') updateId!: string;
  @PrimaryColumn('integer') position!: number;
  @Column('bigint') @Generated('increment') serial!: string;
  @Column('uuid') @ForeignKey(() => TrackEntity, CASCADE) trackId!: string;
  @Column('uuid') @ForeignKey('packages', CASCADE) packageId!: string;
  @Column('integer') fromNumber!: number;
  @Column('integer') toNumber!: number;
  @Column('uuid', { nullable: true }) revisionId!: string | null;
  /** Its revision was published, or it needed none. */
  @Column('boolean') isReceived!: boolean;
}

/** From its own revision `since` on, a package holds that version of the source. The last counts. */
@Entity('track_receipts')
@Index(['packageId', 'trackId', 'since', 'serial'])
export class ReceiptEntity {
  @PrimaryColumn('bigint') @Generated('increment') serial!: string;
  @Column('uuid') @ForeignKey(() => TrackEntity, CASCADE) trackId!: string;
  @Column('uuid') @ForeignKey('packages', CASCADE) packageId!: string;
  @Column('integer') since!: number;
  @Column('integer') holds!: number;
  /** The package needed no change in this bulk update. */
  @Column('uuid', { nullable: true }) unchangedIn!: string | null;
}

/** A version has a row once every package of the stage has held it at the same time. */
@Entity('track_gates')
export class StageGateEntity {
  @PrimaryColumn('uuid') @ForeignKey(() => TrackEntity, CASCADE) trackId!: string;
  @PrimaryColumn('text') stage!: string;
  @PrimaryColumn('integer') number!: number;
  @Column('json') gate!: Gate;
  @Column('boolean') isPassed!: boolean;
}

/** A hold withdraws the versions between its two numbers. Adding one waits for no lock. */
@Entity('track_holds')
@Index(['trackId'])
export class HoldEntity {
  @PrimaryColumn('bigint') @Generated('increment') serial!: string;
  @Column('uuid') @ForeignKey(() => TrackEntity, CASCADE) trackId!: string;
  @Column('text') stage!: string;
  @Column('integer') above!: number;
  @Column('integer') upTo!: number;
  @Column('text') cause!: 'rollback' | 'undo' | 'deletion';
  @Column('text') by!: string;
  @Column('timestamptz') at!: Date;
}

/** Each row calls for a look at the track, and one run answers many. */
@Entity('track_wakes')
@Index(['trackId'])
export class TrackWakeEntity {
  @PrimaryColumn('bigint') @Generated('increment') serial!: string;
  @Column('uuid') trackId!: string;
}

export const TRACK_ENTITIES = [
  TrackEntity,
  MemberEntity,
  DeliveryEntity,
  ReceiptEntity,
  StageGateEntity,
  HoldEntity,
  TrackWakeEntity,
];
