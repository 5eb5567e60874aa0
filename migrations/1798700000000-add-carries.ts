import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AddCarries1798700000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE revisions ADD carried_from_id uuid REFERENCES revisions ON DELETE SET NULL,
        ADD carried_to_id uuid REFERENCES revisions ON DELETE SET NULL;
      CREATE INDEX revisions_carried_from_idx ON revisions (carried_from_id) WHERE carried_from_id IS NOT NULL;
      CREATE INDEX revisions_carried_to_idx ON revisions (carried_to_id) WHERE carried_to_id IS NOT NULL`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE revisions DROP carried_from_id, DROP carried_to_id');
  }
}
