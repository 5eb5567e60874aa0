import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { sql } from '#platform/database/sql.js';
import { Engines } from '#platform/engine/engines.js';
import { Settlement } from '#revisions/lifecycle/settlement.js';
import { packageStore } from '#revisions/storage/packages.js';
import { verify } from '#server/maintenance/verify/verify.js';
import { binding, portSpec, service } from '../support/bindings.js';
import { QUICKEST_DATABASE } from '../support/postgres.js';
import { configMap, KPTFILE, problem, useStemma } from './harness.js';

const PATIENTLY = { timeout: 30_000, interval: 50 };

const stemma = useStemma(QUICKEST_DATABASE);
const call: typeof stemma.call = (...args) => stemma.call(...args);
const publish = (repository, name, data?) => stemma.publish(stemma.draft(repository, name, data));
const create = (repository, name, source) =>
  stemma.publish(call('createRevision', { repository, package: name, ...source }));
const refused = (promise, code, message?) =>
  expect(promise).rejects.toMatchObject(problem(code, message));
const obstacles = async (ref, to, who?) =>
  (await call('previewMove', { ref, to }, who)).obstacles.map(({ kind }) => kind);
const history = async (ref) =>
  (await call('listPackageHistory', { ref })).items
    .filter(({ action }) => /published|package/.test(action))
    .map(({ action, target }) => `${action} ${target}`)
    .reverse();

async function remove(id) {
  await call('proposeDeletion', { id });
  await call('approveDeletion', { id });
}

async function bindTo(repository, source) {
  const files = [KPTFILE, service(), binding(portSpec({ package: source }))];
  await create(repository, 'reader', { files });
  const reason = async () => (await call('listBindings', { repository })).items[0]?.reason;
  await expect.poll(reason, PATIENTLY).toBe('Current');
}

afterAll(async () => {
  if (QUICKEST_DATABASE !== 'postgres') return;
  expect((await verify(stemma.settings)).checks.flatMap(({ faults }) => faults)).toEqual([]);
});

