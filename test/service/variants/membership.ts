import { expect, it } from 'vitest';
import type { VariantSet } from '#contract/variant-sets.js';
import type { Fleet } from '../fleet/support.js';
import { problem } from '../harness.js';
import { TestSet, type Group } from './support.js';

export function membershipSuite(fleet: Fleet): void {
  const { stemma } = fleet;

  it('makes a package of each combination, reviewed as one change, and then nothing', async () => {
    const set = await TestSet.create(fleet);
    const group = {
      matrix: { region: ['eu', 'us'], size: [1, 2] },
      template: {
        repository: set.repository,
        package: '${upstream.package}-${target.region}-${target.size * 10}',
        labels: { region: '${target.region}' },
        context: { region: '${target.region}', text: '$${kept}' },
        mutators: [{ image: 'set-labels:v0.2', configMap: { region: '${target.region}' } }],
      },
    };
    const saved = await set.save(group);
    expect(saved).toMatchObject({
      counts: { InReview: 4 },
      lastAction: '4 sent to a bulk update.',
    });
    expect(await fleet.groups({ id: saved.lastUpdate! })).toMatchObject([{ size: 4 }]);
    expect((await set.save(group)).lastUpdate).toBe(saved.lastUpdate);
    expect((await set.approve()).counts).toEqual({ Current: 4 });
    expect((await set.reconcile(true)).lastUpdate).toBe(saved.lastUpdate);

    expect(await set.lifecycles('base-us-20')).toEqual(['Published']);
    expect(await set.read('base-us-20', 'package-context.yaml')).toEqual({
      region: 'us',
      text: '${kept}',
    });
    expect(await set.read('base-us-20', 'settings.yaml', 'metadata')).toMatchObject({
      labels: { region: 'us' },
    });
    expect(await stemma.call('getPackage', { ref: set.ref('base-eu-10') })).toMatchObject({
      labels: { region: 'eu' },
      upstream: { ref: set.ref('base@v1') },
    });
    const first = await stemma.call('listVariants', { ...set.key, limit: 3 });
    const rest = await stemma.call('listVariants', { ...set.key, cursor: first.next! });
    expect(rest.items.map((each) => each.package)).toEqual([set.ref('base-us-20')]);
  });

  it('follows the labels of repositories', async () => {
    const set = await TestSet.create(fleet);
    const labels = { for: set.repository, zone: 'a' };
    const [first, second] = [await stemma.repository({ labels }), await stemma.repository()];
    const template = { package: 'in-${repository.labels.zone}' };
    await set.save(
      { repositorySelector: `for=${set.repository}`, template },
      { until: 'Published' },
    );
    expect(await set.states()).toEqual({ [`${first}/in-a`]: 'Current' });

    await stemma.call('updateRepository', { name: second, labels: { for: set.repository } });
    await stemma.call('updateRepository', { name: first, labels: {} });
    expect((await set.rested()).faults).toEqual([
      expect.stringMatching(`${second}.*package.*zone`),
    ]);
    expect(await set.states()).toEqual({
      [`${first}/in-a`]: expect.stringMatching(/^Waiting.*faults/),
    });

    await stemma.call('updateRepository', { name: second, labels });
    expect(await set.states()).toEqual({ [`${second}/in-a`]: 'Current' });
    expect(await stemma.call('getRevision', { id: `${first}/in-a` })).toMatchObject({
      lifecycle: 'Published',
    });
  });

  it('refuses a set that cannot work, and stores nothing', async () => {
    const set = await TestSet.create(fleet);
    const many = Array.from({ length: 200 }, (_, index) => index);
    const refusals: [Group | Group[], RegExp][] = [
      [set.group([], { context: { a: '${target.}' } }), /targets.0.template.context.a/],
      [set.group([], { package: '${cluster.name}' }), /cluster/],
      [set.group([], { package: '${target.name' }), /never closed/],
      [
        [set.group(['x']), set.group(['y', 'x'])],
        /targets.0.list.0 and targets.1.list.1 both give/,
      ],
      [{ list: [], matrix: {} }, /exactly one/],
      [{ repositorySelector: 'a in' }, /label selector/],
      [{ matrix: { a: many, b: many } }, /20000 at most/],
      [{ matrix: { a: many, b: ['x'.repeat(300_000)] } }, /cost more than/],
    ];
    for (const [targets, message] of refusals) {
      await expect(set.save(targets)).rejects.toMatchObject(problem('INVALID_INPUT', message));
    }
    await expect(set.save([], { upstream: set.ref('base@v9') })).rejects.toMatchObject(
      problem('NOT_FOUND'),
    );
    await expect(stemma.call('getVariantSet', set.key)).rejects.toMatchObject(problem('NOT_FOUND'));
  });

  it('says why a target gives no package, and makes the others', async () => {
    const set = await TestSet.create(fleet);
    const { faults, counts } = await set.save([
      set.group(['fine', 'a\0b']),
      set.group(['labelled'], { labels: { a: 'no spaces' } }),
      set.group(['renamed'], { context: { name: 'other' } }),
      { list: [{ repository: 'nowhere' }] },
    ]);
    expect(counts).toEqual({ InReview: 1 });
    const causes = [
      /list.1: the package name/,
      /label value/,
      /key name/,
      /no repository "nowhere"/,
    ];
    expect(faults).toEqual(causes.map((cause) => expect.stringMatching(cause)));
  });

  it('makes no package whose name would be an invalid namespace', async () => {
    const set = await TestSet.create(fleet, { deployment: true });
    const mutators = [{ image: 'set-namespace:v0.4', configPath: 'package-context.yaml' }];
    await set.save([set.group(['fine', 'My_Shop'], { mutators }), set.group(['No_Namespace'])]);
    expect(await set.states()).toEqual({
      fine: 'InReview',
      My_Shop: expect.stringMatching(/^Failed.*My_Shop becomes the namespace/),
      No_Namespace: 'InReview',
    });
    expect(await set.lifecycles('My_Shop')).toEqual([]);
  });

  it("adopts only when told to, and never another set's package", async () => {
    const set = await TestSet.create(fleet);
    await fleet.clone(set.ref('old'), set.ref('base'));
    await fleet.edit(set.ref('old'), 'b: one', 'b: mine');
    const template = { context: { zone: 'a' } };
    await set.save(set.group(['old'], template, { onRemoval: 'delete' }));
    expect(await set.states()).toEqual({ old: expect.stringMatching(/^Failed.*adopt/) });
    await set.save([]);
    expect(await set.lifecycles('old')).toEqual(['Published', 'Published']);

    await set.save(set.group(['old'], template, { adopt: true }), { until: 'Published' });
    expect(await set.read('old', 'settings.yaml')).toEqual({ a: 'one', b: 'mine' });
    expect(await set.read('old', 'package-context.yaml')).toEqual({ zone: 'a' });
    const rival = new TestSet(fleet, set.repository, 'rival');
    await rival.save(set.group(['old'], template, { adopt: true }));
    expect(await rival.states()).toEqual({
      old: expect.stringMatching(/^Failed.*another variant set/),
    });

    await stemma.call('deleteVariantSet', set.key);
    expect((await rival.rested()).counts).toEqual({ Current: 1 });
    expect(await set.lifecycles('old')).toHaveLength(3);
  });

  it('orphans a removed target, or proposes its deletion once', async () => {
    const set = await TestSet.create(fleet);
    const doomed = (names: string[]) => set.group(names, {}, { onRemoval: 'delete' });
    await set.save([set.group(['orphan']), doomed(['back', 'gone', 'spared'])], {
      until: 'Published',
    });
    const { lastAction, lastUpdate } = await set.save([], { until: 'Published' });
    expect(lastAction).toBe('1 orphaned, 3 proposed for deletion.');
    expect(await set.lifecycles('orphan')).toEqual(['Published']);
    expect(await set.lifecycles('back')).toEqual(['DeletionProposed']);

    await stemma.call('approveDeletion', { id: set.ref('gone@v1') });
    await stemma.call('rejectRevision', { id: set.ref('spared@v1'), comment: 'Still needed' });
    expect((await set.save(doomed(['back']))).lastUpdate).toBe(lastUpdate);
    expect(await set.states()).toEqual({ back: 'Current' });
    const left = await Promise.all(['back', 'gone', 'spared'].map((name) => set.lifecycles(name)));
    expect(left).toEqual([['Published'], [], ['Published']]);
  });

  it('previews a save, and takes back what it orphaned, with the settings that it gave', async () => {
    const set = await TestSet.create(fleet);
    const group = (size: string, names = ['a', 'b']) => set.group(names, { context: { size } });
    await set.save(group('1'), { until: 'Published' });
    await set.save([], { until: 'Published' });
    await fleet.put(set.ref('other'), { a: 'mine' });
    await fleet.put(set.ref('foreign'), { a: 'mine' });
    const moved = {
      repository: set.repository,
      package: 'b',
      rebase: { to: set.ref('other'), onConflict: 'upstream' },
    } as const;
    await stemma.publish(stemma.call('createRevision', moved));

    const wanted = group('2', ['a', 'b', 'new', 'foreign']);
    const [{ repository, name }] = (
      await stemma.call('listVariantSets', { repository: set.repository })
    ).items as [VariantSet];
    const preview = await stemma.call('previewVariantSet', {
      repository,
      name,
      upstream: set.ref('base'),
      targets: [wanted],
    });
    expect(preview.changes).toEqual([
      { effect: 'take-back', count: 1, packages: [set.ref('a')] },
      { effect: 'fail', count: 2, packages: [set.ref('b'), set.ref('foreign')] },
      { effect: 'create', count: 1, packages: [set.ref('new')] },
    ]);
    await set.save(wanted, { until: 'Published' });
    expect(await set.states()).toMatchObject({
      a: 'Current',
      b: expect.stringMatching(/exists already/),
      foreign: expect.stringMatching(/exists already/),
      new: 'Current',
    });
    expect(await stemma.text(set.ref('a'), 'package-context.yaml')).toMatch(/size: .2./);
  });

  it("doesn't take a new package for the one that it had there", async () => {
    const set = await TestSet.create(fleet);
    await fleet.clone(set.ref('x'), set.ref('base'));
    expect((await set.save(set.group(['x'], {}, { adopt: true }))).counts).toEqual({ Current: 1 });
    await set.save(set.group(['x'], {}, { onRemoval: 'delete' }));
    await stemma.call('proposeDeletion', { id: set.ref('x') });
    await stemma.call('approveDeletion', { id: set.ref('x') });
    expect((await set.rested()).counts).toEqual({ Held: 1 });
    await fleet.put(set.ref('x'), { a: 'mine' });
    await set.save([]);
    expect(await set.lifecycles('x')).toEqual(['Published']);
  });

  it("keeps a set's repository from being deleted", async () => {
    const { repository: other } = await TestSet.create(fleet);
    const set = new TestSet(fleet, await stemma.repository());
    await set.save([], { upstream: `${other}/base` });
    await expect(stemma.call('deleteRepository', { name: set.repository })).rejects.toMatchObject(
      problem('REPOSITORY_NOT_EMPTY', /variant set/),
    );
  });
}
