import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AddReviews1798156820000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      UPDATE repositories SET approval =
        ('{"approvers": [], "requiredChecks": [], "autoApprove": null}' || approval::jsonb)::json;

      ALTER TABLE packages ADD published_labels jsonb NOT NULL DEFAULT '{}';

      ALTER TABLE revisions
        ADD reviewers jsonb NOT NULL DEFAULT '[]',
        ADD checks json NOT NULL DEFAULT '[]',
        ADD edited boolean NOT NULL DEFAULT false,
        ADD auto_approval json,
        ADD approved_under jsonb;
      CREATE INDEX revisions_proposals_idx ON revisions (position)
        WHERE lifecycle IN ('Proposed', 'DeletionProposed');

      CREATE TABLE comments (
        id uuid PRIMARY KEY,
        position bigserial,
        revision_id uuid NOT NULL REFERENCES revisions ON DELETE CASCADE,
        by text NOT NULL,
        at timestamptz NOT NULL,
        text text NOT NULL,
        step text,
        file text,
        line integer,
        digest text NOT NULL
      );
      CREATE INDEX ON comments (revision_id, position);`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE comments;
      DROP INDEX revisions_proposals_idx;
      ALTER TABLE revisions
        DROP reviewers, DROP checks, DROP edited, DROP auto_approval, DROP approved_under;
      ALTER TABLE packages DROP published_labels`);
  }
}
