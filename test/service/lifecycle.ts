import { expect, it } from 'vitest';
import { succeeded } from '#platform/attempts.js';
import { approve, propose } from '#revisions/lifecycle/steps.js';
import { replaceAll } from '#revisions/lookups/transfer.js';
import { as, configMap, KPTFILE, problem, type Stemma } from './harness.js';

export function lifecycleSuite(stemma: Stemma): void {
  it('publishes only the proposed content that the approver saw', async () => {
    const repository = await stemma.repository();
    const { id, digest, ref } = await stemma.draft(repository, 'app');
    const approval = (input: object) => stemma.call('approveRevision', { id: ref, ...input });
    await expect(approval({})).rejects.toMatchObject(problem('ILLEGAL_TRANSITION', /is Draft/));
    await stemma.call('proposeRevision', { id });
    const rejected = await stemma.call('rejectRevision', { id, comment: 'too small' });
    expect(rejected).toMatchObject({ lifecycle: 'Draft', rejection: { comment: 'too small' } });
    await stemma.call('replaceFiles', { id, version: rejected.version, files: [KPTFILE] });
    await stemma.call('proposeRevision', { id });
    await expect(approval({ digest })).rejects.toMatchObject(problem('STALE_DIGEST'));
    const published = await approval({});
    expect(published).toMatchObject({ ref: `${repository}/app@v1`, number: 1, stale: false });
    expect(await stemma.call('getRevision', { id: `${repository}/app` })).toEqual(published);
    await expect(
      stemma.call('patchFiles', { id, version: published.version }),
    ).rejects.toMatchObject(problem('ILLEGAL_TRANSITION'));
  });

  it('counts each approver once, and no author', async () => {
    const repository = await stemma.repository({ approval: { count: 2, allowSelf: false } });
    const { id } = await stemma.draft(repository, 'app');
    await stemma.call('proposeRevision', { id });
    const by = async (name: string) =>
      (await stemma.call('approveRevision', { id }, as(name))).lifecycle;
    await expect(by('admin')).rejects.toMatchObject(problem('APPROVAL_NOT_ALLOWED'));
    expect(await by('security')).toBe('Proposed');
    expect((await stemma.call('withdrawRevision', { id })).approvals).toEqual([]);
    await stemma.call('proposeRevision', { id });
    expect([await by('lead'), await by('lead'), await by('security')]).toEqual([
      'Proposed',
      'Proposed',
      'Published',
    ]);
  });

  it('publishes exactly one of the drafts that are approved at once', async () => {
    const repository = await stemma.repository();
    const drafts = await Promise.all([1, 2, 3, 4].map(() => stemma.draft(repository, 'app')));
    const results = await Promise.allSettled(drafts.map((draft) => stemma.publish(draft)));
    const outcomes = results.map((each) => (each.status === 'rejected' ? each.reason.code : 'won'));
    expect(outcomes.toSorted()).toEqual([...Array(3).fill('STALE_PARENT'), 'won']);
  });

  it('rolls back, and deletes only what nothing stands on', async () => {
    const repository = await stemma.repository();
    const v1 = await stemma.publish(stemma.draft(repository, 'app'));
    const v2 = await stemma.publish(stemma.draft(repository, 'app', { a: 'two' }));
    const v3 = await stemma.call('rollbackRevision', { id: v1.ref });
    expect(v3).toMatchObject({ number: 3, digest: v1.digest, parent: { id: v2.id } });

    await stemma.call('proposeDeletion', { id: v2.id });
    const clone = await stemma.call('createRevision', {
      repository,
      package: 'copy',
      clone: { upstream: v2.ref },
    });
    await expect(stemma.call('approveDeletion', { id: v2.id })).rejects.toMatchObject(
      problem('REVISION_IN_USE', /upstream of .*copy/),
    );
    await stemma.call('discardRevision', { id: clone.id });
    expect((await stemma.call('approveDeletion', { id: v2.id })).lifecycle).toBe('Deleted');
    expect((await stemma.call('getRevision', { id: v3.id })).parent?.id).toBe(v1.id);

    await stemma.call('proposeDeletion', { id: v3.id });
    await stemma.call('approveDeletion', { id: v3.id });
    const copy = await stemma.call('createRevision', {
      repository,
      package: 'app',
      copy: { revision: `${repository}/app` },
    });
    expect(await stemma.publish(copy)).toMatchObject({ number: 4, parent: { id: v1.id } });
  });

  it('takes a batch through each step, refusing single items', async () => {
    const repository = await stemma.repository();
    const names = [...Array.from({ length: 200 }, (_, n) => `site-${n}`), 'site-0', 'site-0/inner'];
    const { manifest, uploads } = replaceAll([], [KPTFILE, configMap({ batch: 'shared' })]);
    const drafts = names.map((name, n) => ({
      repository,
      package: name,
      workspace: `w${n}`,
      labels: {},
      origin: 'files' as const,
      parentId: null,
      upstreamId: null,
      manifest,
      lastRendered: null,
      render: {
        status: 'Succeeded' as const,
        results: [{ severity: 'info' as const, message: 'nul \0 "\\' }],
        blockers: [],
        openGates: [],
        changedPaths: { places: [], isComplete: false },
      },
    }));
    const created = await stemma.store(drafts, uploads);
    expect(created.at(-1)).toMatchObject(problem('ALREADY_EXISTS'));
    await stemma.transact((tx) => propose(tx, succeeded(created)));
    const approved = await stemma.transact((tx) => approve(tx, succeeded(created)));
    expect(approved.at(-1)).toMatchObject(problem('STALE_PARENT'));
    const { items } = await stemma.call('listRevisions', {
      repository,
      lifecycle: 'Published',
      limit: 1000,
    });
    expect(items).toHaveLength(200);
    expect(items[0]?.render.results).toEqual(drafts[0]?.render.results);
  });
}
