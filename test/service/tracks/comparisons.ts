import { expect, it } from 'vitest';
import type { Fleet } from '../fleet/support.js';
import { problem } from '../harness.js';
import { TestTrack } from './support.js';

const secret = (value: string) => ({
  path: 'secret.yaml',
  content: `apiVersion: v1\nkind: Secret\nmetadata:\n  name: key\nstringData:\n  key: ${value}\n`,
});

export function comparisonSuite(fleet: Fleet): void {
  const { stemma } = fleet;

  it('lists the hotfixes that a package still has and the source lacks, alike ones once', async () => {
    const track = await TestTrack.create(fleet);
    await track.edit('dev', 'c1', 'c2');
    await track.promoteAll();
    for (const name of ['eu', 'us']) await track.edit(name, 'a1', 'fixed');
    await track.edit('staging', 'b1', 'tried');
    await track.edit('staging', 'tried', 'b1');
    const own = await track.edit('staging', 'c2', 'own');
    expect((await track.hotfixes()).map(({ revision }) => revision.id)).toContain(own.id);
    await track.edit(
      'staging',
      'annotations:\n',
      'annotations:\n    stemma.dev/overrides: data.c\n',
    );
    const [hotfix, ...others] = await track.hotfixes();
    expect(others).toEqual([]);
    expect(hotfix).toMatchObject({
      count: 2,
      stages: ['production'],
      changes: [{ path: 'data.a', before: 'a1', after: 'fixed', conflict: false }],
    });
    await track.carryBack(hotfix!.revision.id);
    expect(await track.hotfixes()).toEqual([]);
  });

  it('still lists the part of a hotfix that was not carried back', async () => {
    const track = await TestTrack.create(fleet);
    const { id: to } = await track.edit('eu', 'a1\n  b: b1', 'first\n  b: second');
    const { items } = await stemma.call('previewCarry', { ref: track.ref('dev'), to });
    const carry = { to, only: [items[0]!.id!] };
    await stemma.publish(
      stemma.call('createRevision', { repository: track.name, package: 'dev', carry }),
    );
    expect(await track.hotfixes()).toMatchObject([{ changes: [{ path: 'data.b' }] }]);
  });

  it('finds no difference once a new resource has been promoted', async () => {
    const track = await TestTrack.create(fleet);
    const input = { repository: track.name, package: 'dev', copy: { revision: track.ref('dev') } };
    const { id, version } = await stemma.call('createRevision', input);
    await stemma.publish(stemma.call('patchFiles', { id, version, files: [secret('shared')] }));
    await track.promoteAll();
    expect((await stemma.call('listTrackDifferences', { name: track.name })).items).toEqual([]);
  });

  it('lists names that differ after all else', async () => {
    const track = await TestTrack.create(fleet);
    const input = { repository: track.name, package: 'eu', copy: { revision: track.ref('eu') } };
    const { id } = await stemma.call('createRevision', input);
    await fleet.patch(id, 'name: settings', 'name: eu-settings');
    const { version } = await stemma.call('getRevision', { id });
    await stemma.publish(stemma.call('patchFiles', { id, version, files: [secret('own')] }));
    const { items } = await stemma.call('listTrackDifferences', { name: track.name });
    expect(items.map(({ place, path }) => path ?? place)).toEqual(['Secret/key', 'metadata.name']);
  });

  it('folds how the stages differ, masks Secrets, and shows only what the caller may read', async () => {
    const track = await TestTrack.create(fleet);
    for (const name of ['eu', 'us']) await track.edit(name, 'a1', 'large');
    const input = { repository: track.name, package: 'us', copy: { revision: track.ref('us') } };
    const { id, version } = await stemma.call('createRevision', input);
    await stemma.publish(stemma.call('patchFiles', { id, version, files: [secret('hunter2')] }));
    const key = { name: track.name };
    const { items } = await stemma.call('listTrackDifferences', key);
    const packages = [track.ref('eu'), track.ref('us')];
    expect(items.find(({ path }) => path === 'data.a')).toMatchObject({
      source: 'a1',
      stages: [{ stage: 'production', distinct: 1, values: [{ value: 'large', packages }] }],
    });
    expect(items.map(({ place }) => place)).toEqual(['ConfigMap/settings', 'Secret/key']);
    const told = JSON.stringify([items, await track.hotfixes()]);
    expect(told).toContain('Secret/key');
    expect(told).not.toContain('hunter2');

    const grants = ['dev', 'eu'].map((path) => ({
      role: 'editor' as const,
      repository: track.name,
      path,
    }));
    const regional = await stemma.user('regional', grants);
    await track.edit('dev', 'b1', 'b2');
    await track.promote('staging');
    await track.promote('production', { until: 'Proposed' });
    const answers = [];
    for (const name of [
      'getTrack',
      'listTrackMembers',
      'listTrackDifferences',
      'listTrackHotfixes',
    ] as const)
      answers.push(JSON.stringify(await stemma.call(name, key, regional)));
    for (const answer of answers) {
      expect(answer).toContain(track.ref('eu'));
      expect(answer).not.toContain(track.ref('us'));
    }
    for (const step of [
      () => track.promote('production', {}, regional),
      () => track.save({}, regional),
    ])
      await expect(step()).rejects.toMatchObject(
        problem('FORBIDDEN', /every package of the stage/),
      );
  });
}
