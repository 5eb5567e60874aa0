import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { Client } from '#client/client.js';
import type { Input } from '#contract/operations.js';
import { MaskJournal1798500060000 } from '#migrations/1798500060000-mask-journal.js';
import { withConnection } from '../../bench/support/postgres.js';
import { describeWith } from '../support/components.js';
import { eventually, receiver } from '../support/receiver.js';
import { scratchFolder } from '../support/scratch.js';
import { kptfile, secretFile, stepsOn } from '../support/secrets.js';
import { useServer } from '../support/server.js';

/** Each planted value starts so, in the clear or in base64. */
const MARKER = /hunter2|aHVudGVy/;
const text = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));

describeWith('postgres', "a Secret's values", () => {
  const server = useServer('postgres', { STEMMA_LOG_LEVEL: 'debug' });
  const { call, draft, approve, publish, textOf, edited, tokenOf } = stepsOn(server);
  const select = { upstream: 'blueprints/db' };
  const set = (value: unknown) => ({
    set: { select: { kind: 'Secret' }, path: 'stringData.password', value },
  });
  const selectors = [{ kind: 'Secret' }];
  let partial: Client;

  /** Fails if the answer holds a value. */
  async function masked<T>(answer: T | Promise<T>): Promise<T> {
    const settled = await Promise.resolve(answer).catch((error) => ({
      ...error,
      m: error.message,
    }));
    expect(text(settled)).not.toMatch(MARKER);
    return answer;
  }

  /** The answer holds a value only on request. Gives it without. */
  const revealing: typeof call = async (name, input) => {
    expect(text(await call(name, { ...input, reveal: true })), name).toMatch(MARKER);
    return masked(call(name, input));
  };

  async function rested({ id }: { id: string }) {
    await expect.poll(async () => (await call('getBulkUpdate', { id })).state).toBe('Done');
    await masked(call('listBulkTargets', { id }));
    return { id };
  }

  const run = async (request: Omit<Input<'startBulkUpdate'>, 'until'>) =>
    rested(await masked(call('startBulkUpdate', { until: 'Draft', ...request })));

  beforeAll(async () => {
    for (const name of ['blueprints', 'sites', 'vault']) await call('createRepository', { name });
    const files = (n: number) => [
      kptfile(),
      secretFile({ user: 'app', password: `hunter2-up${n}`, token: `hunter2-token${n}` }),
    ];
    await publish('blueprints/db', { files: files(1) });
    for (const ref of ['sites/a', 'vault/b', 'vault/c']) {
      await publish(ref, { clone: { upstream: 'blueprints/db' } });
      await approve(await edited(ref, 'secret.yaml', 'hunter2-up1', 'hunter2-local'));
    }
    await publish('blueprints/db', { files: files(2) });
    const token = await tokenOf('pat', { role: 'editor', repository: 'sites' });
    partial = new Client({ url: server.url, token });
  });

  it('are masked in a diff and in blame, over REST, GraphQL and the CLI', async () => {
    const id = 'blueprints/db@v2';
    const [file] = (await revealing('diffRevision', { id })).files;
    expect(file!.patch).toContain(
      '   user: ***\n-  password: ***\n-  token: ***\n+  password: ***',
    );
    expect(file!.resources[0]!.fields).toMatchObject([
      { path: 'stringData.password', before: '*** (before)', after: '*** (after)' },
      { path: 'stringData.token' },
    ]);
    await revealing('listFileDiffs', { id });
    await revealing('summarizeChanges', { id });
    await masked(call('summarizeChanges', { id: 'blueprints/db@v1' }));
    await revealing('getBlame', { id });
    await revealing('getFieldControls', { id });
    const files = [secretFile({ password: 'hunter2-typed' })];
    await masked(call('previewFiles', { id, files }));
    const config = { 'by-path': 'stringData.password', 'put-value': 'hunter2-put' };
    await revealing('previewFunction', {
      id,
      image: 'search-replace',
      configMap: config,
      selectors,
    });

    const query = (reveal: boolean) =>
      server.graphql(`{ diffRevision(id: "${id}", reveal: ${reveal}) { files { patch } } }`);
    expect(text((await masked(query(false))).body)).toContain('password: ***');
    expect(text((await query(true)).body)).toMatch(MARKER);
    for (const verb of ['diff', 'blame']) {
      expect((await masked(server.cli([verb, id]))).stdout).toContain('***');
      expect((await server.cli([verb, id, '--reveal'])).stdout).toMatch(MARKER);
    }
    expect(await textOf(id, 'secret.yaml')).toContain('hunter2-up2');
    const hidden = partial.call('diffRevision', { id, reveal: true });
    await expect(hidden).rejects.toMatchObject({ code: 'NOT_FOUND' });
  });

  it('are masked in conflicts, reports and operations, and no mask is taken for a value', async () => {
    const rebase = { repository: 'sites', package: 'a', rebase: {} };
    const queued = await server.rest('POST', '/revisions', rebase, { prefer: 'respond-async' });
    const { result } = await eventually(async () => {
      const operation = await masked(call('getOperation', { id: queued.body.id }));
      expect(operation.state).toBe('Succeeded');
      return operation;
    });
    const { id, conflicts } = await revealing('getRevision', { id: (result as { id: string }).id });
    expect(conflicts).toMatchObject([
      { base: '*** (base)', upstream: '*** (upstream)', local: '*** (local)' },
    ]);
    const report = await revealing('getMergeReport', { id });
    expect(report.fromUpstream).toMatchObject([{ path: 'stringData.token', change: 'changed' }]);
    await revealing('summarizeChanges', { id, merge: true });
    await masked(call('listRevisions', {}));
    await masked(server.graphql(`{ getRevision(id: "${id}") { conflicts { local } } }`));

    const resolve = (value: unknown) =>
      call('resolveConflicts', {
        id,
        resolutions: [{ id: conflicts[0]!.id, take: 'value', value }],
      });
    await expect(resolve(conflicts[0]!.local)).rejects.toThrow(/only stands for a Secret's value/);
    await masked(resolve('hunter2-resolved'));
    expect(await textOf(id, 'secret.yaml')).toContain('password: hunter2-resolved');
  });

  it('are masked in findings, whether a policy or a function quotes them', async () => {
    const policy = {
      path: 'policy.yaml',
      content: `apiVersion: stemma.dev/v1\nkind: PackagePolicy\nmetadata:\n  name: policy\n  annotations: { config.kubernetes.io/local-config: 'true' }\nspec:\n  fields: [{ select: { kind: Secret }, path: stringData }]\n`,
    };
    const long = `hunter2-${'x'.repeat(300)}`;
    await publish('blueprints/locked', { files: [kptfile(), policy, secretFile({ key: long })] });
    await publish('sites/locked', { clone: { upstream: 'blueprints/locked' } });
    await expect(masked(edited('sites/locked', 'secret.yaml', long, 'hunter2'))).rejects.toThrow(
      /stringData.key: .*this must be "\*\*\*", and is "\*\*\*"/,
    );

    const source =
      'fail([r["stringData"] for r in ctx.resource_list["items"] if "stringData" in r])';
    const pipeline = `pipeline:\n  validators:\n    - image: starlark\n      configMap: { source: ${JSON.stringify(source)} }\n`;
    const files = [kptfile(pipeline), secretFile({ key: 'hunter2-quoted' })];
    const { render } = await masked(draft('sites/quoting', { files }));
    expect(render.results[0]!.message).toContain('"key": "***"');
    const search = { kind: 'Secret', test: 'int(object.stringData.password) > 0' };
    await expect(masked(call('searchResources', search))).rejects.toThrow(/withheld/);
  });

  it("are masked in a repository's policy", async () => {
    const config = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'pull' } };
    const policy = {
      mutators: [
        { image: 'upsert-resource', config: { ...config, data: { key: 'aHVudGVyMg==' } } },
      ],
    };
    await masked(call('createRepository', { name: 'pulling', policy }));
    const shown = await revealing('getRepository', { name: 'pulling' });
    await masked(call('listRepositories', {}));
    await expect(
      call('updateRepository', { name: 'pulling', policy: shown.policy }),
    ).rejects.toThrow(/only stands for/);
  });

  it('are masked in bulk updates, whose counts cover what the caller may read', async () => {
    const hook = await receiver();
    await call('createWebhook', { name: 'all', url: hook.url });
    const where = `resources.exists(r, r.kind == 'Secret' && r.stringData.password == 'hunter2-local')`;
    const update = await rested(
      await call('startBulkUpdate', {
        select: { ...select, where },
        operation: set('hunter2-bulk'),
        until: 'Draft',
      }),
    );
    expect((await revealing('getBulkUpdate', update)).counts).toMatchObject({
      total: 3,
      changed: 3,
    });
    await masked(call('listBulkUpdates', {}));
    const { items } = await revealing('listBulkGroups', update);
    expect(items).toMatchObject([
      { size: 3, differences: [{ removed: '*** (removed)', added: '*** (added)' }] },
    ]);
    expect((await masked(server.cli(['bulk', 'review', update.id]))).stdout).toContain('***');

    const seen = await masked(partial.call('getBulkUpdate', update));
    expect(seen.counts).toMatchObject({ total: 1, changed: 1 });
    expect((await partial.call('listBulkUpdates', {})).items).toEqual([seen]);
    const revealed = partial.call('getBulkUpdate', { ...update, reveal: true });
    await expect(revealed).rejects.toMatchObject({ code: 'FORBIDDEN' });
    const again = { select, operation: set('***'), until: 'Draft' } as const;
    await expect(call('startBulkUpdate', again)).rejects.toThrow(/only stands for/);

    const configMap = { 'by-path': 'stringData.token', 'put-value': 'hunter2-function' };
    const operation = { function: { image: 'search-replace', configMap, selectors } };
    await revealing('listBulkGroups', await run({ select, operation }));

    const rebase = await rested(
      await call('startBulkUpdate', {
        select,
        operation: { rebase: {} },
        until: 'Preview',
        waves: [{ count: 2 }],
      }),
    );
    const { waves, counts } = await partial.call('getBulkUpdate', rebase);
    expect([waves.map(({ size }) => size), counts.conflicted]).toEqual([[1, 0], 1]);

    const started = await run({ select, operation: { rebase: {} } });
    const [{ key, version, conflicts }] = (await revealing('listBulkGroups', started)).items;
    const own = { upstream: '*** (upstream)', local: `\${local.${conflicts[0].id}}` };
    expect(conflicts).toMatchObject([own]);
    expect((await revealing('summarizeBulkUpdate', started)).items[0]).toMatchObject({
      conflict: own,
    });
    const resolutions = [{ id: conflicts[0].id, take: 'value', value: 'hunter2-group' } as const];
    const step = await masked(
      partial.call('resolveBulkGroup', { ...started, key, version, resolutions }),
    );
    expect(step.update.counts.total).toBe(1);
    await rested(started);
    await revealing('listBulkGroups', started);
    for await (const { action, detail } of partial.watch({ resourceVersion: '0' })) {
      if (action !== 'bulk-update.group-resolved') continue;
      expect(detail).not.toHaveProperty('counts');
      break;
    }

    await call('createRepository', { name: 'last' });
    await eventually(() => expect(hook.requests.at(-1)?.body).toContain('"last"'));
    expect(text(await masked(hook.requests))).toContain('bulk-update.group-resolved');
  });

  it('are masked by the commands that need no server', async () => {
    const folder = scratchFolder();
    const sides = ['base', 'upstream', 'local'].flatMap((side) => {
      mkdirSync(path.join(folder, side));
      for (const file of [kptfile(), secretFile({ password: `hunter2-${side}` })])
        writeFileSync(path.join(folder, side, file.path), file.content);
      return [`--${side}`, path.join(folder, side)];
    });
    const merge = ['merge', ...sides, '--dry-run'];
    expect((await masked(server.cli(merge))).stdout).toContain('*** (upstream)');
    expect((await server.cli([...merge, '--reveal'])).stdout).toContain('hunter2-upstream');
  });

  it('are in no audit record, event, delivery or log line of all that', async () => {
    for (const table of ['audit_records', 'events', 'webhook_deliveries'])
      expect(text(await masked(server.sql(`SELECT * FROM ${table}`)))).toContain('"value');
    expect(await masked(server.api!.stderr + server.worker!.stderr)).toContain('"level":"debug"');
  });

  it('are taken out of the records that an earlier release wrote', async () => {
    const detail = { operation: set('hunter2-old'), until: 'Draft' };
    const where = `WHERE action = 'bulk-update.started'`;
    await server.sql(`UPDATE audit_records SET detail = '${text(detail)}' ${where};
      UPDATE events SET detail = '${text(detail)}' ${where};
      UPDATE webhook_deliveries SET body = '${text({ data: { detail } })}' ${where}`);
    await withConnection(server.databaseUrl!, (db) => {
      const query = async (statement: string, values: unknown[]) =>
        (await db.query(statement, values)).rows;
      return new MaskJournal1798500060000().up({ query } as never);
    });
    const { items } = await call('listAuditRecords', { action: 'bulk-update.started' });
    expect(items[0]!.detail).toEqual({ operation: set('***'), until: 'Draft' });
    await masked(
      server.sql('SELECT detail::text FROM events UNION SELECT body FROM webhook_deliveries'),
    );
  });
});
