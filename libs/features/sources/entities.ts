import { Column, Entity, ForeignKey, Index, PrimaryColumn, Unique } from 'typeorm';
import type { Release, Source, SourceError, SourceSpec } from '#contract/sources.js';
import type { Narrowing } from '#kernel/rights/caller.js';
import { NAME, VERSION } from '#platform/database/naming.js';

const CASCADE = { onDelete: 'CASCADE' } as const;

export interface TakenRelease extends Release {
  /** It came from this address. */
  readonly address: string;
  /** It stands for all of the spec that the release's files follow from. */
  readonly recipe: string;
}

@Entity('sources')
@Unique(['repository', 'name'])
export class SourceEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column(NAME) @ForeignKey('repositories', CASCADE) repository!: string;
  @Column(NAME) name!: string;
  @Column('text') kind!: Source['kind'];
  @Column('json') spec!: SourceSpec;
  @Column(VERSION) version!: number;
  @Column('text') savedBy!: string;
  /** It comes from the token that the source was saved with. */
  @Column('json', { nullable: true }) narrowing!: Narrowing | null;
  @Column('timestamptz') savedAt!: Date;
  @Column('text', { nullable: true }) sealedCredential!: string | null;
  @Column('json', { nullable: true }) taken!: TakenRelease | null;
  /** This version could not be rendered, so a poll doesn't fetch it again. */
  @Column('text', { nullable: true }) refused!: string | null;
  @Column('text', { nullable: true }) newest!: string | null;
  @Column('text', { nullable: true }) newestInRange!: string | null;
  @Column('boolean', { default: false }) isBehind!: boolean;
  @Column('boolean', { default: false }) wantsRenewal!: boolean;
  /** Its `then` has yet to start for the release that it has taken. */
  @Column('boolean', { default: false }) owesUpdate!: boolean;
  @Column('uuid', { nullable: true }) updateId!: string | null;
  /** It counts the times that a check was asked for, and `completed` those that one has answered. */
  @Column('integer', { default: 0 }) requested!: number;
  @Column('integer', { default: 0 }) completed!: number;
  @Column('integer', { default: 0 }) failures!: number;
  @Column('json', { nullable: true }) error!: SourceError | null;
  @Column('timestamptz', { nullable: true }) checkedAt!: Date | null;
  @Column('timestamptz') dueAt!: Date;
}

/** Each row is an unpublished revision that one of a source's updates made. */
@Entity('source_proposals')
@Index(['sourceId', 'packageId'])
class SourceProposalEntity {
  @PrimaryColumn('uuid') @ForeignKey('revisions', CASCADE) revisionId!: string;
  @Column('uuid') @ForeignKey(() => SourceEntity, CASCADE) sourceId!: string;
  @Column('uuid') packageId!: string;
  @Column('text') release!: string;
}

/** A row outlasts the rejected draft, which is mostly discarded. */
@Entity('source_rejections')
@Index(['packageId'])
class SourceRejectionEntity {
  @PrimaryColumn('uuid') @ForeignKey(() => SourceEntity, CASCADE) sourceId!: string;
  @PrimaryColumn('text') release!: string;
  @PrimaryColumn('uuid') @ForeignKey('packages', CASCADE) packageId!: string;
  @Column('timestamptz') rejectedAt!: Date;
}

export const SOURCE_ENTITIES = [SourceEntity, SourceProposalEntity, SourceRejectionEntity];
