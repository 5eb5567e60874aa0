import type { MigrationInterface, QueryRunner } from 'typeorm';

const REPOSITORY = `repository text COLLATE "C" NOT NULL REFERENCES repositories ON DELETE CASCADE`;

export class AddGitServing1798156900000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE main_commits (
        ${REPOSITORY},
        position integer,
        id text COLLATE "C" NOT NULL,
        at timestamptz NOT NULL,
        text text NOT NULL,
        PRIMARY KEY (repository, position),
        UNIQUE (repository, id)
      );

      CREATE TABLE main_entries (
        ${REPOSITORY},
        package text COLLATE "C",
        since integer,
        until integer NOT NULL,
        tree text NOT NULL,
        manifest json NOT NULL,
        PRIMARY KEY (repository, package, since)
      );
      CREATE INDEX ON main_entries (repository, since);
      CREATE INDEX ON main_entries (repository, until);

      CREATE TABLE main_backlog (
        ${REPOSITORY},
        id bigserial,
        package text COLLATE "C" NOT NULL,
        PRIMARY KEY (repository, id)
      );
      INSERT INTO main_backlog (repository, package)
      SELECT repository, name FROM packages WHERE latest_id IS NOT NULL;

      CREATE INDEX revisions_tag_commit_idx ON revisions (commit) WHERE commit IS NOT NULL`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP INDEX revisions_tag_commit_idx;
      DROP TABLE main_backlog, main_entries, main_commits`);
  }
}
