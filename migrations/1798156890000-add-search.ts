import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AddSearch1798156890000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE search_facts (
        package_id uuid PRIMARY KEY REFERENCES packages ON DELETE CASCADE,
        stamp text NOT NULL,
        facts text NOT NULL
      )`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE search_facts');
  }
}
