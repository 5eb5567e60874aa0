import fs from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { runCli } from '../../bench/support/processes.js';
import { describeWith } from '../support/components.js';
import { exampleFolder, KPTFILE, textFiles } from '../support/examples.js';
import { QUICKEST_DATABASE } from '../support/postgres.js';
import { documents, kptfile, resource } from '../support/render.js';
import { scratchFolder } from '../support/scratch.js';
import { TestServer, useServer } from '../support/server.js';

const SETTINGS = {
  path: 'settings.yaml',
  content: documents(resource('v1', 'ConfigMap', { name: 'settings' }, { data: { a: 'one' } })),
};

const programs = fs.mkdtempSync(path.join(tmpdir(), 'stemma-programs-'));
const ALLOWED = { STEMMA_FUNCTION_PROGRAMS: path.join(programs, 'count') };
fs.writeFileSync(ALLOWED.STEMMA_FUNCTION_PROGRAMS, '#!/bin/sh\nsed "s/a: one/a: $1/"\n', {
  mode: 0o755,
});
afterAll(() => fs.rmSync(programs, { recursive: true }));

let packages = 0;
function draftWith(server: TestServer, step?: object) {
  const content = step ? kptfile({ mutators: [step] }) : KPTFILE.content;
  return server.client.call('createRevision', {
    repository: 'team',
    package: `app-${++packages}`,
    files: [{ path: 'Kptfile', content }, SETTINGS],
  });
}

async function settingsOf({ client }: TestServer, id: string) {
  const { files } = await client.call('getFiles', { id });
  return files.find((file) => file.path === SETTINGS.path)?.content;
}

describe('functions on a server', () => {
  const server = useServer(QUICKEST_DATABASE, ALLOWED);
  beforeAll(async () => void (await server.client.call('createRepository', { name: 'team' })));

  it.each([
    ['starlark', 'while True: pass', /step limit/],
    ['starlark', 'def f(): return f()\nf()', /depth limit/],
    ['starlark', 'a = []\nwhile True: a.append([len(a)] * 10000)', /memory limit/],
    ['javascript', 'for (;;);', /limit/],
    ['javascript', 'const f = () => f() + 1; f()', /limit/],
    ['javascript', 'const a = []; for (;;) a.push(new Uint8Array(1e7))', /limit/],
  ])('stop %s at "%s", and go on serving', async (image, source, message) => {
    const { id, render } = await draftWith(server, { image, configMap: { source } });
    expect(render.status).toBe('Failed');
    expect(render.results.filter(({ severity }) => severity === 'error')).toMatchObject([
      { code: 'FUNCTION_LIMIT_EXCEEDED', message: expect.stringMatching(message) },
    ]);
    expect(await settingsOf(server, id)).toBe(SETTINGS.content);
    const next = await draftWith(server, { image, configMap: { source: '1' } });
    expect(next.render.status).toBe('Succeeded');
  });

  it('run the programs that the operator lists, and no others', async () => {
    const { id } = await draftWith(server, { exec: 'count two' });
    expect(await settingsOf(server, id)).toContain('a: two');
    expect((await draftWith(server, { exec: 'cat' })).render.results).toMatchObject([
      {
        code: 'FUNCTION_UNAVAILABLE',
        message: expect.stringContaining('STEMMA_FUNCTION_PROGRAMS'),
      },
    ]);
    const { functions } = await server.cliJson('function', 'list');
    expect(functions).toContainEqual({
      name: 'count',
      field: 'exec',
      runtime: 'program',
      summary: null,
    });
  });

  it('take no service until the operator turns that on', async () => {
    const service = { image: 'example.com/fn/a', url: 'https://fn.example.com' };
    const { status, body } = await server.rest('PUT', '/function-services/a', service);
    expect([status, body.code]).toEqual([409, 'NOT_CONFIGURED']);
  });

  it('run once on a draft from the command line', async () => {
    const { id, ref } = await draftWith(server);
    const args = ['fn', 'eval', ref, '-i', 'set-labels', '--match-kind', 'ConfigMap', 'tier=web'];
    expect((await server.cli([...args, '--dry-run'])).stdout).toContain('+    tier: web');
    expect(await settingsOf(server, id)).toBe(SETTINGS.content);
    expect(await server.cli(args)).toMatchObject({ code: 0 });
    expect(await settingsOf(server, id)).toContain('tier: web');
  });
});

