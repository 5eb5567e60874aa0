import { expect, it, vi } from 'vitest';
import type { Call } from '#kernel/operations/executor.js';
import { succeeded } from '#platform/attempts.js';
import { postChecks } from '#revisions/lifecycle/posted-checks.js';
import { approve, propose, reject } from '#revisions/lifecycle/steps.js';
import { replaceAll } from '#revisions/lookups/transfer.js';
import { configMap, KPTFILE, problem, type Stemma } from './harness.js';

export function reviewSuite(stemma: Stemma): void {
  it('keeps comments and reasons in one thread, and marks those about older content', async () => {
    const repository = await stemma.repository();
    const { id, version, digest } = await stemma.draft(repository, 'app');
    const comment = (input: object) => stemma.call('addComment', { id, text: 'Why?', ...input });
    await comment({ file: 'settings.yaml', line: 6, digest });
    for (const [input, message] of [
      [{ file: 'settings.yaml', line: 7 }, /ends at line 6/],
      [{ file: 'absent.yaml' }, /no file absent.yaml/],
      [{ line: 1 }, /needs a file/],
      [{ text: ' \n' }, /blank/],
    ] as const) {
      await expect(comment(input)).rejects.toMatchObject(problem('INVALID_INPUT', message));
    }
    await stemma.call('patchFiles', { id, version, files: [configMap({ a: 'two' })] });
    await expect(comment({ digest })).rejects.toMatchObject(problem('STALE_DIGEST'));
    await stemma.call('proposeRevision', { id, comment: 'Ready' });
    for (const input of [{ id }, { id, comment: ' ' }]) {
      await expect(stemma.call('rejectRevision', input as never)).rejects.toMatchObject(
        problem('INVALID_INPUT', /comment/),
      );
    }
    await stemma.call('rejectRevision', { id, comment: "Not 'yet'" });

    const first = await stemma.call('listComments', { id, limit: 2 });
    const rest = await stemma.call('listComments', { id, cursor: first.next! });
    expect([...first.items, ...rest.items]).toMatchObject([
      { text: 'Why?', by: 'admin', file: 'settings.yaml', line: 6, step: null, outdated: true },
      { text: 'Ready', step: 'propose', outdated: false },
      { text: "Not 'yet'", step: 'reject', outdated: false },
    ]);
    const discarded = await stemma.call('discardRevision', { id, comment: 'Given up' });
    expect(discarded.lifecycle).toBe('Deleted');
  });

  it('lists what waits for each person', async () => {
    const approval = { count: 2, allowSelf: false, requiredChecks: ['lint'] };
    const repository = await stemma.repository({ approval });
    const approver = { role: 'approver', repository } as const;
    const lead = await stemma.user('inbox-lead', [approver]);
    const guard = await stemma.user('inbox-guard', [approver], ['inbox-guards']);
    const local = await stemma.user('inbox-local', [{ ...approver, path: 'eu' }]);
    const reader = await stemma.user('inbox-reader', [{ role: 'viewer', repository }], ['asked']);
    const stranger = await stemma.user('inbox-stranger');
    const inbox = async (call: Call, input = {}) =>
      (await stemma.call('listInbox', input, call)).items.map((each) => each.package);
    const open = async (name: string, call?: Call, reviewers?: string[]) => {
      const input = { repository, package: name, files: [KPTFILE] };
      const { id } = await stemma.call('createRevision', input, call);
      return stemma.call('proposeRevision', { id, reviewers });
    };
    const { id, digest } = await open('eu/web', undefined, ['group:asked', 'inbox-stranger']);
    await open('us/web', lead, ['inbox-guard']);
    const draft = await stemma.draft(repository, 'eu/draft');
    await expect(
      stemma.call('proposeRevision', { id: draft.id, reviewers: ['oidc:newcomer', 'nobody'] }),
    ).rejects.toThrow(/^reviewers: there is no user nobody/);

    expect(await inbox(lead)).toEqual(['eu/web']);
    expect(await inbox(guard)).toEqual(['us/web', 'eu/web']);
    expect(await inbox(guard, { requested: true, repository })).toEqual(['us/web']);
    expect(await inbox(local)).toEqual(['eu/web']);
    expect(await inbox(reader)).toEqual(['eu/web']);
    expect(await inbox(stranger)).toEqual([]);

    await stemma.call('approveRevision', { id }, lead);
    expect([await inbox(lead), await inbox(local)]).toEqual([[], ['eu/web']]);
    await stemma.call('approveRevision', { id }, local);
    expect([await inbox(guard), await inbox(reader)]).toEqual([['us/web'], []]);
    const setRule = (rule: object) =>
      stemma.call('updateRepository', { name: repository, approval: rule });
    await setRule({ count: 1, approvers: ['group:inbox-guards'] });
    expect(await inbox(guard)).toEqual(['us/web', 'eu/web']);

    const { id: rival } = await open('eu/web');
    expect(await inbox(lead)).toEqual([]);
    expect(await inbox(guard)).toEqual(['eu/web', 'us/web', 'eu/web']);
    await stemma.call('approveRevision', { id }, guard);
    await stemma.call('postCheck', { id, digest, name: 'lint', status: 'Passed' }, lead);
    expect(await inbox(guard)).toEqual(['us/web']);

    await stemma.call('withdrawRevision', { id: rival });
    await stemma.call('discardRevision', { id: rival });
    await setRule({ approvers: [] });
    await stemma.call('proposeDeletion', { id }, local);
    expect([await inbox(lead), await inbox(local)]).toEqual([['eu/web'], []]);
  });

  it('takes as many statements for a hundred revisions as for two', async () => {
    const approval = { autoApprove: 'name.startsWith("auto")', requiredChecks: ['lint'] };
    const { render } = await stemma.draft(await stemma.repository(), 'model');
    const { manifest, uploads } = replaceAll([], [KPTFILE]);

    async function statementsFor(size: number): Promise<number> {
      const repository = await stemma.repository({ approval });
      const drafts = Array.from({ length: size }, (_, n) => ({
        ...{ repository, package: `${n % 2 ? 'auto' : 'manual'}-${n}`, workspace: 'w' },
        ...{ labels: { a: 'b' }, origin: 'files' as const, parentId: null, upstreamId: null },
        ...{ manifest, lastRendered: null },
        render: { ...render, changedPaths: { places: [], isComplete: true } },
      }));
      const created = await stemma.store(drafts, uploads);
      const all = succeeded(created).map(({ id, digest }) => ({ id, digest, comment: 'Because' }));
      const checks = all.map((each) => ({ ...each, name: 'lint', status: 'Passed' as const }));
      return stemma.transact(async (tx) => {
        const query = vi.spyOn(tx.db['transaction'], 'query');
        await propose(tx, all);
        await reject(tx, all);
        await propose(tx, all);
        const checked = succeeded(await postChecks(tx, checks));
        const waiting = checked.filter(({ lifecycle }) => lifecycle === 'Proposed');
        expect(waiting).toHaveLength(size / 2);
        const approved = await approve(tx, waiting);
        expect(approved).toMatchObject(waiting.map(() => ({ lifecycle: 'Published' })));
        return query.mock.calls.length;
      });
    }
    const few = await statementsFor(2);
    expect(few).toBeGreaterThan(5);
    expect(await statementsFor(100)).toBe(few);
  });
}
