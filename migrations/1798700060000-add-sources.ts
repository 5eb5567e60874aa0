import type { MigrationInterface, QueryRunner } from 'typeorm';

const TABLES = `
  CREATE TABLE sources (
    id uuid PRIMARY KEY,
    repository text COLLATE "C" NOT NULL REFERENCES repositories ON DELETE CASCADE,
    name text COLLATE "C" NOT NULL,
    kind text NOT NULL,
    spec json NOT NULL,
    version integer NOT NULL DEFAULT next_version(),
    saved_by text NOT NULL,
    narrowing json,
    saved_at timestamptz NOT NULL,
    sealed_credential text,
    taken json,
    refused text,
    newest text,
    newest_in_range text,
    is_behind boolean NOT NULL DEFAULT false,
    wants_renewal boolean NOT NULL DEFAULT false,
    owes_update boolean NOT NULL DEFAULT false,
    update_id uuid,
    requested integer NOT NULL DEFAULT 0,
    completed integer NOT NULL DEFAULT 0,
    failures integer NOT NULL DEFAULT 0,
    error json,
    checked_at timestamptz,
    due_at timestamptz NOT NULL,
    UNIQUE (repository, name)
  );

  CREATE TABLE source_proposals (
    revision_id uuid PRIMARY KEY REFERENCES revisions ON DELETE CASCADE,
    source_id uuid NOT NULL REFERENCES sources ON DELETE CASCADE,
    package_id uuid NOT NULL,
    release text NOT NULL
  );
  CREATE INDEX ON source_proposals (source_id, package_id);

  CREATE TABLE source_rejections (
    source_id uuid REFERENCES sources ON DELETE CASCADE,
    release text,
    package_id uuid REFERENCES packages ON DELETE CASCADE,
    rejected_at timestamptz NOT NULL,
    PRIMARY KEY (source_id, release, package_id)
  );
  CREATE INDEX ON source_rejections (package_id);
`;

export class AddSources1798700060000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLES);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE source_rejections, source_proposals, sources');
  }
}