describeWith('postgres', 'functions on a worker', () => {
  const server = useServer('postgres', {
    STEMMA_THREAD_HEAP_MIB: '96',
    STEMMA_FUNCTION_REGISTERED_SERVICES: 'on',
  });
  beforeAll(async () => void (await server.client.call('createRepository', { name: 'team' })));

  it("end only their thread at its heap's limit", async () => {
    const source = 'a = []\nwhile True: a.append([len(a)] * 100)';
    await expect(
      draftWith(server, { image: 'starlark', configMap: { source } }),
    ).rejects.toMatchObject({
      code: 'LIMIT_EXCEEDED',
      message: expect.stringContaining('STEMMA_THREAD_HEAP_MIB'),
    });
    expect((await draftWith(server)).render.status).toBe('Succeeded');
  });

  it("keep a service's token sealed, and fail only its own steps if it can't be opened", async () => {
    const image = 'example.com/fn/a';
    const service = { name: 'a', image, url: server.url, token: 'token-of-the-service' };
    await server.client.call('registerFunctionService', service);
    const rows = await server.sql('SELECT * FROM function_services');
    expect(rows).toHaveLength(1);
    expect(JSON.stringify(rows)).not.toContain(service.token);
    await server.sql(`UPDATE function_services SET name = 'b'`);
    expect((await draftWith(server, { image })).render.results).toMatchObject([
      { code: 'FUNCTION_UNAVAILABLE', message: expect.stringContaining('STEMMA_SECRET_KEY') },
    ]);
    expect((await draftWith(server, { image: 'no-op' })).render.status).toBe('Succeeded');
  });
});

describe('functions on a folder', () => {
  it('run once with no Kptfile, and an outside program only where it is allowed', async () => {
    const folder = scratchFolder();
    const file = path.join(folder, SETTINGS.path);
    fs.writeFileSync(file, SETTINGS.content);
    const args = ['fn', 'eval', folder, '--exec', 'count two'];
    expect(await runCli(args)).toMatchObject({ code: 1 });
    expect((await runCli([...args, '--dry-run'], ALLOWED)).stdout).toContain('+  a: two');
    expect(fs.readFileSync(file, 'utf8')).toBe(SETTINGS.content);
    expect(await runCli(args, ALLOWED)).toMatchObject({ code: 0 });
    expect(fs.readFileSync(file, 'utf8')).toBe(SETTINGS.content.replace('one', 'two'));
  });

  it("take a config file and selectors, and don't run the pipeline", async () => {
    const [source, out] = [exampleFolder('v1'), scratchFolder()];
    const config = path.join(scratchFolder(), 'config.yaml');
    const data = { namespace: 'moved' };
    fs.writeFileSync(config, documents(resource('v1', 'ConfigMap', { name: 'c' }, { data })));
    const flags = ['--fn-config', config, '--exclude-kind', 'Deployment', '--out', out];
    await runCli(['fn', 'eval', source, '-i', 'set-namespace', ...flags]);
    const texts = new Map(textFiles(out).map((file) => [file.path, file.content]));
    expect(texts.get('network.yaml')).toContain('namespace: moved');
    expect(texts.get('deployment.yaml')).toContain('namespace: example');
  });

  it.each([
    [['fn', 'list'], { STEMMA_FUNCTION_TIMEOUT_SECONDS: 'soon' }, /TIMEOUT_SECONDS: "soon"/],
    [['serve'], { STEMMA_FUNCTION_PROGRAMS: path.join(programs, 'none') }, /PROGRAMS: .* missing/],
  ])('%j stops at a bad setting', async (args, settings, message) => {
    const ended = await runCli(args, { ...settings, STEMMA_PORT: '0' }, scratchFolder());
    expect(ended).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  });
});
