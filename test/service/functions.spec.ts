import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { describeOnADatabase } from '../support/postgres.js';
import { configMap, KPTFILE, problem, useStemma } from './harness.js';

const TOKEN = 'token-of-the-service';
const IMAGE = 'example.com/fn/scale';
const labelling = { image: 'set-labels', configMap: { tier: 'web' } };

const HARD_NAMESPACE = [
  {
    path: 'Kptfile',
    content: `${KPTFILE.content}  annotations: {config.kubernetes.io/local-config: "true"}
pipeline:
  mutators:
    - {image: set-namespace, configMap: {namespace: fixed}}
`,
  },
  {
    path: 'policy.yaml',
    content: `apiVersion: stemma.dev/v1
kind: PackagePolicy
metadata:
  name: policy
  annotations: {config.kubernetes.io/local-config: "true"}
spec:
  functions: [{name: set-namespace, control: hard}]
`,
  },
  configMap({ a: 'one' }),
];

/** Turns "one" into `word` for those who bring the token, and quotes the header at the others. */
async function service(word: string): Promise<string> {
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const { authorization } = request.headers;
    if (authorization === `Bearer ${TOKEN}`) response.end(body.replace('a: one', `a: ${word}`));
    else response.writeHead(401).end(`who is ${authorization}?`);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/fn`;
}

describeOnADatabase('functions', (kind) => {
  const stemma = useStemma(kind, { STEMMA_FUNCTION_REGISTERED_SERVICES: 'on' });
  let repository: string;
  beforeAll(async () => {
    repository = await stemma.repository();
  });

  it('previews a run without storing it, and then stores just that', async () => {
    const { id, version } = await stemma.draft(repository, 'previewed');
    const call = { id, ...labelling, selectors: [{ kind: 'ConfigMap' }] };
    const preview = await stemma.call('previewFunction', call);
    expect(preview).toMatchObject({
      version,
      render: { status: 'Succeeded' },
      files: [{ file: 'settings.yaml', patch: expect.stringContaining('+    tier: web') }],
    });
    expect(await stemma.call('getRevision', { id })).toMatchObject({ version });
    expect(await stemma.text(id)).not.toContain('tier');

    await stemma.call('evalFunction', { ...call, version });
    expect(await stemma.text(id)).toContain('  labels:\n    tier: web\n');
    expect(await stemma.text(id, 'Kptfile')).toBe(KPTFILE.content);
    await expect(stemma.call('evalFunction', { ...call, version })).rejects.toMatchObject(
      problem('STALE_VERSION'),
    );
  });

  it("holds a function's change to the policy, and renders what it adds", async () => {
    const files = HARD_NAMESPACE;
    const { id } = await stemma.call('createRevision', { repository, package: 'held', files });
    const moving = { id, image: 'set-namespace', configMap: { namespace: 'other' } };
    for (const name of ['previewFunction', 'evalFunction'] as const) {
      await expect(stemma.call(name, moving)).rejects.toMatchObject(
        problem('POLICY_VIOLATION', /metadata.namespace.*hard/),
      );
    }
    const config = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'added' } };
    await stemma.call('evalFunction', { id, image: 'upsert-resource', config });
    expect(await stemma.text(id, 'secret_added.yaml')).toContain('namespace: fixed');
  });

  it('refuses a run that fails or is malformed, and leaves the draft alone', async () => {
    const { id, version } = await stemma.draft(repository, 'refused');
    const cases = [
      [{ image: 'starlark', configMap: { source: 'fail("no")' } }, 'FUNCTION_FAILED', /fail: no/],
      [{ image: 'example.com/none' }, 'FUNCTION_FAILED', /STEMMA_FUNCTION_IMAGE_PROGRAMS/],
      [{ image: 'set-labels', configPath: '../a.yaml' }, 'FUNCTION_FAILED', /leaves the package/],
      [{ image: '--privileged' }, 'INVALID_INPUT', /image/],
      [{ ...labelling, configPath: 'settings.yaml' }, 'INVALID_INPUT', /only one/],
      [{ image: 'set-labels', config: [] }, 'INVALID_INPUT', /must be an object/],
    ] as const;
    for (const [call, code, message] of cases) {
      await expect(stemma.call('evalFunction', { id, ...call })).rejects.toMatchObject(
        problem(code, message),
      );
    }
    expect(await stemma.call('getRevision', { id })).toMatchObject({ version });
  });

  it('previews on a published revision, but changes only a draft, and only for an editor', async () => {
    const { id } = await stemma.publish(stemma.draft(repository, 'published'));
    const call = { id, ...labelling };
    expect((await stemma.call('previewFunction', call)).files).toHaveLength(2);
    await expect(stemma.call('evalFunction', call)).rejects.toMatchObject(
      problem('ILLEGAL_TRANSITION'),
    );
    const viewer = await stemma.user('viewer', [{ role: 'viewer' }]);
    await expect(stemma.call('previewFunction', call, viewer)).rejects.toMatchObject(
      problem('FORBIDDEN'),
    );
  });

  it('runs a registered service with its token, which nothing shows or stores in the clear', async () => {
    const { id } = await stemma.draft(repository, 'served');
    const [any, second] = [await service('any'), await service('second')];
    const configSchema = { type: 'object' };
    const register = (name: string, image: string, url: string, token = TOKEN) =>
      stemma.call('registerFunctionService', { name, image, url, token, configSchema });
    const preview = async (image: string) =>
      (await stemma.call('previewFunction', { id, image })).files[0]?.patch;

    const registered = await register('scale', IMAGE, any);
    await register('scale-2', `${IMAGE}:v2`, second);
    expect(await preview(`${IMAGE}:v1`)).toContain('+  a: any');
    expect(await preview(`${IMAGE}:v2`)).toContain('+  a: second');

    const { functions } = await stemma.call('listFunctions', {});
    expect(functions).toContainEqual(
      expect.objectContaining({ name: IMAGE, runtime: 'service', configSchema }),
    );
    expect(JSON.stringify(functions)).not.toContain(any);
    const shown = [
      registered,
      await stemma.call('listFunctionServices', {}),
      await stemma.call('listAuditRecords', {}),
    ];
    expect(JSON.stringify(shown)).not.toContain(TOKEN);
    expect(registered.hasToken).toBe(true);

    await register('scale', IMAGE, any, 'a-wrong-token');
    await expect(preview(IMAGE)).rejects.toMatchObject(
      problem('FUNCTION_FAILED', /status 401: who is Bearer \(token\)/),
    );
    await stemma.call('deleteFunctionService', { name: 'scale' });
    await expect(preview(IMAGE)).rejects.toMatchObject({
      results: [{ code: 'FUNCTION_UNAVAILABLE' }],
    });
  });

  it('refuses a service that would hide a credential, never run, or double another', async () => {
    const service = { name: 'first', image: 'example.com/fn/a', url: 'https://fn.example.com' };
    await stemma.call('registerFunctionService', service);
    const cases = [
      [{ url: 'https://user:password@fn.example.com' }, 'INVALID_INPUT'],
      [{ url: 'file:///fn' }, 'INVALID_INPUT'],
      [{ image: 'gcr.io/kpt-fn/set-labels:v1' }, 'INVALID_INPUT'],
      [{ name: 'second' }, 'ALREADY_EXISTS'],
    ] as const;
    for (const [change, code] of cases) {
      await expect(
        stemma.call('registerFunctionService', { ...service, ...change }),
      ).rejects.toMatchObject(problem(code));
    }
    const editor = await stemma.user('editor', [{ role: 'editor' }]);
    await expect(stemma.call('registerFunctionService', service, editor)).rejects.toMatchObject(
      problem('FORBIDDEN'),
    );
  });
});