describe('a move', () => {
  it('takes along revisions, labels, drafts, history and copies, and leaves a lead', async () => {
    const [a, b] = [await stemma.repository(), await stemma.repository()];
    const [old, moved] = [`${a}/base`, `${b}/team/base`];
    await remove((await publish(a, 'base')).id);
    await publish(a, 'base', { a: 'zero' });
    const first = await publish(a, 'base', { a: 'one' });
    await remove(`${old}@v1`);
    await create(b, 'copy', { clone: { upstream: old } });
    await call('setPackageLabels', { ref: old, labels: { tier: 'edge' } });
    const draft = await stemma.draft(a, 'base', { a: 'two' });

    await refused(call('movePackage', { ref: old, to: moved, digest: 'other' }), 'STALE_DIGEST');
    await call('movePackage', { ref: old, to: moved, digest: first.digest });
    expect(await call('getPackage', { ref: moved })).toMatchObject({
      labels: { tier: 'edge' },
      latest: { id: first.id, ref: `${moved}@v2` },
    });
    expect((await call('getRevision', { id: moved })).digest).toBe(first.digest);
    await expect(call('getRevision', { id: `${old}@v2` })).rejects.toMatchObject({
      code: 'NOT_FOUND',
      results: [{ code: 'MOVED', resource: moved }],
    });
    const stayer = await stemma.user('stayer', [{ role: 'admin', repository: a }]);
    await refused(call('getPackage', { ref: old }, stayer), 'NOT_FOUND', /^There is no package/);
    const told = await call('listAuditRecords', { repository: a }, stayer);
    expect(JSON.stringify(told)).not.toContain(moved);

    await refused(stemma.draft(a, 'base'), 'NOT_FOUND', /has moved to .*onlyIfNew/);
    await create(a, 'base', { files: [KPTFILE], onlyIfNew: true });
    expect((await stemma.publish(draft)).ref).toBe(`${moved}@v3`);
    expect(await history(moved)).toEqual([
      `package.created ${old}`,
      `revision.published ${old}@v1`,
      `revision.published ${old}@v2`,
      `package.labelled ${old}`,
      `package.moved ${moved}`,
      `revision.published ${moved}@v3`,
    ]);
    expect(await history(old)).toEqual([
      `package.moved-away ${old}`,
      `package.created ${old}`,
      `revision.published ${old}@v1`,
    ]);

    await remove(old);
    await refused(
      call('deleteRepository', { name: a }),
      'REPOSITORY_NOT_EMPTY',
      /copy@v1 still points/,
    );
    const rebased = await create(b, 'copy', { rebase: {} });
    expect(await stemma.text(rebased.id)).toContain('a: two');
    expect(await stemma.text(rebased.id, 'Kptfile')).toContain('ref: team/base/v3');
    await call('deleteRepository', { name: a });
  });

  it('leaves the name in the files alone, in a later import or rebase too', async () => {
    const a = await stemma.repository({ deployment: true });
    const manifests = (value) => ({ import: { files: [configMap({ a: value })] } });
    const names = async (id) => [
      /name: .*/.exec((await stemma.text(id, 'Kptfile')) ?? '')?.[0],
      await stemma.text(id, 'package-context.yaml'),
    ];
    const before = [await create(a, 'base', manifests('one'))];
    before.push(await create(a, 'site', { clone: { upstream: `${a}/base` } }));
    await call('movePackage', { ref: `${a}/base`, to: `${a}/core` });
    await call('movePackage', { ref: `${a}/site`, to: `${a}/shop` });
    const after = [
      await create(a, 'core', manifests('two')),
      await create(a, 'shop', { rebase: {} }),
    ];
    for (const [at, { id }] of after.entries())
      expect(await names(id)).toEqual(await names(before[at]?.id));
  });

  it('takes an admin of both places, and brings the grants on its own path to a new name', async () => {
    const [a, b] = [await stemma.repository(), await stemma.repository()];
    await publish(a, 'x/web');
    const mover = await stemma.user('mover', [
      { role: 'admin', repository: a, path: 'x' },
      { role: 'approver', repository: a },
    ]);
    await stemma.user('owner', [{ role: 'editor', repository: a, path: 'x/web' }]);
    const move = (to) => call('movePackage', { ref: `${a}/x/web`, to }, mover);
    await refused(move(`${a}/y/web`), 'FORBIDDEN', /admin on .*y\/web/);
    await refused(move(`${b}/web`), 'NOT_FOUND');
    await refused(move(`${a}/x/..`), 'INVALID_INPUT');
    await move(`${a}/x/shop`);
    expect((await call('listGrants', { user: 'owner' })).items).toMatchObject([{ path: 'x/shop' }]);
    await call('movePackage', { ref: `${a}/x/shop`, to: `${b}/shop` });
    expect((await call('listGrants', { user: 'owner' })).items).toMatchObject([{ repository: a }]);
  });

  it("is no way round either rule, the destination's policy, or a freeze", async () => {
    const a = await stemma.repository({ approval: { count: 2 } });
    const strict = await stemma.repository({ approval: { count: 2, allowSelf: false } });
    const ref = `${a}/web`;
    const [local, both, boss] = [
      await stemma.user('local', [{ role: 'approver', repository: a }]),
      await stemma.user('both', [{ role: 'approver' }]),
      await stemma.user('boss', [{ role: 'admin' }]),
    ];
    const approved = async (value, ...people) => {
      const { id } = await call('proposeRevision', {
        id: (await stemma.draft(a, 'web', { a: value })).id,
      });
      for (const person of people) await call('approveRevision', { id }, person);
      return id;
    };
    await approved('one', local, undefined);
    await refused(
      call('movePackage', { ref, to: `${strict}/web` }, boss),
      'NOT_MOVABLE',
      /1 more approval/,
    );
    await approved('two', local, both);
    expect(await obstacles(ref, `${strict}/web`)).toEqual(['approval']);
    expect(await obstacles(ref, `${strict}/web`, boss)).toEqual([]);

    const lax = await stemma.repository();
    const tenant = await stemma.user('tenant', [
      { role: 'admin', repository: a, path: 'web' },
      { role: 'admin', repository: lax },
    ]);
    await refused(
      call('movePackage', { ref, to: `${lax}/web` }, tenant),
      'NOT_MOVABLE',
      /delete it alone/,
    );

    const mutators = [{ image: 'set-labels:v0.2', configMap: { zone: 'eu' } }];
    const governed = await stemma.repository({ policy: { mutators } });
    await refused(call('movePackage', { ref, to: `${governed}/web` }), 'NOT_MOVABLE', /policy/);
    for (const name of [a, strict]) {
      await call('freezeRepository', { name, reason: 'A sale' });
      await refused(
        call('movePackage', { ref, to: `${strict}/web` }, boss),
        'NOT_MOVABLE',
        /A sale/,
      );
      await call('liftFreeze', { name });
    }

    const open = await approved('three', both);
    await call('movePackage', { ref, to: `${strict}/web` }, boss);
    expect(await call('getRevision', { id: open })).toMatchObject({
      lifecycle: 'Proposed',
      approvals: [],
    });
  });

  it('is refused while something else holds the name, and goes on where that is accepted', async () => {
    const a = await stemma.repository();
    const ref = `${a}/db`;
    await publish(a, 'db', { port: '"5432"' });
    await publish(a, 'team/web');
    for (const name of ['team', 'team/web', 'team/web/db'])
      expect(await obstacles(ref, `${a}/${name}`)).toEqual(['name']);
    await call('proposeDeletion', { id: ref });
    expect(await obstacles(ref, `${a}/sql`)).toEqual(['deletion']);
    await call('withdrawRevision', { id: ref });

    await bindTo(a, ref);
    await refused(call('movePackage', { ref, to: `${a}/sql` }), 'NOT_MOVABLE', /accept "bindings"/);
    await call('movePackage', { ref: `${a}/reader`, to: `${a}/client` });
    await call('movePackage', { ref, to: `${a}/sql`, accept: ['bindings'] });
    const bindings = async () => (await call('listBindings', { repository: a })).items;
    await expect
      .poll(bindings, PATIENTLY)
      .toMatchObject([{ package: `${a}/client`, reason: 'SourceMissing' }]);
    expect(await stemma.text(`${a}/client`, 'service.yaml')).toContain('5432');
  });

  it('refuses each write that was planned before it', async () => {
    const a = await stemma.repository();
    await publish(a, 'published');
    await stemma.draft(a, 'unpublished');
    const { id, version } = await stemma.draft(a, 'edited');
    const files = [KPTFILE, configMap({ a: 'late' })];
    const writes = {
      published: () => call('createRevision', { repository: a, package: 'published', files }),
      unpublished: () => call('createRevision', { repository: a, package: 'unpublished', files }),
      edited: () => call('replaceFiles', { id, version, files }),
    };
    const engine = stemma.service.context.get(Engines).interactive;
    const run = engine.run.bind(engine);
    const running = vi.spyOn(engine, 'run');
    onTestFinished(() => running.mockRestore());
    for (const [name, write] of Object.entries(writes)) {
      running.mockImplementationOnce(async (...args) => {
        await call('movePackage', { ref: `${a}/${name}`, to: `${a}/moved/${name}` });
        return run(...args);
      });
      await refused(write(), 'NOT_FOUND', /has just moved/);
    }
    expect((await call('listRevisions', { repository: a })).items).toHaveLength(3);
    const update = { select: { names: [`${a}/published`] }, operation: { rebase: {} } };
    await refused(
      call('startBulkUpdate', { ...update, until: 'Draft' }),
      'NOT_FOUND',
      /has moved to/,
    );
  });

  it.runIf(QUICKEST_DATABASE === 'postgres')(
    'makes a stop in its new repository wait for an approval that waited for it',
    async () => {
      const [a, b] = [await stemma.repository(), await stemma.repository()];
      const { id } = await call('proposeRevision', { id: (await stemma.draft(a, 'web')).id });
      const waiting = sql`SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
      const waiters = (count) =>
        expect.poll(() => stemma.service.storage.db.rows(waiting), PATIENTLY).toHaveLength(count);
      let moving, approving, stopping;
      const load = Settlement.load.bind(Settlement);
      const loading = vi.spyOn(Settlement, 'load').mockImplementationOnce(async (...args) => {
        const stop = call('freezeRepository', { name: b, reason: 'An outage' });
        stopping = stop.then(() => call('getRevision', { id }));
        await sleep(300);
        return load(...args);
      });
      onTestFinished(() => loading.mockRestore());
      await stemma.transact(async ({ db }) => {
        await packageStore(db).lock([{ repository: a, package: 'web' }]);
        moving = call('movePackage', { ref: `${a}/web`, to: `${b}/web` });
        await waiters(1);
        approving = call('approveRevision', { id });
        await waiters(2);
      });
      await Promise.all([moving, approving]);
      expect(await stopping).toMatchObject({ ref: `${b}/web@v1` });
    },
  );

  it('waits for a bulk update, which can still be undone after it', async () => {
    const a = await stemma.repository();
    await publish(a, 'base');
    for (const name of ['one', 'two']) await create(a, name, { clone: { upstream: `${a}/base` } });
    await publish(a, 'base', { a: 'two' });
    const { id } = await call('startBulkUpdate', {
      select: { upstream: `${a}/base` },
      operation: { rebase: {} },
      until: 'Published',
      waves: [{ count: 1, gate: { manual: true } }],
    });
    await expect
      .poll(async () => (await call('getBulkUpdate', { id })).waiting, PATIENTLY)
      .toBe(true);
    expect(await obstacles(`${a}/two`, `${a}/second`)).toEqual(['bulk-update']);
    await call('movePackage', { ref: `${a}/one`, to: `${a}/first` });
    await call('undoBulkUpdate', { id, until: 'Published' });
    await expect.poll(() => stemma.text(`${a}/first`), PATIENTLY).toContain('a: one');
  });

  it("takes a variant set's upstream along, unless its variants would change", async () => {
    const [a, b] = [await stemma.repository(), await stemma.repository()];
    await publish(a, 'base');
    const key = { repository: b, name: 'set' };
    const targets = [{ list: [{ repository: b }] }];
    await call('saveVariantSet', { ...key, upstream: `${a}/base`, targets, until: 'Published' });
    const text = () => stemma.text(`${b}/base`).catch(() => '');
    await expect.poll(text, PATIENTLY).toContain('a: one');
    expect(await obstacles(`${b}/base`, `${b}/mine`)).toContain('variant-set');
    expect(await obstacles(`${a}/base`, `${a}/core`)).toEqual(['variant-set']);
    await refused(call('retirePackage', { ref: `${b}/base` }), 'NOT_RETIRABLE', /variant set/);

    const c = await stemma.repository();
    await call('movePackage', { ref: `${a}/base`, to: `${c}/base` });
    await publish(c, 'base', { a: 'two' });
    await expect.poll(text, PATIENTLY).toContain('a: two');
  });
});

describe('a retirement', () => {
  it('deletes every revision in one review, under the rule', async () => {
    const a = await stemma.repository();
    const ref = `${a}/web`;
    await publish(a, 'web');
    await publish(a, 'web', { a: 'two' });
    await stemma.draft(a, 'web', { a: 'three' });
    await call('updateRepository', { name: a, approval: { count: 2, allowSelf: false } });
    const [editor, checker] = [
      await stemma.user('retirer', [{ role: 'editor', repository: a }]),
      await stemma.user('checker', [{ role: 'approver', repository: a }]),
    ];
    const { id, reviewDigest: digest, deletion } = await call('retirePackage', { ref }, editor);
    expect(deletion?.message).toContain('all 3 of its revisions');
    expect((await call('listInbox', { repository: a }, checker)).items).toMatchObject([{ id }]);
    expect((await call('diffRevision', { id })).files.map(({ change }) => change)).toEqual([
      'removed',
      'removed',
    ]);
    await refused(call('approveDeletion', { id }), 'ILLEGAL_TRANSITION', /retires all of/);
    expect(await call('approveDeletion', { id, digest }, checker)).toMatchObject({
      lifecycle: 'DeletionProposed',
    });

    const late = await stemma.draft(a, 'web', { a: 'four' });
    await refused(call('approveDeletion', { id, digest }), 'REVISION_IN_USE', /not among/);
    await call('discardRevision', { id: late.id });
    await call('approveDeletion', { id, digest });
    expect((await call('listRevisions', { repository: a })).items).toEqual([]);
    const { items } = await call('listAuditRecords', { repository: a, action: 'package' });
    expect(items.map(({ action }) => action).slice(0, 2)).toEqual([
      'package.deleted',
      'package.retired',
    ]);
  });

  it('lapses with a later publication, and leaves nothing behind when it is withdrawn', async () => {
    const a = await stemma.repository();
    await publish(a, 'web');
    const draft = await stemma.draft(a, 'web', { a: 'two' });
    const { id } = await call('retirePackage', { ref: `${a}/web` });
    await stemma.publish(draft);
    const { reviewDigest: digest } = await call('getRevision', { id });
    expect((await call('approveDeletion', { id, digest })).blockers).toMatchObject([
      { code: 'STALE_PARENT' },
    ]);
    await call('withdrawRevision', { id });
    await remove(id);
    expect((await call('getRevision', { id: `${a}/web` })).id).toBe(draft.id);
  });

  it('goes back to its approvers, as any deletion does, if a track or a draft came while a freeze held it', async () => {
    const a = await stemma.repository();
    for (const name of ['source', 'drafted', 'start', 'member']) await publish(a, name);
    await call('freezeRepository', { name: a, reason: 'A sale' });
    const approval = async (name) => {
      const { id, reviewDigest: digest } = await call('getRevision', { id: `${a}/${name}` });
      return call('approveDeletion', { id, digest });
    };
    for (const name of ['source', 'drafted']) await call('retirePackage', { ref: `${a}/${name}` });
    await call('proposeDeletion', { id: `${a}/start` });
    for (const name of ['source', 'drafted', 'start'])
      expect((await approval(name)).held).toBe(true);
    const stages = [{ name: 'all', select: { names: [`${a}/member`] } }];
    for (const name of ['source', 'start'])
      await call('saveTrack', { name, source: `${a}/${name}`, stages });
    await stemma.draft(a, 'drafted', { a: 'two' });
    await call('liftFreeze', { name: a });
    const waiting = { blockers: [{ code: 'APPROVALS_MISSING' }] };
    await expect
      .poll(async () => (await call('listInbox', { repository: a })).items, PATIENTLY)
      .toMatchObject([waiting, waiting, waiting]);
    await refused(approval('start'), 'REVISION_IN_USE', /starts at/);
    await refused(approval('drafted'), 'REVISION_IN_USE', /not among/);
    await refused(approval('source'), 'NOT_RETIRABLE', /source of a track/);
    await call('deleteTrack', { name: 'source' });
    expect((await approval('source')).lifecycle).toBe('Deleted');
  });

  it('names its copies and readers to those who may read them, and a copy stops it', async () => {
    const [a, b] = [await stemma.repository(), await stemma.repository()];
    const ref = `${a}/db`;
    await publish(a, 'db', { port: '"5432"' });
    await bindTo(b, ref);
    const copy = await call('createRevision', {
      repository: b,
      package: 'copy',
      clone: { upstream: ref },
    });
    expect((await call('previewRetirement', { ref })).retirement).toMatchObject({
      copies: { count: 1, revisions: [{ id: copy.id }] },
      boundBy: { count: 1, revisions: [{ ref: `${b}/reader@v1` }] },
    });
    await refused(call('retirePackage', { ref }), 'NOT_RETIRABLE', /A package stands on/);
    await call('discardRevision', { id: copy.id });
    const { id, reviewDigest: digest } = await call('retirePackage', { ref });
    const viewer = await stemma.user('near', [{ role: 'viewer', repository: a }]);
    const { deletion } = await call('getRevision', { id }, viewer);
    expect(deletion?.retirement?.boundBy).toEqual({ count: 1, revisions: [] });
    await create(b, 'late', { clone: { upstream: ref } });
    await refused(
      call('approveDeletion', { id, digest }),
      'REVISION_IN_USE',
      /late@v1 stands on it/,
    );
  });
});
