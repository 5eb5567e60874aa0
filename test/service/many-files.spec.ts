import { expect, it, vi } from 'vitest';
import { collectContents } from '#features/housekeeping/housekeeping.js';
import { Db } from '#kernel/db.js';
import { operationStore } from '#kernel/storage/operations.js';
import { sql } from '#platform/database/sql.js';
import { Engines } from '#platform/engine/engines.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { runWrite } from '#revisions/writes/job.js';
import { unpackPlan } from '#revisions/writes/stored-plans.js';
import { Snapshot } from '#revisions/writes/snapshot.js';
import { describeOnADatabase } from '../support/postgres.js';
import { as, KPTFILE, problem, useStemma } from './harness.js';

const fileOf = (name: string, value = 'one') => ({
  path: `${name}.yaml`,
  content: `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  a: ${value}\n`,
});

describeOnADatabase('a draft of many files', (kind) => {
  const stemma = useStemma(kind);
  const db = () => stemma.service.storage.db;
  const engine = () => stemma.service.context.get(Engines).interactive;

  async function draftOf(name: string) {
    const files = [KPTFILE, ...Array.from({ length: 300 }, (_, at) => fileOf(`${name}-${at}`))];
    const repository = await stemma.repository();
    return stemma.call('createRevision', { repository, package: 'app', files });
  }

  /** It stores an edit's plan, and no job. */
  async function planned({ id, version }, file) {
    const addJob = vi.spyOn(Db.prototype, 'addJob').mockResolvedValue();
    const { operation } = await stemma.service.executor
      .execute('patchFiles', { id, version, files: [file] }, { ...as('admin'), respondAsync: true })
      .finally(() => addJob.mockRestore());
    const stored = async () => (await operationStore(db()).find(operation.id))!;
    const run = async () => {
      await runWrite({ storage: stemma.service.storage, engine: engine() }, operation.id, 1);
      return stored();
    };
    return { id: operation.id, plan: (await stored()).plan!, run };
  }

  it('is edited with a small plan, and without reading its other files', async () => {
    const draft = await draftOf('small');
    const { plan, run } = await planned(draft, fileOf('small-7', 'two'));
    expect(JSON.stringify(plan).length).toBeLessThan(1000);
    for (const days of [0, 2]) await collectContents(db(), new Date(Date.now() + days * 864e5));
    db().blobCache.clear();
    expect(await run()).toMatchObject({ state: 'Succeeded' });
    expect(db().blobCache.size).toBe(0);
    const { files } = await stemma.call('getFiles', { id: draft.id });
    expect(files).toHaveLength(301);
    expect(files.filter(({ content }) => content.includes('two'))).toEqual([
      fileOf('small-7', 'two'),
    ]);
    const { items } = await stemma.call('getBlame', { id: draft.id, file: 'small-7.yaml' });
    expect(items[0]!.fields.at(-1)).toMatchObject({ value: 'two' });
  });

  it('runs a plan that holds whole manifests', async () => {
    const draft = await draftOf('whole');
    const { id, plan, run } = await planned(draft, fileOf('whole-7', 'two'));
    const whole = JSON.stringify(await unpackPlan(plan, new Snapshot(db())));
    await db().run(sql`UPDATE operations SET plan = ${whole} WHERE id = ${id}`);
    expect(await run()).toMatchObject({ state: 'Succeeded' });
    expect(await stemma.text(draft.id, 'whole-7.yaml')).toContain('two');
  });

  it('refuses a plan once it has changed', async () => {
    const { id, version } = await draftOf('stale');
    const { run } = await planned({ id, version }, fileOf('stale-7', 'two'));
    await stemma.call('patchFiles', { id, version, delete: ['stale-1.yaml'] });
    expect((await run()).error).toMatchObject(problem('STALE_VERSION', /at version 2, not 1/));
    expect(await stemma.text(id, 'stale-7.yaml')).toContain('one');
  });

  it('loses a purged file, whatever is cached or planned', async () => {
    const draft = await draftOf('purged');
    const { run } = await planned(draft, fileOf('purged-7', 'two'));
    const chosen = { package: `${draft.repository}/app`, path: 'purged-1.yaml' };
    const { digest } = await stemma.call('previewPurge', chosen);
    await stemma.call('purgeFile', { ...chosen, digest, reason: 'leaked' });
    expect(await run()).toMatchObject({ state: 'Failed' });
    expect((await revisionStore(db()).files([draft.id]))[0]!.manifest).toHaveLength(300);
    expect(await stemma.text(draft.id, 'purged-1.yaml')).toBeUndefined();
  });
});
