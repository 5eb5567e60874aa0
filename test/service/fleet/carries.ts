import { expect, it } from 'vitest';
import { configMap, problem } from '../harness.js';
import { shown, type Fleet } from './support.js';

const SECRET = (value: string) => ({
  path: 'secret.yaml',
  content: `apiVersion: v1\nkind: Secret\nmetadata:\n  name: key\nstringData:\n  key: ${value}\n`,
});

export function carrySuite(fleet: Fleet): void {
  const { stemma } = fleet;
  const ONES = { a: 'one', b: 'one', c: 'one' };

  /** A blueprint with these copies. */
  async function family(...names: string[]) {
    const repository = await fleet.of({ base: ONES });
    const ref = (name: string) => `${repository}/${name}`;
    for (const name of names) await fleet.clone(ref(name), ref('base'));
    const carry = (name: string, to: string, more = {}, call?) =>
      stemma.call(
        'createRevision',
        { repository, package: name, carry: { to: ref(to), ...more } },
        call,
      );
    const upgradeDev = async () => {
      await fleet.put(ref('base'), { ...ONES, b: 'two' });
      await stemma.publish(
        stemma.call('createRevision', { repository, package: 'dev', rebase: {} }),
      );
    };
    return { repository, ref, carry, upgradeDev };
  }
  const dataOf = async (id: string) => (await stemma.text(id))?.match(/\b\w: \w+/g)?.join(', ');

  it('follows the upgrade, keeps a hotfix, and tells where each value came from', async () => {
    const { ref, carry, upgradeDev } = await family('dev', 'prod');
    await fleet.edit(ref('prod'), 'c: one', 'c: hotfix');
    await upgradeDev();
    await fleet.edit(ref('dev'), 'a: one', 'a: edited');
    const range = { from: ref('dev@v1'), to: ref('dev') };
    expect(await stemma.call('previewCarry', { ref: ref('prod'), ...range })).toMatchObject({
      rebase: { ref: ref('base@v2') },
      items: [{ path: 'data.a', after: 'edited', state: 'applies' }],
    });

    const onlyUpgrade = await carry('prod', 'dev', { ...range, only: ['upstream'] });
    expect(await dataOf(onlyUpgrade.id)).toBe('a: one, b: two, c: hotfix');
    const { id, ...published } = await stemma.publish(carry('prod', 'dev', range));
    expect(await dataOf(id)).toBe('a: edited, b: two, c: hotfix');
    const source = { ref: ref('dev@v3') };
    expect(published).toMatchObject({
      origin: 'carry',
      upstream: { ref: ref('base@v2') },
      carried: { from: { ref: ref('dev@v1') }, to: source },
    });
    expect(await stemma.text(id, 'Kptfile')).toContain('base/v2');
    const { items } = await stemma.call('getBlame', {
      id,
      path: 'data',
      resource: 'ConfigMap/settings',
    });
    expect(items[0]?.fields.map(({ origin }) => origin)).toMatchObject([
      { kind: 'edit', by: 'admin', carriedFrom: source },
      { kind: 'upstream' },
      { kind: 'edit', revision: { ref: ref('prod@v2') }, carriedFrom: undefined },
    ]);
    const history = await stemma.call('listPackageHistory', { ref: ref('prod') });
    expect(history.items.find((it) => it.revisionId === id && it.carriedFrom)).toMatchObject({
      carriedFrom: source,
    });

    const { repository } = published;
    const again = { repository, package: 'prod', carry: range, skipUnchanged: true };
    expect((await stemma.call('createRevision', again)).id).toBe(id);
  });

  it('goes up into the blueprint without its own upgrade, and sideways with no rebase', async () => {
    const { repository, ref, carry, upgradeDev } = await family('dev', 'old');
    await upgradeDev();
    await fleet.edit(ref('dev'), 'a: one', 'a: fixed');
    await fleet.put(ref('base'), { ...ONES, b: 'three' });

    const up = await stemma.publish(carry('base', 'dev', { from: ref('dev@v1') }));
    expect(await stemma.text(up.id)).toBe(configMap({ a: 'fixed', b: 'three', c: 'one' }).content);
    const rebased = await stemma.call('createRevision', { repository, package: 'dev', rebase: {} });
    expect(rebased.conflicts).toEqual([]);
    const sideways = await carry('old', 'dev');
    expect([await dataOf(sideways.id), sideways.upstream?.ref]).toEqual([
      'a: fixed, b: one, c: one',
      ref('base@v1'),
    ]);
  });

  it('is a bulk update whose conflicts are settled once, and which can be undone', async () => {
    const sites = ['s1', 's2', 's3', 's4'];
    const { repository, ref, upgradeDev } = await family('dev', ...sites);
    for (const site of sites.slice(2)) await fleet.edit(ref(site), 'a: one', `a: ${site}`);
    await upgradeDev();
    await fleet.edit(ref('dev'), 'a: one', 'a: edited');
    const update = await fleet.run({
      select: { repository, upstream: ref('base') },
      operation: { carry: { from: ref('dev@v1'), to: ref('dev') } },
      until: 'Published',
    });
    expect(update.counts).toMatchObject({ total: 4, changed: 2, conflicted: 2 });
    const group = (await fleet.groups(update)).find(({ conflicts }) => conflicts.length > 0);
    expect(group?.conflicts).toMatchObject([{ upstream: 'edited', merge: 'carry' }]);
    const resolutions = [{ id: group!.conflicts[0]!.id, take: 'upstream' as const }];
    await stemma.call('resolveBulkGroup', { ...shown(update, group), resolutions });
    await fleet.when(update.id, ({ revisions }) => revisions?.published === 4);
    for (const site of sites) expect(await dataOf(ref(site))).toBe('a: edited, b: two, c: one');

    await fleet.rested(stemma.call('undoBulkUpdate', { id: update.id, until: 'Published' }));
    expect(await dataOf(ref('s3'))).toBe('a: s3, b: one, c: one');
    expect((await stemma.call('getPackage', { ref: ref('s3') })).upstream?.ref).toBe(
      ref('base@v1'),
    );
  });

  it('needs the right to read the source, which it then hides, and masks Secrets', async () => {
    const hidden = await stemma.repository();
    for (const value of ['first-secret', 'second-secret'])
      await fleet.put(`${hidden}/dev`, ONES, [SECRET(value)]);
    const repository = await stemma.repository();
    await fleet.put(`${repository}/prod`, ONES, [SECRET('third-secret')]);
    const editor = await stemma.user(`editor-of-${repository}`, [{ role: 'editor', repository }]);
    const to = `${hidden}/dev`;
    const input = { repository, package: 'prod', carry: { to } };
    const asked = { ref: `${repository}/prod`, to };
    await expect(stemma.call('createRevision', input, editor)).rejects.toMatchObject(
      problem('NOT_FOUND'),
    );
    await expect(stemma.call('previewCarry', asked, editor)).rejects.toMatchObject(
      problem('NOT_FOUND'),
    );

    const { id } = await stemma.call('createRevision', input);
    const seen = [
      await stemma.call('getRevision', { id }, editor),
      await stemma.call('getMergeReport', { id }, editor),
      await stemma.call('listPackageHistory', { ref: asked.ref }, editor),
    ];
    expect(seen[0]).toMatchObject({
      carried: { from: null, to: null },
      conflicts: [{ path: 'stringData.key' }],
    });
    expect(JSON.stringify(seen)).not.toContain(`${hidden}/`);
    expect(JSON.stringify([seen, await stemma.call('previewCarry', asked)])).not.toContain(
      '-secret',
    );
    expect((await stemma.call('previewCarry', { ...asked, reveal: true })).items).toMatchObject([
      { own: 'third-secret' },
    ]);
  });

  it('names what is wrong with a request', async () => {
    const { ref, carry } = await family('dev', 'prod');
    await expect(carry('prod', 'dev')).rejects.toMatchObject(
      problem('INVALID_LINEAGE', /No revision came before/),
    );
    await fleet.edit(ref('dev'), 'a: one', 'a: two');
    await expect(carry('dev', 'dev')).rejects.toMatchObject(
      problem('INVALID_LINEAGE', /is the source itself/),
    );
    await expect(carry('prod', 'dev', { from: ref('base') })).rejects.toMatchObject(
      problem('INVALID_LINEAGE', /of one package/),
    );
    await expect(carry('prod', 'dev', { only: ['x'] })).rejects.toMatchObject(
      problem('INVALID_RESOLUTION', /no change "x"/),
    );
  });
}
