import type { MigrationInterface, QueryRunner } from 'typeorm';

const UP = `
  CREATE TABLE rollouts (
    id uuid PRIMARY KEY,
    position bigserial,
    package_id uuid NOT NULL REFERENCES packages ON DELETE CASCADE,
    repository text COLLATE "C" NOT NULL,
    package text COLLATE "C" NOT NULL,
    revision_id uuid NOT NULL,
    number integer NOT NULL,
    cluster text COLLATE "C",
    is_latest boolean NOT NULL,
    state text NOT NULL,
    message text,
    tries integer NOT NULL,
    due_at timestamptz,
    depends_on jsonb NOT NULL,
    progress json,
    report json NOT NULL,
    health json,
    created_by text NOT NULL,
    created_at timestamptz NOT NULL,
    finished_at timestamptz
  );
  CREATE INDEX ON rollouts (position);
  CREATE INDEX ON rollouts (package_id);
  CREATE INDEX ON rollouts (repository, package, position);
  CREATE UNIQUE INDEX ON rollouts (repository, package) WHERE is_latest;
  CREATE INDEX ON rollouts (cluster, due_at, position) WHERE due_at IS NOT NULL;
  CREATE INDEX ON rollouts USING gin (depends_on) WHERE state = 'Waiting';`;

export class AddRollouts1798156930000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(UP);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE rollouts');
  }
}
