import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AddFreezes1798700020000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE repositories ADD COLUMN freezes json;
      ALTER TABLE revisions ADD COLUMN held_at timestamptz;
      CREATE INDEX ON revisions (repository, held_at) WHERE held_at IS NOT NULL`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE revisions DROP COLUMN held_at;
      ALTER TABLE repositories DROP COLUMN freezes`);
  }
}
