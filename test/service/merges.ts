import { expect, it } from 'vitest';
import type { Input } from '#contract/operations.js';
import { collectContents } from '#features/housekeeping/housekeeping.js';
import { configMap, problem, type Stemma } from './harness.js';

export function mergeSuite(stemma: Stemma): void {
  const clone = (repository: string, name: string, upstream: string) =>
    stemma.call('createRevision', { repository, package: name, clone: { upstream } });
  const rebase = (
    repository: string,
    name: string,
    options: Input<'createRevision'>['rebase'] = {},
  ) => stemma.call('createRevision', { repository, package: name, rebase: options });

  /** A site that changed `a`, whose blueprint then changed `a` and `b`. */
  async function divergedSite() {
    const repository = await stemma.repository();
    const v1 = await stemma.publish(stemma.draft(repository, 'base', { a: 'one', b: 'one' }));
    const { id } = await clone(repository, 'site', v1.ref);
    const content = (await stemma.text(id))!.replace('a: one', 'a: local');
    await stemma.publish(
      stemma.call('patchFiles', { id, version: 1, files: [{ path: 'settings.yaml', content }] }),
    );
    const v2 = await stemma.publish(stemma.draft(repository, 'base', { a: 'two', b: 'two' }));
    return { repository, v1, v2 };
  }

  it('follows lineage both ways, and knows who is behind', async () => {
    const { repository, v1, v2 } = await divergedSite();
    const leaf = await clone(repository, 'leaf', `${repository}/site`);
    const first = await stemma.call('listUpstreams', { id: leaf.id, limit: 1 });
    const second = await stemma.call('listUpstreams', { id: leaf.id, cursor: first.next! });
    expect([...first.items, ...second.items].map(({ ref }) => ref)).toEqual([
      `${repository}/site@v1`,
      v1.ref,
    ]);
    expect((await stemma.call('listDownstreams', { id: v1.id })).items).toMatchObject([
      { package: 'site' },
    ]);
    const behind = async () =>
      (await stemma.call('listPackages', { upstream: `${repository}/base`, outdated: true })).items;
    expect(await behind()).toMatchObject([{ name: 'site', upstream: { id: v1.id } }]);
    await expect(rebase(repository, 'base', { to: `${repository}/site` })).rejects.toMatchObject(
      problem('INVALID_LINEAGE'),
    );

    const draft = await rebase(repository, 'site');
    expect(draft.upstream?.id).toBe(v2.id);
    await stemma.publish(stemma.call('acceptConflicts', { id: draft.id }));
    expect(await behind()).toEqual([]);
  });

  it('reports a conflict, and proposes only once it is resolved', async () => {
    const { repository, v2 } = await divergedSite();
    await expect(rebase(repository, 'site', { onConflict: 'fail' })).rejects.toMatchObject(
      problem('MERGE_CONFLICT'),
    );
    await expect(rebase(repository, 'site', { strategy: 'fast-forward' })).rejects.toMatchObject(
      problem('NOT_FAST_FORWARD'),
    );
    for (const [resolution, value] of [
      [{ take: 'upstream' }, 'two'],
      [{ take: 'value', value: 'new' }, 'new'],
    ] as const) {
      const { id, conflicts } = await rebase(repository, 'site');
      expect(conflicts).toMatchObject([{ path: 'data.a', local: 'local', upstream: 'two' }]);
      expect(await stemma.text(id, 'Kptfile')).toContain(v2.commit);
      expect((await stemma.call('getMergeReport', { id })).fromUpstream).toContainEqual(
        expect.objectContaining({ path: 'data.b', after: 'two' }),
      );
      await expect(stemma.call('proposeRevision', { id })).rejects.toMatchObject(
        problem('UNRESOLVED_CONFLICTS'),
      );
      await stemma.call('resolveConflicts', {
        id,
        resolutions: [{ id: conflicts[0]!.id, ...resolution }],
      });
      expect(await stemma.text(id)).toContain(`a: ${value}\n  b: two\n`);
      expect((await stemma.call('proposeRevision', { id })).lifecycle).toBe('Proposed');
    }
  });

  it('adopts an upstream over a named base, or over none', async () => {
    const { repository, v1, v2 } = await divergedSite();
    await stemma.publish(stemma.draft(repository, 'own', { a: 'one', b: 'one' }));
    await expect(rebase(repository, 'own')).rejects.toMatchObject(problem('INVALID_LINEAGE'));
    const named = await rebase(repository, 'own', { to: v2.ref, base: v1.ref });
    expect(named).toMatchObject({ conflicts: [], upstream: { id: v2.id } });
    expect(await stemma.text(named.id)).toContain('a: two');
    expect((await rebase(repository, 'own', { to: v2.ref })).conflicts).toHaveLength(2);
  });

  it('says which edits leave with a former upstream, and keeps them over a named base', async () => {
    const { repository, v1, v2 } = await divergedSite();
    await stemma.publish(clone(repository, 'leaf', `${repository}/site`));
    await stemma.publish(stemma.draft(repository, 'base', { a: 'one', b: 'three' }));
    const to = `${repository}/base`;

    const plain = await rebase(repository, 'leaf', { to });
    const { fromUpstream } = await stemma.call('getMergeReport', { id: plain.id });
    expect(fromUpstream.map(({ path, undoesEdit }) => [path, undoesEdit])).toEqual([
      ['data.a', true],
      ['data.b', undefined],
    ]);
    expect(plain.render.results).toMatchObject([
      { severity: 'warning', code: 'EDITS_LEAVE', message: expect.stringContaining(v1.ref) },
    ]);

    const keeping = await rebase(repository, 'leaf', { to, base: v1.ref });
    expect(await stemma.text(keeping.id)).toContain('a: local\n  b: three');
    expect([keeping.conflicts, keeping.render.results]).toEqual([[], []]);
    await expect(rebase(repository, 'leaf', { to, base: v2.ref })).rejects.toMatchObject(
      problem('INVALID_LINEAGE'),
    );
  });

  it('keeps a long report, and a base that was deleted, through housekeeping', async () => {
    const repository = await stemma.repository();
    const [before, after] = ['long'.repeat(300), 'wide'.repeat(300)];
    const v1 = await stemma.publish(stemma.draft(repository, 'base', { a: 'one', b: before }));
    await stemma.publish(stemma.draft(repository, 'site', { a: 'local', b: before }));
    await stemma.publish(stemma.draft(repository, 'base', { a: 'two', b: after }));
    const { id, conflicts } = await rebase(repository, 'site', {
      to: `${repository}/base`,
      base: v1.ref,
    });
    await stemma.call('proposeDeletion', { id: v1.id });
    await stemma.call('approveDeletion', { id: v1.id });
    const { db } = stemma.service.storage;
    await collectContents(db);
    await collectContents(db, new Date(Date.now() + 2 * 24 * 60 * 60 * 1000));
    db.blobCache.clear();

    expect((await stemma.call('getMergeReport', { id })).fromUpstream).toContainEqual({
      ...{ file: 'settings.yaml', resource: 'ConfigMap/settings', path: 'data.b' },
      ...{ change: 'changed', before, after },
    });
    const resolutions = [{ id: conflicts[0]!.id, take: 'upstream' as const }];
    await stemma.call('resolveConflicts', { id, resolutions });
    expect(await stemma.text(id)).toContain(`a: two\n  b: ${after}`);
  });

  it('refreshes a stale proposal, keeping both changes', async () => {
    const repository = await stemma.repository();
    await stemma.publish(stemma.draft(repository, 'app', { a: 'one', b: 'one' }));
    const { id } = await stemma.draft(repository, 'app', { a: 'mine', b: 'one' });
    const v2 = await stemma.publish(stemma.draft(repository, 'app', { a: 'one', b: 'theirs' }));
    await stemma.call('proposeRevision', { id });
    const refreshed = await stemma.call('refreshRevision', { id });
    expect(refreshed).toMatchObject({ lifecycle: 'Draft', stale: false, parent: { id: v2.id } });
    expect((await stemma.publish(refreshed)).number).toBe(3);
    expect(await stemma.text(id)).toBe(configMap({ a: 'mine', b: 'theirs' }).content);
    const { from, files } = await stemma.call('diffRevision', { id });
    expect(from?.id).toBe(v2.id);
    expect(files).toMatchObject([{ resources: [{ fields: [{ path: 'data.a', after: 'mine' }] }] }]);
  });
}
