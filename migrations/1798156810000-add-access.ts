import type { MigrationInterface, QueryRunner } from 'typeorm';

const UP = `
  CREATE TABLE users (
    name text COLLATE "C" PRIMARY KEY,
    kind text NOT NULL,
    description text NOT NULL,
    disabled boolean NOT NULL,
    provider_groups json NOT NULL,
    created_at timestamptz NOT NULL
  );
  INSERT INTO users VALUES ('admin', 'person', 'The built-in administrator', false, '[]', now());

  CREATE TABLE groups (
    name text COLLATE "C" PRIMARY KEY,
    description text NOT NULL,
    created_at timestamptz NOT NULL
  );

  CREATE TABLE memberships (
    "group" text COLLATE "C" REFERENCES groups ON DELETE CASCADE,
    "user" text COLLATE "C" REFERENCES users,
    PRIMARY KEY ("group", "user")
  );
  CREATE INDEX ON memberships ("user");

  CREATE TABLE grants (
    id text COLLATE "C" PRIMARY KEY,
    position bigserial NOT NULL,
    role text NOT NULL,
    "user" text COLLATE "C",
    "group" text COLLATE "C",
    repository text COLLATE "C" REFERENCES repositories ON DELETE CASCADE,
    path text COLLATE "C",
    created_at timestamptz NOT NULL
  );
  CREATE INDEX ON grants ("user");
  CREATE INDEX ON grants ("group");
  CREATE INDEX ON grants (repository);

  CREATE TABLE api_tokens (
    id uuid PRIMARY KEY,
    position bigserial NOT NULL,
    name text NOT NULL,
    hash text NOT NULL UNIQUE,
    "user" text COLLATE "C" NOT NULL REFERENCES users,
    created_at timestamptz NOT NULL,
    expires_at timestamptz,
    revoked_at timestamptz
  );
  CREATE INDEX ON api_tokens ("user", position);
  INSERT INTO api_tokens (id, name, hash, "user", created_at)
    SELECT '00000000-0000-0000-0000-000000000000', name, hash, subject, now() FROM tokens;
  DROP TABLE tokens;

  CREATE INDEX ON audit_records (repository, package, id);
  CREATE INDEX ON audit_records (action, id);
  CREATE INDEX ON audit_records (at);`;

const DOWN = `
  DROP INDEX audit_records_repository_package_id_idx, audit_records_action_id_idx, audit_records_at_idx;
  CREATE TABLE tokens (
    name text COLLATE "C" PRIMARY KEY,
    hash text NOT NULL UNIQUE,
    subject text NOT NULL,
    admin boolean NOT NULL
  );
  DROP TABLE api_tokens, grants, memberships, groups, users;`;

export class AddAccess1798156810000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(UP);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(DOWN);
  }
}
