import { expect, it } from 'vitest';
import { runCheck } from '#features/sources/check.js';
import { sourceStore } from '#features/sources/store.js';
import { webChart, type ChartHost } from '../../support/charts.js';
import type { Fleet } from '../fleet/support.js';
import { DEPLOYMENT, TestSource } from './support.js';

const AUTOMATIC = { approval: { autoApprove: "origin == 'rebase'" } };

export function updateSuite(fleet: Fleet, host: ChartHost): void {
  const { stemma } = fleet;

  it('brings each release to a blueprint and nine edited sites, with no command', async () => {
    const source = await TestSource.create(fleet, host);
    await source.release('1.0.0', webChart());
    await source.follow({}, { then: {} });
    const [blueprint, sites] = [
      `${await stemma.repository(AUTOMATIC)}/web`,
      await stemma.repository(),
    ];
    await fleet.clone(blueprint, source.ref);
    await fleet.edit(blueprint, 'value: plain', 'value: strict', DEPLOYMENT);
    const replicas = [2, 3, 4, 5, 6, 7, 8, 9, 10];
    await Promise.all(
      replicas.map(async (count) => {
        const clone = {
          repository: sites,
          package: `site-${count}`,
          clone: { upstream: blueprint },
        };
        const { id } = await stemma.call('createRevision', clone);
        await stemma.publish(fleet.patch(id, 'replicas: 1', `replicas: ${count}`, DEPLOYMENT));
      }),
    );

    const account = 'apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: web\n';
    const releases = {
      '1.1.0': webChart({}, 8080),
      '1.2.0': webChart({ 'templates/sa.yaml': account }, 8443),
    };
    for (const [version, files] of Object.entries(releases)) {
      const before = await source.when(() => true);
      await source.release(version, files);
      const { update } = await source.when((each) => each.update !== before.update);
      await fleet.when(update!, ({ state }) => state === 'Done');
      const { items } = await stemma.call('listRevisions', {
        repository: sites,
        lifecycle: 'Proposed',
      });
      expect(items.map(({ title }) => title)).toEqual(
        replicas.map(() => `Update ${source.key.name} to ${version}`),
      );
      const expected = await source.resources(`${source.ref}@${version}`);
      const { spec } = expected[DEPLOYMENT];
      expect(spec.template.spec.containers[0].image).toBe(`example.com/web:${version}`);
      spec.template.spec.containers[0].env[0].value = 'strict';
      for (const proposal of items) {
        spec.replicas = Number(proposal.package.split('-')[1]);
        expect(await source.resources(proposal.id)).toEqual(expected);
      }
    }

    await source.polled();
    expect([source.downloads, await source.workspaces()]).toEqual([3, ['1.0.0', '1.1.0', '1.2.0']]);
    await stemma.call('deleteSource', source.key);
  });

  it('replaces only untouched proposals, and proposes no rejected version again', async () => {
    const source = await TestSource.create(fleet, host);
    await source.release('1.0.0', webChart());
    await source.follow({}, { then: {} });
    const repository = await stemma.repository({ approval: { count: 1 } });
    const names = ['approved', 'commented', 'edited', 'rejected', 'untouched'];
    await Promise.all(names.map((name) => fleet.clone(`${repository}/${name}`, source.ref)));
    await stemma.call('updateRepository', { name: repository, approval: { count: 2 } });
    const proposed = async (saved: Promise<{ update: string | null }>) =>
      fleet.targets(await fleet.rested({ id: (await saved).update! }));

    await source.release('1.1.0', webChart());
    const first = await proposed(source.check());
    const idOf = (name: string) => ({ id: first[name]!.revision!.id });
    await stemma.call('approveRevision', idOf('approved'));
    await stemma.call('addComment', { ...idOf('commented'), text: 'Why now?' });
    await stemma.call('withdrawRevision', idOf('edited'));
    await fleet.patch(idOf('edited').id, 'plain', 'mine', DEPLOYMENT);
    await stemma.call('rejectRevision', { ...idOf('rejected'), comment: 'Not this one' });
    await stemma.call('discardRevision', idOf('rejected'));

    const again = await proposed(source.follow({ values: { replicas: 2 } }, { then: {} }));
    expect(Object.keys(again)).toEqual(names.filter((name) => name !== 'rejected'));
    await source.release('1.2.0', webChart());
    expect(Object.keys(await proposed(source.check()))).toEqual(names);
    const { items } = await stemma.call('listRevisions', { repository });
    const open = items.filter(({ number }) => number === null);
    expect(open.map((each) => `${each.package} ${each.title!.slice(-5)}`).sort()).toEqual(
      [
        ...names.map((name) => `${name} 1.2.0`),
        ...names.slice(0, 3).map((name) => `${name} 1.1.0`),
      ].sort(),
    );
    await stemma.call('deleteSource', source.key);
  });

  it('imports a version once, and starts one update, when two workers check at once', async () => {
    const source = await TestSource.create(fleet, host);
    await source.release('1.0.0', webChart());
    await source.follow({}, { then: {} });
    const repository = await stemma.repository();
    await fleet.clone(`${repository}/copy`, source.ref);
    const { service, settings } = stemma;
    const { id } = (await sourceStore(service.storage.db).find(source.key))!;
    const { signal } = new AbortController();
    const needs = {
      storage: service.storage,
      engine: service.engines.bulk,
      publicUrl: '',
      settings,
      signal,
    };
    await source.release('1.1.0', webChart());
    await Promise.all([runCheck(needs, id, 1), runCheck(needs, id, 1)]);
    expect(source.downloads).toBeGreaterThan(2);
    expect(await source.workspaces()).toEqual(['1.0.0', '1.1.0']);
    expect(await source.when(() => true)).toMatchObject({ error: null });
    const { items } = await stemma.call('listBulkUpdates', {});
    expect(items.filter(({ title }) => title.includes(`${source.key.name} `))).toHaveLength(1);
    await stemma.call('deleteSource', source.key);
  });
}
