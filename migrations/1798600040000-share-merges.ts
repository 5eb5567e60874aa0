import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A merge that is stored already keeps its sides and its whole report in its own row. */
export class ShareMerges1798600040000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE merges ADD base_id uuid REFERENCES revisions, ADD upstream_id uuid REFERENCES revisions,
        ADD local_id uuid REFERENCES revisions, ADD sections json NOT NULL DEFAULT '[]';
      CREATE INDEX ON merges (base_id);
      CREATE INDEX ON merges (upstream_id);
      CREATE INDEX ON merges (local_id)`);
    // A small package's row is mostly hashes, and the attempt to compress it costs more than the insert.
    await runner.query('ALTER TABLE revisions SET (toast_tuple_target = 4080)');
  }

  down(): Promise<void> {
    return Promise.reject(
      new Error('Merges that share their sides and reports have no earlier shape.'),
    );
  }
}
