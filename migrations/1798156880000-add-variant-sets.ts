import type { MigrationInterface, QueryRunner } from 'typeorm';

const TABLES = `
  ALTER TABLE repositories ADD labels json NOT NULL DEFAULT '{}';
  ALTER TABLE repositories ALTER labels DROP DEFAULT;

  CREATE TABLE variant_sets (
    id uuid PRIMARY KEY,
    repository text COLLATE "C" NOT NULL REFERENCES repositories,
    name text COLLATE "C" NOT NULL,
    spec json NOT NULL,
    follows text COLLATE "C" NOT NULL,
    saved_by text NOT NULL,
    saved_at timestamptz NOT NULL,
    status json NOT NULL,
    UNIQUE (repository, name)
  );
  CREATE INDEX ON variant_sets (follows);

  CREATE TABLE variants (
    set_id uuid REFERENCES variant_sets ON DELETE CASCADE,
    repository text COLLATE "C",
    package text COLLATE "C",
    state text NOT NULL,
    reason json,
    deletes_on_removal boolean NOT NULL,
    is_deleting boolean NOT NULL,
    labels json NOT NULL,
    update_id uuid,
    position integer,
    last_try json,
    PRIMARY KEY (set_id, repository, package)
  );
  CREATE UNIQUE INDEX ON variants (repository, package) WHERE update_id IS NOT NULL;
  CREATE INDEX ON variants (package, repository);

  CREATE TABLE variant_wakes (
    id bigserial PRIMARY KEY,
    set_id uuid NOT NULL
  );
  CREATE INDEX ON variant_wakes (set_id);`;

export class AddVariantSets1798156880000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLES);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE variant_wakes, variants, variant_sets;
      ALTER TABLE repositories DROP labels;`);
  }
}
