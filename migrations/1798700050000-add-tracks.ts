import type { MigrationInterface, QueryRunner } from 'typeorm';

const TABLES = `
  ALTER TABLE revisions ADD restored_number integer;

  CREATE TABLE tracks (
    id uuid PRIMARY KEY,
    name text COLLATE "C" NOT NULL UNIQUE,
    version integer NOT NULL DEFAULT next_version(),
    source_id uuid NOT NULL REFERENCES packages ON DELETE CASCADE,
    start integer NOT NULL,
    gate json NOT NULL,
    stages json NOT NULL,
    reach json NOT NULL,
    saved_by text NOT NULL,
    narrowing json,
    saved_at timestamptz NOT NULL
  );
  CREATE INDEX ON tracks (source_id);

  CREATE TABLE track_members (
    track_id uuid REFERENCES tracks ON DELETE CASCADE,
    package_id uuid REFERENCES packages ON DELETE CASCADE,
    stage text,
    joined_at integer NOT NULL,
    PRIMARY KEY (track_id, package_id)
  );
  CREATE INDEX ON track_members (package_id);

  CREATE TABLE track_deliveries (
    update_id uuid,
    position integer,
    serial bigserial NOT NULL,
    track_id uuid NOT NULL REFERENCES tracks ON DELETE CASCADE,
    package_id uuid NOT NULL REFERENCES packages ON DELETE CASCADE,
    from_number integer NOT NULL,
    to_number integer NOT NULL,
    revision_id uuid,
    is_received boolean NOT NULL,
    PRIMARY KEY (update_id, position)
  );
  CREATE INDEX ON track_deliveries (package_id, track_id, serial);
  CREATE INDEX ON track_deliveries (revision_id);

  CREATE TABLE track_receipts (
    serial bigserial PRIMARY KEY,
    track_id uuid NOT NULL REFERENCES tracks ON DELETE CASCADE,
    package_id uuid NOT NULL REFERENCES packages ON DELETE CASCADE,
    since integer NOT NULL,
    holds integer NOT NULL,
    unchanged_in uuid
  );
  CREATE INDEX ON track_receipts (package_id, track_id, since, serial);

  CREATE TABLE track_gates (
    track_id uuid REFERENCES tracks ON DELETE CASCADE,
    stage text,
    number integer,
    gate json NOT NULL,
    is_passed boolean NOT NULL,
    PRIMARY KEY (track_id, stage, number)
  );

  CREATE TABLE track_holds (
    serial bigserial PRIMARY KEY,
    track_id uuid NOT NULL REFERENCES tracks ON DELETE CASCADE,
    stage text NOT NULL,
    above integer NOT NULL,
    up_to integer NOT NULL,
    cause text NOT NULL,
    by text NOT NULL,
    at timestamptz NOT NULL
  );
  CREATE INDEX ON track_holds (track_id);

  CREATE TABLE track_wakes (
    serial bigserial PRIMARY KEY,
    track_id uuid NOT NULL
  );
  CREATE INDEX ON track_wakes (track_id);`;

export class AddTracks1798700050000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLES);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE track_wakes, track_holds, track_gates, track_receipts, track_deliveries,
        track_members, tracks;
      ALTER TABLE revisions DROP restored_number;`);
  }
}
