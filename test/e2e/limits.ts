import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { runCli } from '../../bench/support/processes.js';
import { KPTFILE } from '../support/examples.js';
import { scratchFolder } from '../support/scratch.js';
import type { TestServer } from '../support/server.js';
import { IS_THOROUGH } from '../support/thorough.js';

const MIB = 2 ** 20;
const numbered = <T>(length: number, make: (n: number) => T) =>
  Array.from({ length }, (_, n) => make(n));
const head = (n = 0) => `apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: thing${n}\n`;
const yaml = (text: string) => ({ 'a.yaml': head() + text });
const doubling = (times: number) =>
  `a0: &a0 [x, x]\n${numbered(times, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join('')}`;
const many = (count: number, name: string, make: (n: number) => string) =>
  Object.fromEntries(numbered(count, (n) => [`${n}${name}`, make(n)]));
const step = (image: string, configMap: object) => ({
  Kptfile: `${KPTFILE.content}pipeline: ${JSON.stringify({ mutators: [{ image, configMap }] })}\n`,
  ...yaml(''),
});

type Case = [name: string, files: () => Record<string, string>, limit: RegExp];

const PACKAGES: Case[] = [
  ['an alias bomb', () => yaml(doubling(40)), /a\.yaml:\d+: aliases .* limit of 100000 values/],
  ['deep YAML', () => yaml(`a:\n${'- '.repeat(50_000)}\n`), /a\.yaml:6: nesting .* limit of 200/],
  ['a deep JSON file', () => ({ 'a.json': '{"a":'.repeat(50_000) }), /a\.json:1: nesting .* 200/],
  [
    'small alias bombs in many files',
    () => many(100, '.yaml', (n) => head(n) + doubling(13)),
    /package holds more than the limit of 4000000 values/,
  ],
  [
    'an ignore pattern that would never end',
    () => ({ '.krmignore': `a/${'**/a/'.repeat(20)}b\n`, [`${'a/'.repeat(60)}a.yaml`]: head() }),
    /\.krmignore:1: .* limit of 2/,
  ],
  ['a long ignore pattern', () => ({ '.krmignore': 'a?'.repeat(9000) }), /limit of 1024 char/],
  ['a huge ignore file', () => ({ '.krmignore': 'a\n'.repeat(MIB) }), /limit of 65536 bytes/],
  ['a huge file', () => ({ big: 'x'.repeat(16 * MIB + 1) }), /big: .* limit of 16777216/],
];

const LARGE_PACKAGES: Case[] = [
  ['too many files', () => many(10_000, '.txt', () => ''), /limit of .*10000/],
  ['a huge package', () => many(5, '.txt', () => 'x'.repeat(13 * MIB)), /limit of 67108864/],
  ['a file of tiny values', () => yaml(`a: [${'1,'.repeat(7 * MIB)}]\n`), /1000000 values/],
  ['a file of tiny tokens', () => yaml(`a:\t[${'1,'.repeat(7 * MIB)}]\n`), /6000000 tokens/],
  [
    'a package of tiny values',
    () => many(30, '.yaml', (n) => `${head(n)}a: [${'1,'.repeat(900_000)}]\n`),
    /limit of 4000000 values/,
  ],
];

const STEPS: Case[] = [
  [
    'a deep path',
    () => step('search-replace', { 'by-path': `${'a.'.repeat(4000)}a`, 'put-value': 'x' }),
    /limit of 200 steps/,
  ],
  ['deep Starlark', () => step('starlark', { source: '['.repeat(50_000) }), /depth limit/],
];

