import type { MigrationInterface, QueryRunner } from 'typeorm';

const UP = `
  CREATE TABLE former_names (
    package_id uuid NOT NULL REFERENCES packages ON DELETE CASCADE,
    last_record bigint NOT NULL,
    repository text COLLATE "C" NOT NULL,
    package text COLLATE "C" NOT NULL,
    PRIMARY KEY (package_id, last_record)
  );
  CREATE INDEX ON former_names (repository, package);
  CREATE TABLE former_tags (
    revision_id uuid NOT NULL REFERENCES revisions ON DELETE CASCADE,
    repository text COLLATE "C" NOT NULL REFERENCES repositories ON DELETE CASCADE,
    package text COLLATE "C" NOT NULL,
    version text COLLATE "C" NOT NULL,
    commit text NOT NULL,
    PRIMARY KEY (revision_id, repository, package)
  );
  CREATE INDEX ON former_tags (repository, package);
  CREATE INDEX ON former_tags (commit);
  ALTER TABLE revisions ADD retirement json;
  ALTER TABLE rollouts ADD is_removal boolean NOT NULL DEFAULT false`;

export class AddMoves1798700040000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(UP);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE former_names, former_tags;
      ALTER TABLE revisions DROP retirement;
      ALTER TABLE rollouts DROP is_removal`);
  }
}
