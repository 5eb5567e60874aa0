import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AddReservedNumbers1798156960000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE reserved_numbers (
        package_id uuid REFERENCES packages ON DELETE CASCADE,
        number integer,
        PRIMARY KEY (package_id, number)
      )`);
    // Nothing says which numbers tags have taken so far, so any gap of a tied repository may be one.
    await runner.query(`
      WITH tied AS (
        SELECT * FROM packages
        WHERE repository IN (SELECT repository FROM audit_records WHERE action = 'repository.tied')
      ), published AS (
        SELECT p.id, substring(target FROM '@v(\\d+)$')::int AS number
        FROM tied p JOIN audit_records made ON made.repository = p.repository AND made.package = p.name
        WHERE action = 'revision.published' AND made.at >= p.created_at
      )
      INSERT INTO reserved_numbers
      SELECT id, number - 1 FROM published WHERE number > 1
      UNION SELECT id, last_number FROM tied WHERE last_number > 0
      EXCEPT SELECT id, number FROM published`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE reserved_numbers');
  }
}
