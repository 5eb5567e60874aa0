import type { MigrationInterface, QueryRunner } from 'typeorm';

export class AddWebhooks1798156850000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE webhooks (
        name text COLLATE "C" PRIMARY KEY,
        url text NOT NULL,
        filter json NOT NULL,
        paused boolean NOT NULL,
        sealed_secret text NOT NULL,
        position bigint NOT NULL,
        created_at timestamptz NOT NULL
      );

      CREATE TABLE webhook_deliveries (
        id bigserial PRIMARY KEY,
        webhook text COLLATE "C" NOT NULL REFERENCES webhooks ON DELETE CASCADE,
        message_id text NOT NULL,
        action text NOT NULL,
        body text NOT NULL,
        manual boolean NOT NULL,
        state text NOT NULL,
        attempts json NOT NULL,
        due_at timestamptz NOT NULL,
        created_at timestamptz NOT NULL
      );
      CREATE INDEX ON webhook_deliveries (webhook, id);
      CREATE INDEX ON webhook_deliveries (webhook, state, manual DESC, id);
      CREATE INDEX ON webhook_deliveries (due_at);`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE webhook_deliveries, webhooks');
  }
}
