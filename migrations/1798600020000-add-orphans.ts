import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AddOrphans1798600020000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE variant_orphans (
        package_id uuid PRIMARY KEY REFERENCES packages ON DELETE CASCADE,
        set_id uuid NOT NULL REFERENCES variant_sets ON DELETE CASCADE,
        variant json NOT NULL
      );
      CREATE INDEX ON variant_orphans (set_id)`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE variant_orphans');
  }
}
