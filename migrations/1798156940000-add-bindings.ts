import type { MigrationInterface, QueryRunner } from 'typeorm';

const TABLES = `
  CREATE TABLE binding_consumers (
    package_id uuid PRIMARY KEY REFERENCES packages ON DELETE CASCADE,
    version integer NOT NULL,
    followed_id uuid,
    proposal_id uuid,
    last_try json,
    reported json NOT NULL
  );

  CREATE TABLE bindings (
    package_id uuid REFERENCES binding_consumers ON DELETE CASCADE,
    name text COLLATE "C",
    repository text COLLATE "C" NOT NULL,
    package text COLLATE "C" NOT NULL,
    reason text NOT NULL,
    proposal_id uuid,
    detail json NOT NULL,
    PRIMARY KEY (package_id, name)
  );
  CREATE INDEX ON bindings (repository, package);

  CREATE TABLE binding_sources (
    key text PRIMARY KEY,
    ref json NOT NULL,
    repository text COLLATE "C",
    package text COLLATE "C",
    version text,
    seen text,
    outage text,
    watcher uuid,
    watched_until timestamptz,
    used_at timestamptz NOT NULL
  );

  CREATE TABLE binding_uses (
    package_id uuid REFERENCES binding_consumers ON DELETE CASCADE,
    key text,
    paths json NOT NULL,
    PRIMARY KEY (package_id, key)
  );
  CREATE INDEX ON binding_uses (key);`;

export class AddBindings1798156940000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLES);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE binding_uses, binding_sources, bindings, binding_consumers');
  }
}
