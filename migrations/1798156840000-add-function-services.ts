import type { MigrationInterface, QueryRunner } from 'typeorm';

const UP = `
  CREATE TABLE function_services (
    name text COLLATE "C" PRIMARY KEY,
    image text COLLATE "C" NOT NULL UNIQUE,
    url text NOT NULL,
    sealed_token text,
    summary text,
    config_schema json,
    updated_at timestamptz NOT NULL
  );`;

export class AddFunctionServices1798156840000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(UP);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE function_services');
  }
}
