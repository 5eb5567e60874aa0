import { expect, it, vi } from 'vitest';
import type { File } from '#contract/revisions.js';
import { as, configMap, KPTFILE, problem, type Stemma } from './harness.js';

export function writeSuite(stemma: Stemma): void {
  it('gives files back byte for byte', async () => {
    const files: File[] = [
      KPTFILE,
      { path: 'a/"odd", {name}.txt', content: '\uFEFFcafé\r\n' },
      { path: 'empty', content: '' },
      { path: 'logo.bin', content: 'AP/+AA==', encoding: 'base64' },
      { path: 'run.sh', content: '#!/bin/sh\n', executable: true },
    ];
    const repository = await stemma.repository();
    const { id } = await stemma.call('createRevision', { repository, package: 'app', files });
    expect(await stemma.call('getFiles', { id })).toEqual({ version: 1, files });
    await stemma.call('patchFiles', {
      id,
      version: 1,
      files: [{ path: 'run.sh', content: 'x' }],
      delete: ['empty'],
    });
    expect((await stemma.call('getFiles', { id })).files.slice(2)).toEqual([
      files[3],
      { ...files[4], content: 'x' },
    ]);
  });

  it('refuses a bad write, and changes nothing', async () => {
    const repository = await stemma.repository();
    const draft = await stemma.draft(repository, 'app');
    const file = (path: string, content = '') => ({ files: [{ path, content }] });
    const cases = [
      ['STALE_VERSION', { version: 7 }],
      ['INVALID_PATH', file('../out')],
      ['INVALID_PATH', file('Kptfile/inner')],
      ['INVALID_PATH', file('nul\0')],
      ['INVALID_PATH', { delete: ['absent'] }],
      ['INVALID_PACKAGE', { delete: ['Kptfile'] }],
      ['INVALID_INPUT', { files: [{ path: 'x', content: '!!', encoding: 'base64' as const }] }],
      ['LIMIT_EXCEEDED', file('big', 'x'.repeat(2 ** 24 + 1))],
      ['NOT_FOUND', { id: `${repository}/app@v9` }],
      ['INVALID_YAML', file('bad.yaml', 'apiVersion: v1\nkind: [')],
    ] as const;
    const audit = await stemma.call('listAuditRecords', { repository });
    for (const [code, change] of cases) {
      const input = { id: draft.id, version: 1, ...change } as never;
      await expect(stemma.call('patchFiles', input)).rejects.toMatchObject(problem(code));
    }
    expect(await stemma.call('getRevision', { id: draft.id })).toEqual(draft);
    expect(await stemma.call('listAuditRecords', { repository })).toEqual(audit);
  });

  it('lets exactly one of 20 racing writes win', async () => {
    const { id } = await stemma.draft(await stemma.repository(), 'app');
    const results = await Promise.allSettled(
      Array.from({ length: 20 }, (_, n) =>
        stemma.call('patchFiles', { id, version: 1, files: [configMap({ a: `n${n}` })] }),
      ),
    );
    const outcomes = results.map((each) => (each.status === 'rejected' ? each.reason.code : 'won'));
    expect(outcomes.toSorted()).toEqual([...Array(19).fill('STALE_VERSION'), 'won']);
    expect(await stemma.text(id)).toContain(`a: n${outcomes.indexOf('won')}\n`);
  });

  it('makes one revision for one idempotency key', async () => {
    const repository = await stemma.repository();
    const call = { ...as('admin'), idempotencyKey: repository };
    const create = (name: string) =>
      stemma.call('createRevision', { repository, package: name, files: [KPTFILE] }, call);
    const [first, ...rest] = await Promise.all([create('app'), create('app'), create('app')]);
    expect(rest).toEqual([first, first]);
    expect((await stemma.call('listRevisions', { repository })).items).toHaveLength(1);
    await expect(create('other')).rejects.toMatchObject(problem('IDEMPOTENCY_KEY_REUSED'));
    const propose = () =>
      stemma.call('proposeRevision', { id: first.id }, { ...call, idempotencyKey: first.id });
    expect(await propose()).toEqual(await propose());
  });

  it('gives an operation to follow, to its caller only', async () => {
    const input = { repository: await stemma.repository(), package: 'app', files: [KPTFILE] };
    const outcome = await stemma.service.executor.execute('createRevision', input, {
      ...as('admin'),
      respondAsync: true,
    });
    if (outcome.done) throw new Error('it waited');
    const { id } = outcome.operation;
    await vi.waitFor(async () => {
      expect(await stemma.call('getOperation', { id })).toMatchObject({
        state: 'Succeeded',
        result: { lifecycle: 'Draft' },
      });
    }, 100_000);
    await expect(
      stemma.call('getOperation', { id }, await stemma.user('onlooker', [{ role: 'approver' }])),
    ).rejects.toMatchObject(problem('NOT_FOUND'));
  });
}
