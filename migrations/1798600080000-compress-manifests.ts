import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A PostgreSQL that was built without lz4 keeps its default. */
function compressWith(runner: QueryRunner, method: string): Promise<void> {
  return runner.query(`
    DO $$ BEGIN
      IF EXISTS (SELECT FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)) THEN
        EXECUTE 'ALTER TABLE revisions ALTER manifest SET COMPRESSION ${method}';
      END IF;
    END $$`) as Promise<void>;
}

/** Each edit writes its draft's manifest, which lz4 makes as small in a quarter of the time. */
export class CompressManifests1798600080000 implements MigrationInterface {
  up(runner: QueryRunner): Promise<void> {
    return compressWith(runner, 'lz4');
  }

  down(runner: QueryRunner): Promise<void> {
    return compressWith(runner, 'default');
  }
}
