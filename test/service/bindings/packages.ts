import { expect, it } from 'vitest';
import { reconcileBindings } from '#features/bindings/reconcile.js';
import { ClusterClients } from '#features/clusters/clients.js';
import { AddBindingReaders1798500080001 } from '#migrations/1798500080001-add-binding-readers.js';
import { getRevision } from '#revisions/lookups/lookup.js';
import { packageStore } from '#revisions/storage/packages.js';
import { binding, injectionPoint, portSpec, service, yamlFile } from '../../support/bindings.js';
import { eventually } from '../clusters/support.js';
import type { Fleet } from '../fleet/support.js';
import { configMap, problem } from '../harness.js';
import { TestSet } from '../variants/support.js';
import { Consumer } from './support.js';

export function packageSuite(fleet: Fleet): void {
  const { stemma } = fleet;

  async function wired(options = {}) {
    const repository = await fleet.of({ db: { port: '"5432"' } });
    const db = `${repository}/db`;
    const app = await new Consumer(fleet, await stemma.repository(options)).publish({
      package: db,
    });
    const setPort = async (port: string, more = {}) =>
      (await fleet.put(db, { port: `"${port}"`, ...more })).ref;
    return { db, app, setPort };
  }

  it('gives each consumer one proposal for a change, and none where the value stays', async () => {
    const { db, app, setPort } = await wired();
    const other = await new Consumer(fleet, app.repository, 'other').publish({ package: db });
    await app.reports('Current', await setPort('5432', { note: 'moved' }));
    expect(await app.history()).toEqual(['Published 5432']);

    const changed = await setPort('6000');
    for (const each of [app, other]) {
      await each.reports('Proposed', changed);
      expect(await each.history()).toEqual(['Published 5432', 'Proposed 6000']);
    }
    const { proposal } = await app.reports('Proposed');
    const same = await app.reports('Proposed', await setPort('6000', { note: 'again' }));
    expect(same).toMatchObject({ proposal, sources: [{ publishedVersion: `${db}@v1` }] });

    const replaced = await app.reports('Proposed', await setPort('7000'));
    expect(await app.history()).toEqual(['Published 5432', 'Proposed 7000']);
    await stemma.call('approveRevision', { id: replaced.proposal!.id });
    await app.reports('Current');
    const blame = await stemma.call('getBlame', { id: app.ref, origin: 'binding' });
    const origin = {
      binding: 'database',
      from: `ConfigMap/settings in ${db}`,
      version: `${db}@v5`,
    };
    expect(blame.items).toMatchObject([
      { resource: 'Service/db', fields: [{ value: 7000, origin }] },
    ]);

    await other.reports('Current', await setPort('5432'));
    expect(await other.history()).toEqual(['Published 5432']);
    await app.reports('Proposed');
    const behind = await stemma.call('listBindings', { repository: app.repository, ready: false });
    expect(behind.items.map((each) => each.package)).toEqual([app.ref]);
    const audit = await stemma.call('listAuditRecords', {
      repository: app.repository,
      limit: 1000,
    });
    const told = audit.items.filter(({ target }) => target === `${other.ref}#database`);
    expect(told.map(({ action }) => action.slice(8))).toEqual([
      'ready',
      'not-ready',
      'not-ready',
      'ready',
    ]);
  });

  it('lets autoApprove publish it', async () => {
    const { app, setPort } = await wired({ approval: { autoApprove: "origin == 'binding'" } });
    await app.reports('Current', await setPort('6000'));
    expect(await app.history()).toEqual(['Published 5432', 'Published 6000']);
  });

  it('makes one proposal when several workers run the same job', async () => {
    const { app, setPort } = await wired();
    const { storage, engines, context } = stemma.service;
    const needs = {
      storage,
      engine: engines.bulk,
      clusters: context.get(ClusterClients),
      publicUrl: '',
    };
    const [pkg] = await packageStore(storage.db).find([{ ...app, package: app.name }]);
    const source = await setPort('6000');
    await Promise.all([1, 2, 3].map(() => reconcileBindings(needs, [pkg!.id])));
    // The server's own job may overtake all three, and is then the one that proposes.
    await app.reports('Proposed', source);
    expect(await app.history()).toEqual(['Published 5432', 'Proposed 6000']);
  });

  it("repeats no proposal that was turned down, and leaves a person's work on one alone", async () => {
    const { app, setPort } = await wired();
    const { proposal } = await app.reports('Proposed', await setPort('6000'));
    await stemma.call('rejectRevision', { id: proposal!.id, comment: 'Not now' });
    await app.reports('Held', await setPort('6000', { note: 'again' }));
    await stemma.call('retryBindings', { ref: app.ref });
    const { id } = (await app.reports('Proposed')).proposal!;
    expect(await app.history()).toEqual(['Published 5432', 'Proposed 6000']);

    await stemma.call('withdrawRevision', { id });
    await fleet.patch(id, 'ClusterIP', 'NodePort', 'service.yaml');
    await app.reports('Waiting', await setPort('7000'));
    await stemma.publish(stemma.call('getRevision', { id }));
    await app.comesTo('Published 5432', 'Published 6000', 'Proposed 7000');
  });

  it('says why it is not ready, proposes nothing then, and recovers', async () => {
    const { db, app, setPort } = await wired();
    expect((await app.reports('RenderFailed', await setPort('many'))).message).toMatch(/port/);
    await fleet.put(db, { host: 'db' });
    expect((await app.reports('PathMissing')).message).toMatch(/has no data.port/);
    await stemma.publish(new Consumer(fleet, db.split('/')[0]!, 'db').draftOf([]));
    await app.reports('SourceMissing');
    expect(await app.history()).toEqual(['Published 5432']);
    await app.reports('Proposed', await setPort('6000'));

    await stemma.publish(app.draftOf([service(5432)]));
    await app.comesTo('Published 5432', 'Published 5432');
    expect((await stemma.call('listBindings', { repository: app.repository })).items).toEqual([]);
  });

  it('keeps the recorded value through an edit, whatever status it sends, until a render', async () => {
    const { db, app, setPort } = await wired();
    const { id } = await app.draftOf([service(5432), binding(portSpec({ package: db }))]);
    await setPort('6000');
    await expect(fleet.patch(id, '5432', '9', 'service.yaml')).rejects.toMatchObject(
      problem('POLICY_VIOLATION', /service.yaml:\d+.*the Binding in binding.yaml/),
    );
    await fleet.patch(id, '"5432"', '"9"', 'binding.yaml');
    expect(await stemma.text(id, 'service.yaml')).toContain('port: 5432');
    await stemma.call('renderRevision', { id });
    expect(await stemma.text(id, 'service.yaml')).toContain('port: 6000');
  });

  it('refreshes a draft over a published proposal with no conflict', async () => {
    const { db, app, setPort } = await wired();
    const { id } = await app.draftOf([
      service(5432, 'NodePort'),
      binding(portSpec({ package: db })),
    ]);
    await setPort('6000');
    await stemma.call('renderRevision', { id });
    const { proposal } = await app.reports('Proposed', await setPort('7000'));
    await stemma.call('approveRevision', { id: proposal!.id });
    expect((await stemma.call('refreshRevision', { id })).conflicts).toEqual([]);
    expect(await stemma.text(id, 'service.yaml')).toBe(service(7000, 'NodePort').content);
  });

  it('forgets a binding, and its proposal, that a rollback takes away', async () => {
    const db = `${await fleet.of({ db: { port: '"5432"' } })}/db`;
    const app = new Consumer(fleet, await stemma.repository());
    const first = await stemma.publish(app.draftOf([service()]));
    await app.publish({ package: db });
    await fleet.put(db, { port: '"6000"' });
    await app.reports('Proposed');
    await stemma.call('rollbackRevision', { id: first.id });
    await app.comesTo('Published 1', 'Published 5432', 'Published 1');
    expect((await stemma.call('listBindings', { repository: app.repository })).items).toEqual([]);
  });

  it('refuses a Secret, and fails a cycle', async () => {
    const { db, app } = await wired();
    const secret = { package: db, resource: { kind: 'Secret', name: 'password' } };
    await expect(app.draft(secret)).rejects.toMatchObject(
      problem('POLICY_VIOLATION', /binding.yaml:9.*a Secret can't be a source/),
    );
    const source = new Consumer(fleet, db.split('/')[0]!, 'db');
    const cycles = [`${app.ref} -> ${app.ref}`, `${db} -> ${app.ref} -> ${db}`];
    for (const [at, each] of [app, source].entries()) {
      const { render } = await each.draft({ package: app.ref });
      const message = `the bindings form a cycle: ${cycles[at]}`;
      expect(render.results).toMatchObject([
        { code: 'BINDING_CYCLE', file: 'binding.yaml', line: 15, message },
      ]);
    }
  });

  it('stops a cycle that two drafts close between them', async () => {
    const repository = await fleet.of({ a: { port: '"1"' }, b: { port: '"2"' } });
    const [a, b] = ['a', 'b'].map((name) => new Consumer(fleet, repository, name));
    const draft = (own, other, port) =>
      own.draftOf([configMap({ port }), service(), binding(portSpec({ package: other.ref }))]);
    for (const each of [await draft(a, b, '"1"'), await draft(b, a, '"2"')])
      await stemma.publish(each);
    await Promise.all([a!.reports('Cycle'), b!.reports('Cycle')]);
  });

  it('asks for the right to read the source, in every way of adding a binding', async () => {
    const { db, app } = await wired();
    const { repository } = app;
    const editor = await stemma.user('site-editor', [{ role: 'approver', repository }]);
    const refused = problem(
      'FORBIDDEN',
      /binding.yaml.*site-editor may not read ConfigMap\/settings/,
    );
    const create = (name: string, source: object) =>
      stemma.call('createRevision', { repository, package: name, ...source }, editor);
    await expect(
      new Consumer(fleet, repository, 'new').draft({ package: db }, editor),
    ).rejects.toMatchObject(refused);
    await expect(create('copy', { clone: { upstream: app.ref } })).rejects.toMatchObject(refused);
    const otherPath = binding(portSpec({ package: db }, { path: 'data.note' }));
    await expect(app.draftOf([service(5432), otherPath], editor)).rejects.toMatchObject(refused);
    const unrelated = [service(5432, 'NodePort'), binding(portSpec({ package: db }))];
    expect((await app.draftOf(unrelated, editor)).render.status).toBe('Succeeded');

    const set = new TestSet(fleet, repository);
    const targets = [set.group(['variant'])];
    await set.save(targets, { upstream: app.ref }, editor);
    expect((await set.states()).variant).toMatch(/^Failed: .*may not read/);

    await stemma.publish(app.draftOf([service(5432)]));
    await expect(create('app', { copy: { revision: `${app.ref}@v1` } })).rejects.toMatchObject(
      refused,
    );
    await fleet.clone(`${repository}/site`, app.ref);
    await app.publish({ package: db });
    await expect(create('site', { rebase: {} })).rejects.toMatchObject(refused);
    const update = await fleet.run(
      { select: { upstream: app.ref }, operation: { rebase: {} } },
      editor,
    );
    expect(await fleet.standing(update)).toEqual({ site: 'FORBIDDEN' });

    const outsider = await stemma.user('outsider', [
      { role: 'viewer', repository: db.split('/')[0] },
    ]);
    expect((await stemma.call('listBindings', {}, outsider)).items).toEqual([]);
  });

  it('brings no value that its reader may no longer read, until someone else reads it', async () => {
    const source = await fleet.of({ db: { port: '"5432"' } });
    const approval = { autoApprove: 'origin == "binding"' };
    const repository = await stemma.repository({ approval });
    const author = await stemma.user('binding-author', [
      { role: 'editor', repository },
      { role: 'viewer', repository: source },
    ]);
    const app = await new Consumer(fleet, repository).publish({ package: `${source}/db` }, author);
    await fleet.edit(app.ref, 'ClusterIP', 'NodePort', 'service.yaml');
    await fleet.put(`${source}/db`, { port: '"6000"' });
    const history = ['Published 5432', 'Published 5432', 'Published 6000'];
    await app.comesTo(...history);

    // Release 0.1.0 recorded no reader.
    const withoutReaders = `
      UPDATE revisions SET render = regexp_replace(render::text, ',"reader":{[^}]*}', '')::json
      WHERE repository = '${repository}'`;
    await stemma.migrate(new AddBindingReaders1798500080001(), withoutReaders);
    const [grant] = (await stemma.call('listGrants', { repository: source })).items;
    await stemma.call('deleteGrant', { id: grant!.id });
    await fleet.put(`${source}/db`, { port: '"7000"' });
    expect((await app.reports('Forbidden')).message).toMatch(/^binding-author may not read/);
    expect(await app.history()).toEqual(history);

    const copy = { repository, package: 'app', copy: { revision: app.ref } };
    const { id } = await stemma.call('createRevision', copy);
    await stemma.call('renderRevision', { id }, author);
    expect(await stemma.text(id, 'service.yaml')).toContain('port: 6000');
    await stemma.publish(stemma.call('renderRevision', { id }));
    await fleet.put(`${source}/db`, { port: '"8000"' });
    await app.comesTo(...history, 'Published 7000', 'Published 8000');
  });

  it("fills a variant's injection points from the first injector that finds a resource", async () => {
    const repository = await fleet.of({ db: { port: '"5432"' } });
    const set = new TestSet(fleet, repository);
    const extra = injectionPoint('extra', 'optional').content.replace('v1', 'example.com/v1');
    await fleet.put(set.ref('base'), { a: 'one' }, [
      injectionPoint('site'),
      { path: 'extra.yaml', content: extra },
    ]);
    const injecting = (...names: string[]) =>
      set.group(['eu'], { injectors: names.map((name) => ({ package: set.ref('db'), name })) });
    await set.save(injecting('preferred'));
    const gate = 'config.injection.ConfigMap.site';
    expect((await set.revisions('eu')).at(-1)!.render.openGates).toEqual([gate]);

    await set.save(injecting('preferred', 'settings'));
    await set.approve();
    expect(await set.read('eu', 'site.yaml')).toEqual({ port: '5432' });
    const stored = await getRevision(stemma.service.storage.db, set.ref('eu'));
    expect(stored.render.bindings?.map(({ reader }) => Object.keys(reader!))).toEqual([['name']]);
    expect(await set.read('eu', 'site.yaml', 'metadata')).toMatchObject({
      annotations: { 'kpt.dev/injected-resource': 'settings' },
    });
    expect(await set.read('eu', 'Kptfile', 'info')).toEqual({
      readinessGates: [{ conditionType: gate }],
    });
    expect(await set.read('eu', 'Kptfile', 'status')).toMatchObject({
      conditions: [
        { type: 'config.injection.ConfigMap.extra', status: 'False', reason: 'NoResourceSelected' },
        { type: gate, status: 'True', reason: 'ConfigInjected' },
      ],
    });

    const preferred = {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'preferred' },
      data: { host: 'eu' },
    };
    await fleet.put(set.ref('db'), { port: '"5432"' }, [yamlFile('preferred.yaml', preferred)]);
    await eventually(async () => expect(await set.read('eu', 'site.yaml')).toEqual({ host: 'eu' }));
    expect(await set.lifecycles('eu')).toEqual(['Published', 'Proposed']);
    expect(await set.states()).toEqual({ eu: 'Current' });
  });
}
