import pg from 'pg';
import { expect, it } from 'vitest';
import { describeWith } from './components.js';
import { createDatabase } from './postgres.js';

describeWith('postgres', 'test databases', () => {
  it('gives each caller an empty one', async () => {
    for (const url of await Promise.all([createDatabase(), createDatabase()])) {
      const client = new pg.Client(url);
      await client.connect();
      await expect(client.query('CREATE TABLE mine ()')).resolves.toBeDefined();
      await client.end();
    }
  });
});
