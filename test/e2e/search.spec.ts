import { beforeAll, expect, it } from 'vitest';
import { RARE, seedFleet } from '../../bench/support/seed.js';
import { describeWith } from '../support/components.js';
import { useServer } from '../support/server.js';

const SITES = 1100;

describeWith('postgres', 'search in a fleet that one request does not cover', () => {
  const server = useServer('postgres');
  beforeAll(() => seedFleet(server.client, server.databaseUrl!, SITES));

  it('gives an empty page with a cursor, which the client follows', async () => {
    const query = { repository: 'sites', kind: 'Missing' };
    const first = await server.client.call('searchResources', query);
    expect(first).toMatchObject({ items: [], examined: 1000, next: expect.any(String) });
    const all = await server.client.all('searchResources', { kind: 'ConfigMap', name: 'app' });
    expect(new Set(all.map((hit) => hit.package)).size).toBe(SITES + 3);
    expect(all).toHaveLength(SITES + 3);
  });

  it('judges a test that fails everywhere over all pages', async () => {
    const query = { repository: 'sites', kind: 'ConfigMap', test: 'object.dta.value == "one"' };
    expect(await server.client.call('searchResources', query)).toMatchObject({ untested: 1000 });
    await expect(server.client.all('searchResources', query)).rejects.toThrow(/wherever they ran/);
  });

  it('prints a table, and warns of what could not be tested', async () => {
    const { code, stdout, stderr } = await server.cli([
      'search',
      '--test',
      'object.data.value == "one"',
    ]);
    expect(code).toBe(0);
    expect(stdout.split('\n')).toEqual([
      'REVISION             FILE             RESOURCE',
      'blueprints/other@v1  settings.yaml:1  ConfigMap/app',
      `Found 1 in 1 of ${SITES + 3} published packages.`,
      '',
    ]);
    expect(stderr).toMatch(/^\d+ could not be tested. The first is blueprints\/other@v1 Kptfile:1/);
  });

  it('shows who is behind', async () => {
    const { stdout } = await server.cli(['upstream', 'list']);
    expect(stdout.split('\n').map((line) => line.split(/ {2,}/))).toEqual([
      ['UPSTREAM', 'LATEST', 'DOWNSTREAMS', 'BEHIND', 'IN USE'],
      ['blueprints/other', 'v1', `${RARE}`, '0', `v1: ${RARE}`],
      ['blueprints/webapp', 'v2', '1076', `${RARE}`, `v2: 1051, v1: ${RARE}`],
      [''],
    ]);
    expect(await server.client.all('summarizeUpstreams', { limit: 1 })).toHaveLength(2);
  });
});
