/**
 * Release 0.1.0 wrote this backup. Its `blueprints/odd` holds a List, a SOPS file, a Secret, texts and
 * a big number. Each copy in `sites` has edits that clash with v2, and `a` to `d` have a draft of that rebase.
 */
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { runCli } from '../../bench/support/processes.js';
import { describeWith } from '../support/components.js';
import { runGit } from '../support/git.js';
import { createDatabase } from '../support/postgres.js';
import { stepsOn } from '../support/secrets.js';
import { TestServer } from '../support/server.js';

const BACKUP = path.join(import.meta.dirname, '../fixtures/releases/0.1.0.backup');

describeWith(['postgres', 'git'], 'the data of release 0.1.0', () => {
  const server = new TestServer('postgres');
  const { call, draft, approve, textOf } = stepsOn(server);
  const onDatabase = (...args) => runCli(args, { DATABASE_URL: server.databaseUrl });

  beforeAll(async () => {
    server.databaseUrl = await createDatabase();
    expect(await onDatabase('restore', BACKUP)).toMatchObject({ code: 0 });
    await server.start();
  });
  afterAll(() => server.remove());

  it('has the commit ids, the blame and the reviews that it had', async () => {
    const config = { 'http.extraHeader': `Authorization: Bearer ${server.token}` };
    const url = `${server.url}/git/sites.git`;
    expect((await runGit(server.folder, ['ls-remote', url], { config })).stdout).toContain(
      '88e8d27a90b234ca4aaac72c4ab8830a41398424\trefs/tags/g/v2',
    );
    const { items } = await call('getBlame', { id: 'sites/a', file: 'a-list.yaml' });
    const edits = items.flatMap(({ fields }) => fields).filter((it) => it.origin.kind === 'edit');
    expect(edits).toMatchObject([{ path: 'rules[0].resources[1]', value: 'nodes' }]);

    // Each has one of its two approvals, but the user `gone` has been disabled since.
    const approved = async (id) => (await call('approveRevision', { id })).lifecycle;
    expect(await approved('strict/ada@w')).toBe('Published');
    expect(await approved('strict/gone@w')).toBe('Proposed');
  });

  it("no longer has a Secret's value in its audit log", async () => {
    expect(await textOf('sites/g', 'secret.yaml')).toContain('bulk-password');
    const records = await server.client.all('listAuditRecords', { action: 'bulk-update.started' });
    expect(JSON.stringify(records)).toContain('stringData.extra');
    expect(JSON.stringify(records)).not.toContain('bulk-password');
  });

  it('has the merge reports and review groups that it had', async () => {
    expect((await call('getMergeReport', { id: 'sites/a@update' })).fromUpstream).not.toEqual([]);
    const [update] = (await call('listBulkUpdates', {})).items;
    const [group] = (await call('listBulkGroups', { id: update.id })).items;
    expect(group.differences).not.toEqual([]);
  });

  it('lets a draft with conflicts be settled and published', async () => {
    const id = 'sites/a@update';
    const { conflicts } = await call('getRevision', { id });
    const takeUpstream = (conflict) =>
      call('resolveConflicts', { id, resolutions: [{ id: conflict.id, take: 'upstream' }] });
    const text = conflicts.find(({ file }) => file === 'notes.txt');
    expect(text.upstream).toBe('upstream\ntwo\nthree\nfixed\n');
    await expect(takeUpstream(text)).rejects.toThrow('accept it, or rebase again');
    await takeUpstream(conflicts.find((it) => it.path === 'spec.id'));
    await call('acceptConflicts', { id });
    await approve({ id });
    expect(await textOf('sites/a', 'widget.yaml')).toContain('id: 9007199254740997\n');
    expect(await textOf('sites/a', 'notes.txt')).toBe('local\ntwo\nthree\nfour\n');
  });

  it("merges by today's rules in a new rebase, which mends a SOPS file", async () => {
    const sealed = await textOf('blueprints/odd', 'sealed.yaml');
    expect(await textOf('sites/b', 'sealed.yaml')).not.toBe(sealed);
    const { id, conflicts } = await draft('sites/b', { rebase: {} });
    expect(conflicts.flatMap(({ part }) => part ?? [])).toEqual(['--level', 'line 1', 'line 1']);
    expect(await textOf(id, 'notes.txt')).toBe('local\ntwo\nthree\nfixed\n');
    expect(await textOf(id, 'sealed.yaml')).toBe(sealed);
  });

  it('passes verify', async () => {
    expect(await onDatabase('verify')).toMatchObject({ code: 0 });
  });
});
