import { Column, Entity, ForeignKey, Generated, Index, PrimaryColumn } from 'typeorm';
import type { BulkUpdate, Outcome } from '#contract/bulk-updates.js';
import type { Problem } from '#contract/common.js';
import type { GroupChange } from '#core/fleet/distinct-change.js';
import type { Author } from '#kernel/rights/author.js';
import type { Narrowing } from '#kernel/rights/caller.js';
import { NamesContents } from '#kernel/storage/content-holders.js';
import { NAME } from '#platform/database/naming.js';
import type { Section } from '#platform/contents/sections.js';
import type {
  PreviewResult,
  BulkProgress,
  TargetStage,
  TargetOperation,
  UpdateSettings,
} from './values.js';

@Entity('bulk_updates')
@Index(['position'])
export class BulkUpdateEntity implements Author {
  @PrimaryColumn('uuid') id!: string;
  @Column('bigint') @Generated('increment') position!: string;
  @Column('text') actor!: string;
  @Column('text') requestId!: string;
  @Column('json', { nullable: true }) narrowing?: Narrowing | null;
  @Column('text') state!: BulkUpdate['state'];
  @Column('json') settings!: UpdateSettings;
  @Column('json') progress!: BulkProgress;
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz', { nullable: true }) finishedAt!: Date | null;
}

/** A target is found by its position. The other columns change as the update goes on. */
export abstract class TargetStateColumns {
  @PrimaryColumn('integer') position!: number;
  @Column('text') stage!: TargetStage;
  @Column('text') outcome!: Outcome;
  @Column('json', { nullable: true }) reason!: Problem | null;
  @Column('uuid', { nullable: true }) revisionId!: string | null;
  @Column('text', { nullable: true }) digest!: string | null;
  @Column({ ...NAME, nullable: true }) groupKey!: string | null;
  @Column('json') placeholders!: Readonly<Record<string, string>>;
  /** It got this group and digest at this version of the update. */
  @Column('integer') joined!: number;
  @Column('json', { nullable: true }) @NamesContents() preview!: PreviewResult | null;
}

/** A target has no foreign key to its package or revision: either may go, or be yet to come. */
@Entity('bulk_targets')
@Index(['updateId', 'stage', 'wave'], { where: `stage <> 'settled'` })
@Index(['updateId', 'parent'], { where: `parent IS NOT NULL` })
@Index(['updateId', 'groupKey', 'position'], { where: `group_key IS NOT NULL` })
@Index(['revisionId'], { where: `stage IN ('open', 'aside')` })
export class BulkTargetEntity extends TargetStateColumns {
  @PrimaryColumn('uuid') @ForeignKey(() => BulkUpdateEntity) updateId!: string;
  @Column(NAME) repository!: string;
  @Column(NAME) package!: string;
  @Column('integer') wave!: number;
  /** In a cascade, it follows the target at this position. */
  @Column('integer', { nullable: true }) parent!: number | null;
  @Column('boolean') isFollowed!: boolean;
  @Column('json', { nullable: true }) operation!: TargetOperation | null;
}

@Entity('bulk_groups')
export class BulkGroupEntity {
  @PrimaryColumn('uuid') @ForeignKey(() => BulkUpdateEntity) updateId!: string;
  @PrimaryColumn(NAME) key!: string;
  /** It holds the entries that are in no section. */
  @Column('json') change!: GroupChange;
  @Column('json', { default: [] }) @NamesContents() sections!: readonly Section[];
}

export const BULK_ENTITIES = [BulkUpdateEntity, BulkTargetEntity, BulkGroupEntity];
