import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AddRemotes1798156910000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE revisions ADD source json;

      CREATE TABLE remotes (
        repository text COLLATE "C" PRIMARY KEY REFERENCES repositories ON DELETE CASCADE,
        url text NOT NULL,
        normalised_url text COLLATE "C" NOT NULL,
        mode text NOT NULL,
        branch text NOT NULL,
        directory text NOT NULL,
        generation uuid NOT NULL,
        sealed_credential text,
        sealed_webhook_secret text,
        position bigint NOT NULL,
        requested integer NOT NULL DEFAULT 0,
        completed integer NOT NULL DEFAULT 0,
        failures integer NOT NULL DEFAULT 0,
        error json,
        head text,
        refs_digest text,
        synced_at timestamptz,
        due_at timestamptz NOT NULL
      );

      CREATE TABLE sightings (
        repository text COLLATE "C" REFERENCES remotes ON DELETE CASCADE,
        package text COLLATE "C",
        ref text COLLATE "C",
        tree text,
        target text,
        revision_id uuid,
        problem json,
        PRIMARY KEY (repository, package, ref)
      );
      CREATE INDEX sightings_problems_idx ON sightings (repository) WHERE problem IS NOT NULL;

      CREATE TABLE unresolved_locks (
        revision_id uuid PRIMARY KEY REFERENCES revisions ON DELETE CASCADE,
        repository text COLLATE "C" NOT NULL,
        package text COLLATE "C" NOT NULL,
        url text COLLATE "C" NOT NULL,
        path text NOT NULL,
        ref text NOT NULL,
        commit text NOT NULL,
        tried text,
        reason text
      );
      CREATE INDEX ON unresolved_locks (repository);
      CREATE INDEX ON unresolved_locks (url);`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE unresolved_locks, sightings, remotes;
      ALTER TABLE revisions DROP source`);
  }
}
