/** Migrations make the schema, and a test holds the entities to it. */

import { Column, Entity, ForeignKey, Generated, Index, PrimaryColumn, Unique } from 'typeorm';
import type { Problem } from '#contract/common.js';
import type { Outline } from '#platform/contents/parts.js';
import { NAME } from '#platform/database/naming.js';
import type { Author } from '../rights/author.js';
import type { Narrowing } from '../rights/caller.js';
import { NamesContents } from './content-holders.js';

@Entity('blobs')
export class BlobEntity implements Outline {
  @PrimaryColumn(NAME) hash!: string;
  @Column('bytea') bytes!: Buffer;
  @Column('bytea', { nullable: true }) parts!: Buffer | null;
}

@Entity('blob_parts')
export class BlobPartEntity {
  @PrimaryColumn(NAME) hash!: string;
  @Column('bytea') bytes!: Buffer;
  @Column('timestamptz', { nullable: true }) unusedSince!: Date | null;
}

@Entity('unused_blobs')
export class UnusedBlobEntity {
  @PrimaryColumn(NAME) hash!: string;
  @Column('timestamptz') since!: Date;
}

@Entity('purged_contents')
export class PurgedContentEntity {
  @PrimaryColumn(NAME) hash!: string;
}

/** An operation is a write that a worker does, or one that is remembered for its idempotency key. */
@Entity('operations')
@Unique(['actor', 'idempotencyKey'])
@Index(['createdAt'])
export class OperationEntity implements Author {
  @PrimaryColumn('uuid') id!: string;
  @Column('text') name!: string;
  @Column('text') actor!: string;
  @Column('text') requestId!: string;
  @Column('json', { nullable: true }) narrowing?: Narrowing | null;
  @Column('text', { nullable: true }) idempotencyKey!: string | null;
  /** It stands for the name and the input, where there is a key. */
  @Column('text', { nullable: true }) fingerprint!: string | null;
  @Column('text') state!: 'Pending' | 'Succeeded' | 'Failed';
  @Column('json', { nullable: true }) @NamesContents() plan!: object | null;
  @Column('json', { nullable: true }) result!: unknown;
  @Column('json', { nullable: true }) error!: Problem | null;
  @Column('timestamptz') createdAt!: Date;
}

@Entity('uploads')
export class UploadEntity implements Outline {
  @PrimaryColumn('uuid')
  @ForeignKey(() => OperationEntity, { onDelete: 'CASCADE' })
  operationId!: string;
  @PrimaryColumn(NAME) hash!: string;
  @Column('bytea') bytes!: Buffer;
  @Column('bytea', { nullable: true }) parts!: Buffer | null;
}

abstract class JournalColumns {
  @Column('timestamptz') at!: Date;
  @Column('text') actor!: string;
  @Column('text') action!: string;
  @Column('text') target!: string;
  @Column('text', { nullable: true }) repository!: string | null;
  @Column('text', { nullable: true }) package!: string | null;
  @Column('json') detail!: unknown;
}

@Entity('audit_records')
@Index(['repository', 'id'])
@Index(['repository', 'package', 'id'])
@Index(['actor', 'id'])
@Index(['action', 'id'])
@Index(['at'])
export class AuditRecordEntity extends JournalColumns {
  @PrimaryColumn('bigint') @Generated('increment') id!: string;
  @Column('text') requestId!: string;
}

@Entity('events')
export class EventEntity extends JournalColumns {
  /** Numbers start at 1, have no gaps, and follow the order of commit. The driver gives them as text. */
  @PrimaryColumn('bigint') number!: string;
}

/** It has one row. */
@Entity('event_counter')
export class EventCounterEntity {
  @PrimaryColumn('integer') id!: number;
  @Column('bigint') last!: string;
}

export const KERNEL_ENTITIES = [
  BlobEntity,
  BlobPartEntity,
  UnusedBlobEntity,
  PurgedContentEntity,
  OperationEntity,
  UploadEntity,
  AuditRecordEntity,
  EventEntity,
  EventCounterEntity,
];
