import type { MigrationInterface, QueryRunner } from 'typeorm';

const TABLES = `
  CREATE TABLE bulk_updates (
    id uuid PRIMARY KEY,
    position bigserial,
    actor text NOT NULL,
    request_id text NOT NULL,
    state text NOT NULL,
    settings json NOT NULL,
    progress json NOT NULL,
    created_at timestamptz NOT NULL,
    finished_at timestamptz
  );
  CREATE INDEX ON bulk_updates (position);

  CREATE TABLE bulk_targets (
    update_id uuid REFERENCES bulk_updates,
    position integer,
    repository text COLLATE "C" NOT NULL,
    package text COLLATE "C" NOT NULL,
    wave integer NOT NULL,
    parent integer,
    is_followed boolean NOT NULL,
    operation json,
    stage text NOT NULL,
    outcome text NOT NULL,
    reason json,
    revision_id uuid,
    digest text,
    group_key text COLLATE "C",
    placeholders json NOT NULL,
    joined integer NOT NULL,
    preview json,
    PRIMARY KEY (update_id, position)
  );
  CREATE INDEX ON bulk_targets (update_id, stage, wave) WHERE stage <> 'settled';
  CREATE INDEX ON bulk_targets (update_id, parent) WHERE parent IS NOT NULL;
  CREATE INDEX ON bulk_targets (update_id, group_key, position) WHERE group_key IS NOT NULL;
  CREATE INDEX ON bulk_targets (revision_id) WHERE stage IN ('open', 'aside');

  CREATE TABLE bulk_groups (
    update_id uuid REFERENCES bulk_updates,
    key text COLLATE "C",
    change json NOT NULL,
    PRIMARY KEY (update_id, key)
  );`;

export class AddBulkUpdates1798156870000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLES);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE bulk_groups, bulk_targets, bulk_updates');
  }
}
