import { expect, it } from 'vitest';
import { Client } from '#client/client.js';
import { describeWith } from '../../support/components.js';
import { useServer } from '../../support/server.js';
import { bearer } from './transports.js';

describeWith('postgres', 'tokens and the audit log, on real processes', () => {
  const server = useServer('postgres', { STEMMA_LOG_LEVEL: 'debug' });

  async function tokenFor(user: string, client = server.client) {
    await client.call('createUser', { name: user });
    const { id, secret } = await client.call('createToken', { name: 'test', user });
    return { id, secret: secret! };
  }

  it('shuts a caller out of every process at once, and keeps their secret nowhere', async () => {
    const { api: second, url } = await server.anotherApi();
    const { id, secret } = await tokenFor('leaver', new Client({ url, token: server.token }));
    const status = async () =>
      (await fetch(`${url}/api/v1/whoami`, { headers: bearer(secret) })).status;
    expect(await status()).toBe(200);
    await server.cliJson('user', 'update', 'leaver', '--disabled');
    expect(await status()).toBe(401);
    await server.client.call('updateUser', { name: 'leaver', disabled: false });
    expect(await status()).toBe(200);
    await server.client.call('revokeToken', { id });
    expect(await status()).toBe(401);

    const [{ stored }] = await server.sql(
      `SELECT schema_to_xml('public', true, false, '') AS stored`,
    );
    expect(stored).toContain('createToken');
    const { stderr } = await second.stop();
    expect(stderr).toContain('/tokens');
    expect(stored + stderr).not.toContain(secret.slice('stemma_'.length));
  });

  it('exports every matching record once, over HTTP and with the CLI', async () => {
    await server.sql(`
      INSERT INTO audit_records (at, actor, request_id, action, target, detail)
      SELECT now(), 'filler', 'test', 'thing.made', n || E'\\n', '{}' FROM generate_series(1, 2500) n`);
    const get = (token: string, filter: string) =>
      fetch(`${server.url}/api/v1/audit/export?${filter}`, { headers: bearer(token) });
    const response = await get(server.token, 'actor=filler');
    expect(response.headers.get('content-type')).toBe('application/x-ndjson');
    const text = await response.text();
    expect(
      text
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line).target),
    ).toEqual(Array.from({ length: 2500 }, (_, index) => `${2500 - index}\n`));
    expect((await server.cli(['audit', 'export', '--actor', 'filler'])).stdout).toBe(text);

    expect(await (await get(server.token, 'actor=unknown')).text()).toBe('');
    expect((await get(server.token, 'since=yesterday')).status).toBe(400);
    expect((await get((await tokenFor('guest')).secret, '')).status).toBe(403);
    expect((await get('', '')).status).toBe(401);
  });
});
