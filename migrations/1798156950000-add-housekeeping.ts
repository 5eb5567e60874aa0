import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AddHousekeeping1798156950000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE unused_blobs (
        hash text COLLATE "C" PRIMARY KEY,
        since timestamptz NOT NULL
      )`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE unused_blobs');
  }
}
