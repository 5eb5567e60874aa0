import { Column, Entity, PrimaryColumn } from 'typeorm';
import { NAME } from './naming.js';

@Entity('kind_functions')
export class KindFunctionEntity {
  @PrimaryColumn(NAME) name!: string;
  @Column('json') registration!: unknown;
}
