import { expect, it } from 'vitest';
import { shown, type Fleet } from '../fleet/support.js';
import { configMap, KPTFILE } from '../harness.js';
import { TestSet } from './support.js';

const CONTEXT = 'package-context.yaml';
const PUBLISHED = { until: 'Published' } as const;
const labelling = (name: string, value: string) => ({
  name,
  image: 'set-labels:v0.2',
  configMap: { [name]: value },
});

export function changeSuite(fleet: Fleet): void {
  const { stemma } = fleet;
  const release = (set: TestSet, a: string) => fleet.put(set.ref('base'), { a, b: 'one' });

  it('follows its upstream with one open draft, and keeps edits; a pinned set stays', async () => {
    const set = await TestSet.create(fleet);
    const pinned = new TestSet(fleet, set.repository, 'pinned');
    await set.save(set.group(['x', 'y'], { mutators: [labelling('team', 'web')] }));
    await set.approve();
    await pinned.save(set.group(['z']), { upstream: set.ref('base@v1'), ...PUBLISHED });
    await fleet.edit(set.ref('x'), 'b: one', 'b: mine');
    await release(set, 'two');
    await set.rested();
    await release(set, 'three');
    expect(await set.states()).toEqual({ x: 'InReview', y: 'InReview' });
    expect(await set.lifecycles('y')).toEqual(['Published', 'Proposed']);

    // A publication makes the set's proposal stale, so the set makes it anew.
    await fleet.edit(set.ref('x'), 'b: mine', 'b: later');
    await set.approve();
    expect(await set.lifecycles('x')).toEqual(Array(4).fill('Published'));
    expect(await set.read('x', 'settings.yaml')).toEqual({ a: 'three', b: 'later' });
    expect(await set.read('x', 'Kptfile', 'pipeline')).toEqual({
      mutators: [labelling('team', 'web')],
    });
    expect(await pinned.states()).toEqual({ z: 'Current' });
    expect(await set.lifecycles('z')).toEqual(['Published']);
  });

  it('reads its variants before and after its update, and not after each chunk', async () => {
    const set = await TestSet.create(fleet);
    const names = Array.from({ length: 151 }, (_, site) => `site-${site}`);
    expect((await set.save(set.group(names), PUBLISHED)).counts).toEqual({ Current: 151 });
    const filter = { repository: set.repository, action: 'variant-set.reconciled' };
    expect((await stemma.call('listAuditRecords', filter)).items).toHaveLength(2);
  });

  it('changes and removes what it has set, but not what someone has edited', async () => {
    const set = await TestSet.create(fleet);
    const mutators = [labelling('p', 'old'), labelling('q', 'old')];
    const before = {
      context: { size: 'small', zone: 'a', old: 'x' },
      mutators,
      labels: { old: 'x' },
    };
    await set.save(set.group(['edited', 'plain'], before), PUBLISHED);
    await fleet.edit(set.ref('edited'), 'size: small', 'size: mine', CONTEXT);
    const after = {
      context: { size: 'large', zone: 'b' },
      mutators: [labelling('q', 'new')],
      labels: { new: 'x' },
    };
    await set.save(set.group(['edited', 'plain'], after), {
      upstream: set.ref('base@v1'),
      ...PUBLISHED,
    });
    expect(await set.states()).toEqual({
      edited: expect.stringMatching(/^Current.*data.size was edited/),
      plain: 'Current',
    });
    expect(await set.read('edited', CONTEXT)).toEqual({ size: 'mine', zone: 'b' });
    expect(await set.read('plain', CONTEXT)).toEqual(after.context);
    expect(await set.read('plain', 'Kptfile', 'pipeline')).toEqual({ mutators: after.mutators });
    expect((await stemma.call('getPackage', { ref: set.ref('plain') })).labels).toEqual(
      after.labels,
    );

    await release(set, 'two');
    await set.save(set.group(['plain'], { ...after, context: { zone: 'c' } }), PUBLISHED);
    expect(await set.lifecycles('plain')).toHaveLength(3);
    expect(await set.read('plain', CONTEXT)).toEqual({ zone: 'c' });
    expect(await set.read('plain', 'settings.yaml')).toMatchObject({ a: 'two' });
  });

  it('rewrites a first draft in place, and waits for a draft that someone has worked on', async () => {
    const set = await TestSet.create(fleet);
    await set.save(set.group(['x', 'y'], { context: { zone: 'a' }, labels: { a: 'a' } }), {
      until: 'Draft',
    });
    const [[x], [y]] = [await set.revisions('x'), await set.revisions('y')];
    await fleet.patch(y!.id, 'b: one', 'b: mine');
    await set.save(set.group(['new', 'x', 'y'], { context: { zone: 'b' }, labels: { b: 'b' } }));
    expect(await set.states()).toEqual({
      new: 'InReview',
      x: 'InReview',
      y: expect.stringMatching(/^Waiting/),
    });
    expect(await set.revisions('x')).toMatchObject([{ id: x!.id, lifecycle: 'Proposed' }]);
    expect(await set.read('x', CONTEXT)).toEqual({ zone: 'b' });
    expect((await stemma.call('getPackage', { ref: set.ref('x') })).labels).toEqual({ b: 'b' });

    await stemma.publish(y!);
    await set.approve();
    expect(await set.read('y', CONTEXT)).toEqual({ zone: 'b' });
    expect(await set.read('y', 'settings.yaml')).toMatchObject({ b: 'mine' });
  });

  it("keeps its steps in front of an upstream's that have no names", async () => {
    const set = await TestSet.create(fleet);
    const steps = (...values: string[]) =>
      values.map((v) => ({ image: 'set-annotations:v0.1', configMap: { [v]: v } }));
    const publish = (...values: string[]) => {
      const content = `${KPTFILE.content}pipeline: ${JSON.stringify({ mutators: steps(...values) })}\n`;
      return fleet.put(set.ref('base'), { a: 'one' }, [{ ...KPTFILE, content }]);
    };
    await publish('p');
    await set.save(set.group(['x'], { mutators: [labelling('team', 'web')] }), PUBLISHED);
    await publish('q');
    expect(await set.states()).toEqual({ x: 'Current' });
    expect(await set.read('x', 'Kptfile', 'pipeline')).toEqual({
      mutators: [labelling('team', 'web'), ...steps('q')],
    });
  });

  it('holds its context against a new default of the upstream', async () => {
    const set = await TestSet.create(fleet);
    const publish = (value: string) => {
      const { content } = configMap({ same: value, later: value, free: value });
      const file = { path: CONTEXT, content: content.replace('settings', 'kptfile.kpt.dev') };
      return fleet.put(set.ref('base'), { a: 'one' }, [file]);
    };
    await publish('old');
    await set.save(set.group(['x'], { context: { same: 'old' } }), {
      upstream: set.ref('base@v2'),
      ...PUBLISHED,
    });
    await publish('new');
    await set.save(set.group(['x'], { context: { same: 'old', later: 'ours' } }), PUBLISHED);
    expect(await set.states()).toEqual({ x: 'Current' });
    expect(await set.read('x', CONTEXT)).toEqual({ same: 'old', later: 'ours', free: 'new' });
  });

  it('leaves conflicts to be resolved by group', async () => {
    const set = await TestSet.create(fleet);
    await set.save(set.group(['x'], { context: { zone: 'a' } }));
    await set.approve();
    await fleet.edit(set.ref('x'), 'a: one', 'a: mine');
    await release(set, 'two');
    const template = { context: { zone: 'b' }, mutators: [labelling('team', 'web')] };
    const update = { id: (await set.save(set.group(['x'], template))).lastUpdate! };
    expect(await set.states()).toEqual({ x: 'Conflicted' });
    const [group] = await fleet.groups(update);
    const resolutions = group!.conflicts.map(({ id }) => ({ id, take: 'upstream' as const }));
    await stemma.call('resolveBulkGroup', { ...shown(update, group), resolutions });
    await fleet.rested(update);
    expect((await set.approve()).counts).toEqual({ Current: 1 });
    expect(await set.read('x', CONTEXT)).toEqual(template.context);
    expect(await set.read('x', 'Kptfile', 'pipeline')).toEqual({ mutators: template.mutators });
    expect(await set.read('x', 'settings.yaml')).toMatchObject({ a: 'two' });
  });

  it('makes a discarded draft again only on a retry, and drops one that is no longer wanted', async () => {
    const set = await TestSet.create(fleet);
    const zone = (value: string) => set.group(['x'], { context: { zone: value } });
    await set.save(zone('a'), PUBLISHED);
    await set.save(zone('b'), { until: 'Draft' });
    await stemma.call('discardRevision', { id: (await set.revisions('x'))[1]!.id });
    expect((await set.reconcile()).counts).toEqual({ Held: 1 });
    expect((await set.reconcile(true)).counts).toEqual({ InReview: 1 });
    expect((await set.save(zone('a'))).counts).toEqual({ Current: 1 });
    expect(await set.lifecycles('x')).toEqual(['Published']);
    expect((await set.save(zone('b'))).counts).toEqual({ InReview: 1 });
  });

  it('is pinned by an undo, and follows again when it is saved so', async () => {
    const set = await TestSet.create(fleet);
    await set.save(set.group(['x', 'y']));
    await set.approve();
    await release(set, 'two');
    const { lastUpdate } = await set.rested();
    await stemma.call('approveRevision', { id: (await set.revisions('x'))[1]!.id });
    const reverse = await fleet.rested(stemma.call('undoBulkUpdate', { id: lastUpdate! }));
    expect(await set.rested()).toMatchObject({
      spec: { upstream: set.ref('base@v1') },
      lastUpdate: reverse.id,
    });
    expect(await set.states()).toEqual({ x: 'InReview', y: 'Current' });
    await release(set, 'three');
    expect(await set.approve()).toMatchObject({ counts: { Current: 2 }, lastUpdate: reverse.id });
    expect(await set.read('x', 'settings.yaml')).toMatchObject({ a: 'one' });

    await set.save(set.group(['x', 'y']), PUBLISHED);
    expect(await set.read('x', 'settings.yaml')).toMatchObject({ a: 'three' });
  });

  it('does not redo a change of its own that was undone, until it is retried', async () => {
    const set = await TestSet.create(fleet);
    await set.save(set.group(['x'], { context: { zone: 'a' } }), PUBLISHED);
    const { lastUpdate } = await set.save(set.group(['x'], { context: { zone: 'b' } }), PUBLISHED);
    await fleet.rested(stemma.call('undoBulkUpdate', { id: lastUpdate!, ...PUBLISHED }));
    expect(await set.states()).toEqual({ x: expect.stringMatching(/^Held.*undone/) });
    expect(await set.read('x', CONTEXT)).toEqual({ zone: 'a' });
    await set.reconcile(true);
    expect(await set.read('x', CONTEXT)).toEqual({ zone: 'b' });
  });

  it('reports a failure without repeating it, and lets no overtaken update try again', async () => {
    const set = await TestSet.create(fleet);
    await set.save(set.group(['x']), PUBLISHED);
    const { lastUpdate } = await set.save(
      set.group(['x'], { mutators: [{ image: 'example.com/missing:v1' }] }),
    );
    expect(await set.states()).toEqual({ x: expect.stringMatching(/^Failed.*missing/) });
    expect((await set.reconcile()).lastUpdate).toBe(lastUpdate);

    await set.save(set.group(['x'], { labels: { only: 'a-label' } }));
    const retried = await fleet.rested(stemma.call('retryBulkUpdate', { id: lastUpdate! }));
    expect(await fleet.standing(retried)).toEqual({ x: 'ILLEGAL_TRANSITION' });
    expect(await set.lifecycles('x')).toEqual(['Published', 'Proposed']);
  });
}
