import { Column, Entity, ForeignKey, Generated, Index, PrimaryColumn, Unique } from 'typeorm';
import type { VariantSetSpec, VariantState } from '#contract/variant-sets.js';
import type { Labels } from '#core/selectors/labels.js';
import type { Shape } from '#core/variants/shape.js';
import type { Narrowing } from '#kernel/rights/caller.js';
import type { RecordOf } from '#platform/database/columns.js';
import { NAME, VERSION } from '#platform/database/naming.js';
import type { OwnDraft } from '../bulk-updates/values.js';

export interface VariantSettings {
  readonly labels: Labels;
  readonly shape: Shape;
}

interface VariantGoal extends VariantSettings {
  readonly upstreamId: string;
}

/** The package holds `before` until the set's last attempt is published, and `after` from then on. */
export interface VariantAttempt {
  /** The attempt was to reach this. The same is not tried twice, unless someone clears it. */
  readonly wish: VariantGoal | null;
  /** It is null where the package was not the set's. */
  readonly before: VariantSettings | null;
  readonly after: VariantSettings | null;
  /** These were the package and its latest revision at the time. */
  readonly packageId: string | null;
  readonly latestId: string | null;
  readonly draft: OwnDraft | null;
  readonly isUndone: boolean;
}

export interface TargetFault {
  /** The message tells of this repository, which a selector found. */
  readonly repository?: string;
  readonly message: string;
}

export interface SetStatus {
  readonly upstream: { readonly id: string; readonly ref: string } | null;
  readonly problem: string | null;
  readonly faults: readonly TargetFault[];
  readonly counts: Readonly<Record<string, number>>;
  readonly lastAction: string | null;
  readonly lastActionAt: string | null;
  readonly lastUpdate: string | null;
}

@Entity('variant_sets')
@Unique(['repository', 'name'])
@Index(['follows'])
export class VariantSetEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column(NAME) @ForeignKey('repositories') repository!: string;
  @Column(NAME) name!: string;
  @Column(VERSION) version!: number;
  @Column('json') spec!: VariantSetSpec;
  /** This is the upstream's `repo/package`. */
  @Column(NAME) follows!: string;
  @Column('text') savedBy!: string;
  /** It comes from the token that the set was saved with. */
  @Column('json', { nullable: true }) narrowing!: Narrowing | null;
  @Column('timestamptz') savedAt!: Date;
  @Column('json') status!: SetStatus;
}

/** A variant has no foreign key to its package, which may go, or be yet to come. */
@Entity('variants')
@Index(['repository', 'package'], { unique: true, where: 'update_id IS NOT NULL' })
@Index(['package', 'repository'])
export class VariantEntity {
  @PrimaryColumn('uuid')
  @ForeignKey(() => VariantSetEntity, { onDelete: 'CASCADE' })
  setId!: string;
  @PrimaryColumn(NAME) repository!: string;
  @PrimaryColumn(NAME) package!: string;
  @Column('text') state!: VariantState;
  @Column('json', { nullable: true }) reason!: { readonly message: string } | null;
  @Column('boolean') deletesOnRemoval!: boolean;
  /** The set has proposed its deletion. */
  @Column('boolean') isDeleting!: boolean;
  /** The set has given the package these labels, and not taken them back. */
  @Column('json') labels!: Labels;
  /** Once this is set, no other set can have the package. */
  @Column('uuid', { nullable: true }) updateId!: string | null;
  @Column('integer', { nullable: true }) position!: number | null;
  @Column('json', { nullable: true }) lastTry!: VariantAttempt | null;
}

/** A set remembers each package that has left it, so that it can take the package back. */
@Entity('variant_orphans')
@Index(['setId'])
export class OrphanEntity {
  @PrimaryColumn('uuid') @ForeignKey('packages', { onDelete: 'CASCADE' }) packageId!: string;
  @Column('uuid') @ForeignKey(() => VariantSetEntity, { onDelete: 'CASCADE' }) setId!: string;
  @Column('json') variant!: RecordOf<VariantEntity, 'setId'>;
}

/** Each row calls for a reconciliation. Adding one waits for no lock, and one run answers many. */
@Entity('variant_wakes')
@Index(['setId'])
export class VariantWakeEntity {
  @PrimaryColumn('bigint') @Generated('increment') id!: string;
  @Column('uuid') setId!: string;
}

export const VARIANT_ENTITIES = [VariantSetEntity, VariantEntity, OrphanEntity, VariantWakeEntity];
