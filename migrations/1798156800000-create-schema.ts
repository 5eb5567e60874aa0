import type { MigrationInterface, QueryRunner } from 'typeorm';

const PACKAGES = `
  CREATE TABLE repositories (
    name text COLLATE "C" PRIMARY KEY,
    description text NOT NULL,
    deployment boolean NOT NULL,
    approval json NOT NULL,
    created_at timestamptz NOT NULL
  );

  CREATE TABLE packages (
    id uuid PRIMARY KEY,
    repository text COLLATE "C" NOT NULL REFERENCES repositories,
    name text COLLATE "C" NOT NULL,
    labels jsonb NOT NULL,
    created_at timestamptz NOT NULL,
    last_number integer NOT NULL DEFAULT 0,
    latest_id uuid,
    upstream_id uuid,
    upstream_package_id uuid,
    UNIQUE (repository, name)
  );
  CREATE INDEX ON packages (upstream_package_id, repository, name);
  CREATE INDEX ON packages (upstream_id, repository, name);
  CREATE INDEX ON packages USING gin (labels);

  CREATE TABLE revisions (
    id uuid PRIMARY KEY,
    position bigserial,
    package_id uuid NOT NULL REFERENCES packages,
    repository text COLLATE "C" NOT NULL,
    workspace text COLLATE "C" NOT NULL,
    origin text NOT NULL,
    labels json NOT NULL,
    created_at timestamptz NOT NULL,
    number integer,
    lifecycle text NOT NULL,
    version integer NOT NULL,
    digest text NOT NULL,
    upstream_id uuid REFERENCES revisions,
    parent_id uuid REFERENCES revisions,
    render json NOT NULL,
    conflicts json NOT NULL,
    title text,
    proposed_by text,
    approvals json NOT NULL,
    rejection json,
    authors json NOT NULL,
    commit text,
    updated_at timestamptz NOT NULL,
    published_at timestamptz,
    published_by text,
    manifest json NOT NULL,
    last_rendered json,
    UNIQUE (package_id, workspace),
    UNIQUE (package_id, number)
  );
  CREATE INDEX ON revisions (position);
  CREATE INDEX ON revisions (package_id, position);
  CREATE INDEX ON revisions (repository, position);
  CREATE INDEX ON revisions (repository, lifecycle, position);
  CREATE INDEX ON revisions (lifecycle, position);
  CREATE INDEX ON revisions (workspace, position);
  CREATE INDEX ON revisions (upstream_id, position);
  CREATE INDEX ON revisions (parent_id);

  CREATE TABLE merges (
    id uuid PRIMARY KEY REFERENCES revisions ON DELETE CASCADE,
    sides json NOT NULL,
    report json NOT NULL
  );

  CREATE TABLE blobs (
    hash text COLLATE "C" PRIMARY KEY,
    bytes bytea NOT NULL
  );

  CREATE TABLE definitions (
    name text COLLATE "C" PRIMARY KEY,
    "group" text NOT NULL,
    kind text NOT NULL,
    hash text COLLATE "C" NOT NULL REFERENCES blobs,
    updated_at timestamptz NOT NULL,
    UNIQUE ("group", kind)
  );`;

const WORK = `
  CREATE TABLE operations (
    id uuid PRIMARY KEY,
    name text NOT NULL,
    actor text NOT NULL,
    request_id text NOT NULL,
    idempotency_key text,
    fingerprint text,
    state text NOT NULL,
    plan json,
    result json,
    error json,
    created_at timestamptz NOT NULL,
    UNIQUE (actor, idempotency_key)
  );
  CREATE INDEX ON operations (created_at);

  CREATE TABLE uploads (
    operation_id uuid REFERENCES operations ON DELETE CASCADE,
    hash text COLLATE "C",
    bytes bytea NOT NULL,
    PRIMARY KEY (operation_id, hash)
  );

  CREATE TABLE workers (
    id text PRIMARY KEY,
    alive_until timestamptz NOT NULL
  );`;

const JOURNAL_COLUMNS = `
    at timestamptz NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    target text NOT NULL,
    repository text,
    package text,
    detail json NOT NULL`;

const ACCOUNTABILITY = `
  CREATE TABLE audit_records (id bigserial PRIMARY KEY, request_id text NOT NULL, ${JOURNAL_COLUMNS});
  CREATE INDEX ON audit_records (repository, id);
  CREATE INDEX ON audit_records (actor, id);

  CREATE TABLE events (number bigint PRIMARY KEY, ${JOURNAL_COLUMNS});
  CREATE TABLE event_counter (id integer PRIMARY KEY, last bigint NOT NULL);
  INSERT INTO event_counter VALUES (1, 0);

  CREATE TABLE tokens (
    name text COLLATE "C" PRIMARY KEY,
    hash text NOT NULL UNIQUE,
    subject text NOT NULL,
    admin boolean NOT NULL
  );`;

export class CreateSchema1798156800000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const statements of [PACKAGES, WORK, ACCOUNTABILITY]) await runner.query(statements);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE tokens, event_counter, events, audit_records, workers, uploads, operations,
        definitions, blobs, merges, revisions, packages, repositories`);
  }
}
