import type { MigrationInterface, QueryRunner } from 'typeorm';

const UP = `
  CREATE TABLE clusters (
    name text COLLATE "C" PRIMARY KEY,
    description text NOT NULL,
    labels json NOT NULL,
    delivery text NOT NULL,
    server text NOT NULL,
    context text NOT NULL,
    sealed_kubeconfig text NOT NULL,
    status json NOT NULL,
    schemas json NOT NULL,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL
  );

  CREATE TABLE cluster_repositories (
    cluster text COLLATE "C" REFERENCES clusters ON DELETE CASCADE,
    repository text COLLATE "C" REFERENCES repositories ON DELETE CASCADE,
    PRIMARY KEY (cluster, repository)
  );
  CREATE INDEX ON cluster_repositories (repository);

  ALTER TABLE repositories ADD cluster text COLLATE "C";`;

export class AddClusters1798156920000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(UP);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(
      'ALTER TABLE repositories DROP cluster; DROP TABLE cluster_repositories, clusters',
    );
  }
}
