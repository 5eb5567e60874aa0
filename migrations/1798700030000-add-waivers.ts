import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AddWaivers1798700030000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE waivers (
        id uuid PRIMARY KEY,
        position bigserial NOT NULL,
        package_id uuid NOT NULL REFERENCES packages ON DELETE CASCADE,
        blueprint_id uuid NOT NULL REFERENCES packages ON DELETE CASCADE,
        rule json NOT NULL,
        key text NOT NULL,
        change json NOT NULL,
        reason text NOT NULL,
        state text NOT NULL,
        expires_at timestamptz NOT NULL,
        requested_by text NOT NULL,
        requested_at timestamptz NOT NULL,
        granted json,
        ended json,
        owes_return boolean NOT NULL,
        return_id uuid REFERENCES revisions ON DELETE SET NULL,
        return_failure json
      );
      CREATE INDEX ON waivers (package_id);
      CREATE INDEX ON waivers (blueprint_id);
      CREATE INDEX ON waivers (return_id)`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE waivers');
  }
}
