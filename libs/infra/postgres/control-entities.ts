import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('kind_functions')
export class KindFunctionEntity {
  @PrimaryColumn({ type: 'text', collation: 'C' }) name!: string;
  @Column('json') registration!: unknown;
}
