import type { MigrationInterface, QueryRunner } from 'typeorm';

const UP = `
  CREATE TABLE dry_runs (
    id uuid PRIMARY KEY REFERENCES revisions ON DELETE CASCADE,
    cluster text COLLATE "C" NOT NULL,
    ticket uuid NOT NULL,
    review_digest text NOT NULL,
    state text NOT NULL,
    requested_at timestamptz NOT NULL,
    result json
  );
  CREATE INDEX ON dry_runs (cluster, state, requested_at);`;

export class AddDryRuns1798156920010 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(UP);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE dry_runs');
  }
}
