import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { getIntrospectionQuery } from 'graphql';
import { beforeAll, expect, it } from 'vitest';
import { catalog } from '#contract/reflection/catalog.js';
import { fillPath, routeOf } from '#contract/reflection/route.js';
import { describeWith } from '../support/components.js';
import { KPTFILE } from '../support/examples.js';
import { useServer } from '../support/server.js';

describeWith('postgres', 'HTTP, with the worker apart', () => {
  const server = useServer('postgres');
  const draftOf = (name: string) => ({ repository: 'team', package: name, files: [KPTFILE] });
  beforeAll(() => server.client.call('createRepository', { name: 'team' }).then(() => undefined));

  /** The answer to a request that announces a body and never sends it. */
  async function announce(route: string, bytes: number, token: string) {
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      'content-length': bytes,
    };
    const sent = request(server.url + route, { method: 'POST', headers });
    sent.flushHeaders();
    const [response] = await once(sent, 'response');
    return json(response).finally(() => sent.destroy());
  }

  it('needs a token on every route but health', async () => {
    const routes = catalog
      .map(([, operation]) => routeOf(operation))
      .map((route) => [route.method, `/api/v1${fillPath(route, () => 'x')}`]);
    for (const [method, route] of [
      ...routes,
      ['GET', '/api/v1/openapi.json'],
      ['POST', '/graphql'],
      ['GET', '/none'],
    ]) {
      const { status, headers } = await fetch(server.url + route, { method });
      expect([route, status, headers.get('www-authenticate')]).toEqual([
        route,
        401,
        'Bearer realm="stemma"',
      ]);
    }
    for (const route of ['/healthz', '/readyz'])
      expect((await fetch(server.url + route)).status).toBe(200);
  });

  it('refuses a wrong token and a huge body without reading it', async () => {
    expect(await announce('/api/v1/revisions', 1000, 'wrong')).toMatchObject({
      code: 'UNAUTHENTICATED',
    });
    expect(await announce('/graphql', 1000, 'wrong')).toMatchObject({
      errors: [{ extensions: { code: 'UNAUTHENTICATED' } }],
    });
    expect(await announce('/api/v1/revisions', 2 ** 30, server.token)).toMatchObject({
      status: 413,
      code: 'LIMIT_EXCEEDED',
    });
  });

  it.each([
    ['bad JSON', 'POST', '/repositories', '{"name":', 400, /not JSON/],
    ['bad UTF-8', 'POST', '/repositories', Buffer.from([0x22, 0xff, 0x22]), 400, /not UTF-8/],
    ['a body that is no object', 'POST', '/repositories', 'null', 400, /object/],
    ['an unknown field', 'POST', '/repositories', { name: 'a', colour: 1 }, 400, /colour/],
    ['an unknown parameter', 'GET', '/packages?colour=1', undefined, 400, /colour/],
    ['a parameter of the wrong type', 'GET', '/packages?limit=many', undefined, 400, /limit/],
    ['a digest in the query', 'POST', '/revisions/x/approve?digest=y', undefined, 400, /digest/],
    [
      'an id that contradicts the path',
      'POST',
      '/revisions/x/approve',
      { id: 'y' },
      400,
      /id differs/,
    ],
    ['a bad escape', 'GET', '/revisions/%zz', undefined, 400, /url/i],
    ['an unknown route', 'GET', '/nothing', undefined, 404, /GET \/api\/v1\/nothing/],
  ])('answers %s with a problem', async (_name, method, route, sent, status, detail) => {
    const { body, headers } = await server.rest(method, route, sent);
    expect(body).toMatchObject({
      status,
      detail: expect.stringMatching(detail),
      results: expect.any(Array),
    });
    expect(headers.get('content-type')).toMatch(/^application\/problem\+json/);
  });

  it('names the content type that it needs', async () => {
    const { body } = await server.rest('POST', '/repositories', 'name=a', {
      'content-type': 'text/plain',
    });
    expect(body.detail).toContain('application/json');
  });

  it('types query parameters, and the client follows pages', async () => {
    for (const name of ['123', 'true']) await server.client.call('createRepository', { name });
    expect(
      (await server.rest('GET', '/packages?repository=123&outdated=false&limit=1')).body,
    ).toMatchObject({ items: [], next: null });
    const all = await server.client.all('listRepositories', { limit: 1 });
    expect(all.map(({ name }) => name)).toEqual(expect.arrayContaining(['123', 'team', 'true']));
  });

  it("keeps a caller's request id, down to the audit record", async () => {
    const { headers, status } = await server.rest(
      'POST',
      '/repositories',
      { name: 'traced' },
      { 'x-request-id': 'job-7' },
    );
    expect([status, headers.get('x-request-id')]).toEqual([201, 'job-7']);
    expect(await server.client.all('listAuditRecords', { repository: 'traced' })).toMatchObject([
      { requestId: 'job-7' },
    ]);
  });

  it('does a repeated POST once', async () => {
    const post = (name: string) =>
      server.rest('POST', '/revisions', draftOf(name), { 'idempotency-key': 'once' });
    const first = await post('repeated');
    expect([first.status, (await post('repeated')).body]).toEqual([201, first.body]);
    expect((await post('different')).body.code).toBe('IDEMPOTENCY_KEY_REUSED');
  });

  it.each([4, 255])(
    'repeats each GraphQL mutation under one key of %i characters',
    async (length) => {
      const [a, b] = [`a${length}`, `b${length}`];
      const query = `mutation { a: createRepository(name: "${a}") { name } b: createRepository(name: "${b}") { name } }`;
      for (let attempt = 0; attempt < 2; attempt++) {
        const { body } = await server.graphql(query, {}, { 'idempotency-key': 'k'.repeat(length) });
        expect(body).toEqual({ data: { a: { name: a }, b: { name: b } } });
      }
    },
  );

  it('answers 202 with an operation that a worker finishes later', async () => {
    const prefer = { prefer: 'respond-async' };
    await server.worker?.stop();
    const { status, headers, body } = await server.rest(
      'POST',
      '/revisions',
      draftOf('later'),
      prefer,
    );
    const viaGraphql = await server.graphql(
      'mutation ($files: [FileInput!]) { createRevision(repository: "team", package: "later-too", files: $files) { id } }',
      { files: [KPTFILE] },
      prefer,
    );
    await server.startWorker();
    expect([status, body.state]).toEqual([202, 'Pending']);
    expect(viaGraphql.body.errors).toMatchObject([
      { extensions: { code: 'PENDING', operation: expect.any(String) } },
    ]);
    await expect
      .poll(async () => (await server.request('GET', headers.get('location')!)).body)
      .toMatchObject({ state: 'Succeeded', result: { package: 'later' } });
  });

  it('takes a package of 64 MiB', async () => {
    const content = Buffer.alloc(16 * 2 ** 20 - 100, 0xfe).toString('base64');
    const large = ['a', 'b', 'c', 'd'].map((path) => ({
      path,
      content,
      encoding: 'base64' as const,
    }));
    const { id } = await server.client.call('createRevision', {
      ...draftOf('large'),
      files: [KPTFILE, ...large],
    });
    const { files } = await server.client.call('getFiles', { id });
    expect(files.filter((file) => file.content === content)).toHaveLength(4);
  });

  it('answers a GraphQL GET, unless it names no operation', async () => {
    const get = (more: string) => server.request('GET', `/graphql?query={whoami{admin}}${more}`);
    expect((await get('')).body).toEqual({ data: { whoami: { admin: true } } });
    expect((await get('&operationName=other')).status).toBe(400);
  });

  it('blames the caller for a null variable in a required argument', async () => {
    const query = 'query ($ref: String = "a/b") { getPackage(ref: $ref) { name } }';
    expect((await server.graphql(query, { ref: null })).body.errors).toMatchObject([
      { message: expect.stringMatching(/must not be null/), extensions: { code: 'INVALID_INPUT' } },
    ]);
  });

  it('describes itself', async () => {
    expect(
      (await server.rest('GET', '/openapi.json')).body.paths['/revisions/{id}/approve'].post
        .operationId,
    ).toBe('approveRevision');
    expect(
      (await server.graphql(getIntrospectionQuery())).body.data.__schema.mutationType.name,
    ).toBe('Mutation');
  });

  it.each([
    ['{ nothing }', {}, /nothing/],
    ['{ whoami {', {}, /Syntax/],
    ['{}', {}, /Syntax/],
    ['query ($n: Int) { listPackages(limit: $n) { next } }', { n: 'x' }, /\$n/],
    ['query A { whoami { name } } query B { whoami { name } }', undefined, /operation name/],
    ['', undefined, /query/],
  ])('refuses the GraphQL document "%s"', async (query, variables, message) => {
    const { status, body } = await server.graphql(query, variables);
    expect(body.errors).toMatchObject([
      { message: expect.stringMatching(message), extensions: { code: 'INVALID_INPUT' } },
    ]);
    expect(status).toBe(400);
  });
});
