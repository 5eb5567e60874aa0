import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ChartHost, webChart } from '../support/charts.js';
import type { TestServer } from '../support/server.js';

const SECRET = `apiVersion: v1
kind: Secret
metadata:
  name: db
stringData:
  password: {{ randAlphaNum 16 | quote }}
`;

export function sourcesSuite(server: TestServer): void {
  const host = new ChartHost();
  beforeAll(() => host.start());
  afterAll(() => host.stop());

  it('goes from a chart to an edited, published site in four commands', async () => {
    await host.release('web', '1.0.0', webChart());
    const chart = ['--helm-repository', host.url, '--helm-chart', 'web', '--helm-version', '^1'];
    await server.cliJson('source', 'add', 'vendor', 'web', ...chart, '--blueprint', 'bases/web');
    await server.cliJson('repo', 'create', 'shops', '--deployment');
    await server.cliJson('clone', 'bases/web', 'shops/edge', 'edge');
    const file = path.join(server.folder, 'edge/deployment_web.yaml');
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('replicas: 1', 'replicas: 4'));
    const published = await server.cliJson('push', 'edge', '--publish');
    expect(published).toMatchObject({ ref: 'shops/edge@v1', upstream: { ref: 'bases/web@v1' } });
    const { files } = await server.client.call('getFiles', { id: 'shops/edge' });
    expect(files.map(({ content }) => content).join()).toContain('replicas: 4');

    const changed = await server.cliJson(
      'source',
      'set',
      'vendor',
      'web',
      '--helm-values',
      'replicas: 2',
      '--helm-version=',
    );
    expect(changed).toMatchObject({
      revision: { ref: 'vendor/web@v2' },
      range: '*',
      update: expect.any(String),
    });
    const shown = await server.cli(['source', 'get', 'vendor', 'web', '--reveal']);
    expect(shown.stdout).toMatch(/Values:\s+\{"replicas":2\}/);
    expect((await server.cli(['list', 'vendor/web'])).stdout).toMatch(/web@v2 +1\.0\.0~2 /);
  });

  it('imports a chart once, keeps its password the next time, and names a missing helm', async () => {
    await host.release('db', '1.0.0', { 'templates/secret.yaml': SECRET });
    await server.client.call('createRepository', { name: 'rendered' });
    const args = ['import', 'helm', 'db', 'rendered/db', '--repo', host.url, '--publish'];
    const env = { HOME: server.folder };
    expect((await server.cli(args, env)).stdout).toMatch(
      /db@v1 \(Published\)[^]*all copies share it/,
    );
    expect((await server.cli(args, env)).stdout).toContain('rendered/db@v1 stays as it is');
    const { code, stderr } = await server.cli(args, { PATH: server.folder });
    expect([code, stderr]).toEqual([1, expect.stringContaining('helm is not on the PATH')]);
  });
}
