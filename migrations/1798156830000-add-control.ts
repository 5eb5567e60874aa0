import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AddControl1798156830000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE repositories ADD policy json;
      ALTER TABLE revisions ADD blame json NOT NULL
        DEFAULT '{"origins":[{"kind":"edit"}],"exceptions":[]}';
      ALTER TABLE revisions ALTER blame DROP DEFAULT;
      CREATE TABLE kind_functions (
        name text COLLATE "C" PRIMARY KEY,
        registration json NOT NULL
      );`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE kind_functions;
      ALTER TABLE revisions DROP blame;
      ALTER TABLE repositories DROP policy;`);
  }
}