/** Past a limit, the answer is a refusal that names it, and the server serves on. */
export function limitsSuite(server: TestServer) {
  const packages = IS_THOROUGH ? [...PACKAGES, ...LARGE_PACKAGES] : PACKAGES;
  const create = (name: string, files: Record<string, string>) =>
    server.rest('POST', '/revisions', {
      repository: 'team',
      package: name.toLowerCase().replaceAll(' ', '-'),
      files: Object.entries({ Kptfile: KPTFILE.content, ...files }).map(([path, content]) => ({
        path,
        content,
      })),
    });

  describe('the server', () => {
    it.each(packages)('refuses %s', async (name, files, limit) => {
      const { body } = await create(name, files());
      expect(body).toMatchObject({ code: 'LIMIT_EXCEEDED', detail: expect.stringMatching(limit) });
    });

    it.each(STEPS)('fails the render of %s', async (name, files, limit) => {
      const { render } = (await create(name, files())).body;
      expect([render.status, render.results[0].message]).toEqual([
        'Failed',
        expect.stringMatching(limit),
      ]);
    });

    it.each([
      ['a deep body', () => '['.repeat(MIB), /deeper than the limit of 250/],
      ['a body of tiny values', () => `[${'{},'.repeat(MIB)}0]`, /limit of 500000 values/],
    ])('refuses %s, over REST and GraphQL', async (_name, sent, limit) => {
      expect((await server.rest('POST', '/revisions', sent())).body.detail).toMatch(limit);
      const { errors } = (await server.request('POST', '/graphql', sent())).body;
      expect(errors[0].message).toMatch(limit);
    });

    it('refuses to write a key that is too long for YAML', async () => {
      const files = step('search-replace', { 'by-path': 'k'.repeat(2000), 'put-value': 'x' });
      const { body } = await create('long key', files);
      expect(body).toMatchObject({ code: 'INVALID_YAML', detail: expect.stringMatching(/1024/) });
    });

    it('counts no bracket in a text', async () => {
      const { status } = await create('brackets', { 'a.txt': `\\"${'[,'.repeat(MIB)}\\` });
      expect(status).toBe(201);
    });

    it.each([
      ['tokens', `{${'a '.repeat(MIB)}}`, /10000 tokens/],
      ['fields', `{${'a '.repeat(3000)}}`, /limit of 2000 fields/],
      ['nested fields', `${'{a'.repeat(3000)}${'}'.repeat(3000)}`, /limit of 250/],
      [
        'nested lists',
        `{whoami(a: ${'['.repeat(4900)}${']'.repeat(4900)}) {name}}`,
        /limit of 250/,
      ],
      ['lines', `${'#\n'.repeat(MIB)}{whoami{name}}`, /limit of 100000 lines/],
      ['open lists', `{whoami(a: ${'['.repeat(9900)}`, /limit of 250/],
    ])('refuses a GraphQL document with too many %s', async (_name, query, limit) => {
      const { status, body } = await server.graphql(query);
      expect([status < 500, body.errors[0].message]).toEqual([true, expect.stringMatching(limit)]);
    });

    it('refuses too many labels, and keeps a refusal short', async () => {
      const keys = Object.fromEntries(numbered(5000, (n) => [`key${n}`, 'a']));
      const refusal = async (sent: object) =>
        (await server.rest('POST', '/repositories', { name: 'many', ...sent })).body.detail;
      expect(await refusal({ labels: keys })).toMatch(/limit of 1000 labels/);
      expect(await refusal(keys)).toMatch(/^input: Unrecognized keys: .{1,1000}…$/);
    });

    it('refuses deep CEL', async () => {
      const autoApprove = `${'('.repeat(4900)}true${')'.repeat(4900)}`;
      const sent = { name: 'deep', approval: { autoApprove } };
      expect((await server.rest('POST', '/repositories', sent)).body.detail).toMatch(/too deep/);
    });

    it.each([
      ['bytes', () => Buffer.alloc(33 * MIB), '32 MiB'],
      ['packets', () => Buffer.alloc(31 * MIB, '0'), '700000 packets'],
      ['words', () => Buffer.alloc(MIB, `1000${'a '.repeat(2046)}`), '1000 capabilities'],
    ])('refuses a small git request that unpacks to too many %s', async (_name, sent, limit) => {
      const response = await fetch(`${server.url}/git/team.git/git-upload-pack`, {
        method: 'POST',
        headers: {
          authorization: `Bearer ${server.token}`,
          'content-type': 'application/x-git-upload-pack-request',
          'content-encoding': 'gzip',
        },
        body: gzipSync(sent(), { level: 1 }),
      });
      expect([response.status, await response.text()]).toEqual([
        413,
        `A git request may hold ${limit} at most.\n`,
      ]);
    });

    it('refuses huge headers', async () => {
      const { body } = await server.rest('GET', `/packages?labelSelector=${'a'.repeat(20_000)}`);
      expect(body).toMatchObject({ status: 431, detail: expect.stringMatching(/16384 bytes/) });
    });
  });

  // Both run the same engine, so one case is enough for CI.
  it.each(IS_THOROUGH ? [...packages, ...STEPS] : packages.slice(0, 1))(
    '`stemma render` refuses %s',
    async (_name, files, limit) => {
      const folder = scratchFolder();
      for (const [file, content] of Object.entries({ Kptfile: KPTFILE.content, ...files() })) {
        mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
        writeFileSync(path.join(folder, file), content);
      }
      const ended = await runCli(['render', folder], { NODE_OPTIONS: '--max-old-space-size=2048' });
      expect(ended).toMatchObject({ code: 1, stderr: expect.stringMatching(limit) });
    },
  );
}
