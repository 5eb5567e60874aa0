import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A content that is stored already has no parts, and stays whole. */
export class AddBlobParts1798600060000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE blob_parts (
        hash text COLLATE "C" PRIMARY KEY,
        bytes bytea NOT NULL,
        unused_since timestamptz
      );
      ALTER TABLE blobs ADD parts bytea;
      ALTER TABLE uploads ADD parts bytea`);
  }

  /** The checks refuse to drop parts that a content needs. */
  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE blobs ADD CHECK (parts IS NULL);
      ALTER TABLE uploads ADD CHECK (parts IS NULL);
      ALTER TABLE blobs DROP parts;
      ALTER TABLE uploads DROP parts;
      DROP TABLE blob_parts`);
  }
}
