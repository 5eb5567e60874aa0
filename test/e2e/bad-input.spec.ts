import { beforeAll, describe, expect, it } from 'vitest';
import type { Revision } from '#contract/revisions.js';
import { KPTFILE } from '../support/examples.js';
import { describeOnADatabase } from '../support/postgres.js';
import { useServer } from '../support/server.js';
import { limitsSuite } from './limits.js';
import { savedFilesSuite } from './saved-files.js';

const BROKEN = { path: 'app.yaml', content: 'apiVersion: v1\nkind: ConfigMap\ndata: {a: [\n' };
const fileAt = (path: string) => ({ path, content: '' });
const create = (source: object) => ({ repository: 'team', package: 'other', ...source });
const DRAFT = '/revisions/team%2Fapp%40work';

// What is sent; then the status, the code, and words of the answer that name the cause.
const CASES: [string, string, string, object | undefined, number, string, RegExp][] = [
  [
    'YAML that does not parse',
    'POST',
    '/revisions',
    create({ files: [KPTFILE, BROKEN] }),
    422,
    'INVALID_YAML',
    /app\.yaml:\d+/,
  ],
  [
    'an edit that does not parse',
    'PATCH',
    `${DRAFT}/files`,
    { files: [BROKEN] },
    422,
    'INVALID_YAML',
    /app\.yaml:\d+/,
  ],
  [
    'no Kptfile',
    'POST',
    '/revisions',
    create({ files: [fileAt('README.md')] }),
    422,
    'INVALID_PACKAGE',
    /Kptfile/,
  ],
  [
    'deleting the Kptfile',
    'PATCH',
    `${DRAFT}/files`,
    { delete: ['Kptfile'] },
    422,
    'INVALID_PACKAGE',
    /Kptfile/,
  ],
  [
    'a path upwards',
    'POST',
    '/revisions',
    create({ files: [KPTFILE, fileAt('a/../../x')] }),
    422,
    'INVALID_PATH',
    /leaves the package/,
  ],
  [
    'an absolute path',
    'PUT',
    `${DRAFT}/files`,
    { files: [KPTFILE, fileAt('/x')] },
    422,
    'INVALID_PATH',
    /leaves the package/,
  ],
  [
    'a path into .git',
    'PATCH',
    `${DRAFT}/files`,
    { files: [fileAt('.git/config')] },
    422,
    'INVALID_PATH',
    /\.git/,
  ],
  [
    'a stale version',
    'PUT',
    `${DRAFT}/files`,
    { version: 0, files: [KPTFILE] },
    409,
    'STALE_VERSION',
    /version/,
  ],
  [
    'a stale digest',
    'POST',
    `${DRAFT}/propose`,
    { digest: 'other' },
    409,
    'STALE_DIGEST',
    /digest|content/,
  ],
  ['approving a draft', 'POST', `${DRAFT}/approve`, {}, 409, 'ILLEGAL_TRANSITION', /draft/i],
  [
    'editing what is published',
    'PATCH',
    '/revisions/team%2Fapp%40v1/files',
    { files: [fileAt('x')] },
    409,
    'ILLEGAL_TRANSITION',
    /published/i,
  ],
  [
    'an unknown ref',
    'GET',
    '/revisions/team%2Fapp%40v9',
    undefined,
    404,
    'NOT_FOUND',
    /team\/app@v9/,
  ],
  [
    'an unknown upstream',
    'POST',
    '/revisions',
    create({ clone: { upstream: 'team/none' } }),
    404,
    'NOT_FOUND',
    /team\/none/,
  ],
  [
    'an unknown repository',
    'POST',
    '/revisions',
    create({ repository: 'none', files: [KPTFILE] }),
    404,
    'NOT_FOUND',
    /none/,
  ],
  [
    'two sources',
    'POST',
    '/revisions',
    create({ files: [KPTFILE], copy: { revision: 'team/app' } }),
    400,
    'INVALID_INPUT',
    /files/,
  ],
  ['a NUL in a ref', 'GET', '/revisions/team%00', undefined, 400, 'INVALID_INPUT', /NUL/],
];

describeOnADatabase('bad input', (kind) => {
  const server = useServer(kind);
  let draft: Revision;
  const state = () =>
    Promise.all([
      server.client.all('listPackages', {}),
      server.client.all('listRevisions', {}),
      server.client.all('listAuditRecords', {}),
      server.client.call('getFiles', { id: draft.id }),
    ]);

  beforeAll(async () => {
    const { client } = server;
    const app = { repository: 'team', package: 'app', files: [KPTFILE] };
    await client.call('createRepository', { name: 'team' });
    const { id } = await client.call('createRevision', app);
    await client.call('proposeRevision', { id });
    await client.call('approveRevision', { id });
    const { version } = await client.call('createRevision', { ...app, workspace: 'work' });
    draft = await client.call('patchFiles', {
      id: 'team/app@work',
      version,
      files: [fileAt('notes.txt')],
    });
  });

  it.each(CASES)(
    'refuses %s and changes nothing',
    async (_name, method, route, input, status, code, cause) => {
      const untouched = await state();
      const sent = route.endsWith('/files') ? { version: draft.version, ...input } : input;
      const reply = await server.rest(method, route, sent);
      expect(reply.body).toMatchObject({ status, code, detail: expect.stringMatching(cause) });
      expect(reply.status).toBe(status);
      expect(reply.headers.get('content-type')).toMatch(/^application\/problem\+json/);
      expect(await state()).toEqual(untouched);
    },
  );

  it('gives GraphQL the same code and results', async () => {
    const { status, body } = await server.graphql(
      'mutation ($files: [FileInput!]) { createRevision(repository: "team", package: "other", files: $files) { id } }',
      { files: [KPTFILE, BROKEN] },
    );
    expect(status).toBe(200);
    expect(body).toMatchObject({
      data: { createRevision: null },
      errors: [
        {
          path: ['createRevision'],
          extensions: { code: 'INVALID_YAML', results: [{ file: 'app.yaml' }] },
        },
      ],
    });
  });

  it('gives the CLI the same code and results, with exit code 1', async () => {
    const args = [
      'revision',
      'create',
      'team',
      'other',
      '--files',
      JSON.stringify([KPTFILE, BROKEN]),
    ];
    const { code, stdout, stderr } = await server.cli([...args, '-o', 'json']);
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      code: 'INVALID_YAML',
      results: [{ file: 'app.yaml' }],
    });
    expect(stderr).toMatch(/app\.yaml:\d+[^]*try again/);
  });

  describe('past a limit', () => limitsSuite(server));
  describe('files as people save them', () => savedFilesSuite(server));
});
