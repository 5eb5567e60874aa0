import { Column, Entity, ForeignKey, Generated, Index, PrimaryColumn } from 'typeorm';

@Entity('comments')
@Index(['revisionId', 'position'])
export class CommentEntity {
  @PrimaryColumn('uuid') id!: string;
  @Column('bigint') @Generated('increment') position!: string;
  @Column('uuid') @ForeignKey('revisions', { onDelete: 'CASCADE' }) revisionId!: string;
  @Column('text') by!: string;
  @Column('timestamptz') at!: Date;
  @Column('text') text!: string;
  @Column('text', { nullable: true }) step!: string | null;
  @Column('text', { nullable: true }) file!: string | null;
  @Column('integer', { nullable: true }) line!: number | null;
  @Column('text') digest!: string;
}
