import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A group that is stored already keeps its whole change in its own row. */
export class ShareGroupChanges1798600040001 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`ALTER TABLE bulk_groups ADD sections json NOT NULL DEFAULT '[]'`);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('Groups that share their changes have no earlier shape.'));
  }
}
