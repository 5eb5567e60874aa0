import { expect, it } from 'vitest';
import { seedFleet } from '../../../bench/fleet/seed.js';
import { verifySite } from '../../../bench/fleet/verify.js';
import { configMap, problem } from '../harness.js';
import { NO_COUNTS, setting, shown, type Fleet } from './support.js';

export function groupSuite(fleet: Fleet): void {
  const { stemma } = fleet;

  it('brings the webapp fleet to two groups, whatever the local side of its conflict is', async () => {
    await seedFleet(stemma.service, { blueprints: 'catalog', repository: 'shops', sites: 22 });
    await fleet.edit('shops/site-21', 'memory: 512Mi', 'memory: 3Gi', 'deployment.yaml');
    const update = await fleet.run({
      select: { upstream: 'catalog/webapp' },
      operation: { rebase: {} },
    });
    const { id } = update;
    expect(update.counts).toEqual({ ...NO_COUNTS, total: 22, changed: 19, conflicted: 3 });
    const [clean, conflicted, ...others] = await fleet.groups(update);
    expect([clean?.size, conflicted?.size, others]).toEqual([19, 3, []]);
    const local = `local.${conflicted?.conflicts[0]?.id}`;
    expect(conflicted?.conflicts).toMatchObject([{ local: `\${${local}}` }]);
    expect(conflicted?.examples.map(({ values }) => values[local])).toEqual([
      '"2Gi"',
      '"2Gi"',
      '"3Gi"',
    ]);
    expect(clean?.differences).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ kind: 'item', added: '--drain-timeout=20s' }),
        expect.objectContaining({ removed: ['min_version = 1.2'], added: ['min_version = 1.3'] }),
      ]),
    );
    expect(clean?.differences.find(({ kind }) => kind === 'resource')?.added).toMatchObject({
      metadata: { namespace: '${name}' },
    });
    expect(clean?.examples[0]).toEqual({
      package: 'shops/site-1',
      values: { name: 'site-1', labels: 'app.kubernetes.io/part-of=storefront' },
    });

    const first = await stemma.call('listBulkGroups', { id, limit: 1 });
    expect((await stemma.call('listBulkGroups', { id, cursor: first.next! })).items).toEqual([
      conflicted,
    ]);
    const page = await stemma.call('listBulkTargets', { id, outcome: 'conflicted', limit: 2 });
    const rest = await stemma.call('listBulkTargets', {
      id,
      outcome: 'conflicted',
      cursor: page.next!,
    });
    expect([...page.items, ...rest.items].map((it) => it.package.slice(11))).toEqual([
      '0',
      '20',
      '21',
    ]);

    expect(await stemma.call('approveBulkGroup', shown(update, clean))).toMatchObject({
      published: 19,
      refused: 0,
    });
    const { approvals, digest } = await stemma.call('getRevision', { id: 'shops/site-7' });
    expect(approvals).toMatchObject([{ by: 'admin', digest }]);
    await expect(stemma.call('approveBulkGroup', shown(update, conflicted))).rejects.toMatchObject(
      problem('ILLEGAL_TRANSITION', /is Draft/),
    );

    const resolver = await stemma.user('resolver', [{ role: 'editor' }]);
    const resolutions = [{ id: conflicted!.conflicts[0]!.id, take: 'local' as const }];
    await stemma.call('resolveBulkGroup', { ...shown(update, conflicted), resolutions }, resolver);
    expect((await fleet.rested(update)).counts).toMatchObject({ changed: 22, conflicted: 0 });
    const [, resolved] = await fleet.groups(update);
    expect(resolved).toMatchObject({ size: 3, counts: { proposed: 3 } });
    await stemma.call('withdrawRevision', { id: `shops/site-21@${update.workspace}` });
    await stemma.call('approveBulkGroup', shown(update, resolved));
    expect((await stemma.call('getRevision', { id: 'shops/site-0' })).authors).toEqual([
      'admin',
      'resolver',
    ]);
    for (let site = 0; site <= 20; site++) {
      verifySite(site, (await stemma.call('getFiles', { id: `shops/site-${site}` })).files, 'v2');
    }

    // Undo gives back the earlier values and lineage, and keeps what was published since.
    await fleet.edit('shops/site-1', 'value: info', 'value: debug', 'deployment.yaml');
    const undo = await fleet.rested(stemma.call('undoBulkUpdate', { id }));
    expect(undo).toMatchObject({ undoes: id, counts: { ...NO_COUNTS, total: 21, changed: 21 } });
    expect((await fleet.standing(update))['site-21']).toBe('Deleted');
    expect((await fleet.groups(undo)).map(({ size }) => size)).toEqual([19, 2]);
    await fleet.approveAll(undo);
    for (const site of [0, 2, 5, 10]) {
      verifySite(site, (await stemma.call('getFiles', { id: `shops/site-${site}` })).files, 'v1');
    }
    expect(await stemma.text('shops/site-1', 'deployment.yaml')).toBe(
      (await stemma.text('shops/site-1@v1', 'deployment.yaml'))?.replace(
        'value: info',
        'value: debug',
      ),
    );
    expect((await stemma.call('getPackage', { ref: 'shops/site-1' })).upstream?.ref).toBe(
      'catalog/webapp@v1',
    );
    await expect(stemma.call('undoBulkUpdate', { id })).rejects.toMatchObject(
      problem('ILLEGAL_TRANSITION', /already/),
    );
  });

  it('covers only the members and digests that were shown', async () => {
    const same = { a: 'one' };
    const repository = await fleet.of({ edited: same, kept: same, late: same });
    const blocker = await stemma.call('createRevision', {
      repository,
      package: 'late',
      workspace: 'taken',
      copy: { revision: `${repository}/late` },
    });
    const update = await fleet.run({
      select: { repository },
      operation: setting('two'),
      workspace: 'taken',
    });
    const [group] = await fleet.groups(update);
    expect(group?.size).toBe(2);

    await stemma.call('discardRevision', { id: blocker.id });
    await fleet.rested(stemma.call('retryBulkUpdate', { id: update.id }));
    const edited = { id: `${repository}/edited@taken` };
    await stemma.call('withdrawRevision', edited);
    await fleet.patch(edited.id, 'a: two', 'a: unseen');
    await stemma.call('proposeRevision', edited);
    expect(await fleet.groups(update)).toMatchObject([
      { size: 3, counts: { proposed: 2, edited: 1 } },
    ]);

    expect(await stemma.call('approveBulkGroup', shown(update, group))).toMatchObject({
      published: 1,
      refusals: [{ package: `${repository}/edited`, reason: { code: 'STALE_DIGEST' } }],
    });
    expect(await fleet.standing(update)).toEqual({
      edited: 'Proposed',
      kept: 'Published',
      late: 'Proposed',
    });
    await expect(
      stemma.call('approveBulkGroup', { ...shown(update, group), version: 99 }),
    ).rejects.toMatchObject(problem('STALE_VERSION'));
  });

  it("changes only a search's hits, by a field or by a function", async () => {
    const twin = configMap({ a: 'other' });
    const content = twin.content.replace('name: settings', 'name: settings\n  namespace: far');
    const repository = await fleet.of({ miss: { a: 'other' } });
    await fleet.put(`${repository}/hit`, { a: 'one' }, [{ path: 'twin.yaml', content }]);
    const select = { repository, resources: { test: `object.data.a == 'one'` } };
    for (const operation of [
      { set: { select: {}, path: 'data.b', value: 'new' } },
      { function: { image: 'set-annotations:v0.1', configMap: { b: 'new' } } },
    ]) {
      const update = await fleet.run({ select, operation });
      expect(await fleet.standing(update)).toEqual({ hit: 'Proposed' });
      expect(update.leftOut.untested).toBe(0);
      const draft = `${repository}/hit@${update.workspace}`;
      expect(await stemma.text(draft)).toContain('b: new');
      expect(await stemma.text(draft, 'twin.yaml')).toBe(content);
    }
    const secret = { kind: 'secret', test: `object.data.key == 'aHVudGVy'` };
    const masked = await fleet.run({
      select: { repository, resources: secret },
      operation: setting('x'),
    });
    expect(
      JSON.stringify([masked, await stemma.call('listAuditRecords', { search: masked.id })]),
    ).not.toContain('aHVudGVy');
    await expect(
      fleet.run({ select: { resources: { test: 'object.' } }, operation: setting('x') }),
    ).rejects.toMatchObject(problem('INVALID_INPUT', /^select.resources.test/));
  });

  it('proposes and rejects a whole group', async () => {
    const repository = await fleet.of({ a: { a: 'one' }, b: { a: 'one' } });
    const update = await fleet.run({
      select: { repository },
      operation: setting('two'),
      until: 'Draft',
    });
    const group = shown(update, (await fleet.groups(update))[0]);
    expect((await stemma.call('proposeBulkGroup', group)).accepted).toBe(2);
    await expect(stemma.call('rejectBulkGroup', group)).rejects.toMatchObject(
      problem('INVALID_INPUT', /reason/),
    );
    await stemma.call('rejectBulkGroup', { ...group, comment: 'Not this week' });
    expect(
      await stemma.call('getRevision', { id: `${repository}/b@${update.workspace}` }),
    ).toMatchObject({
      lifecycle: 'Draft',
      rejection: { comment: 'Not this week' },
    });
  });

  it('leaves a group conflicted where its resolution is refused', async () => {
    const repository = await fleet.of({ base: { a: 'one' } });
    await fleet.clone(`${repository}/copy`, `${repository}/base`);
    await fleet.edit(`${repository}/copy`, 'a: one', 'a: mine');
    await fleet.put(`${repository}/base`, { a: 'theirs' });
    const update = await fleet.run({
      select: { repository, names: ['copy'] },
      operation: { rebase: {} },
    });
    const [group] = await fleet.groups(update);
    const resolve = async (value: unknown, id = group!.conflicts[0]!.id) => {
      const resolutions = [{ id, take: 'value' as const, value }];
      await stemma.call('resolveBulkGroup', { ...shown(update, group), resolutions });
      return (await fleet.targets(await fleet.rested(update))).copy;
    };
    await expect(resolve('x', 'unknown')).rejects.toMatchObject(problem('INVALID_RESOLUTION'));
    expect(await resolve([1])).toMatchObject({
      outcome: 'conflicted',
      reason: { code: 'RENDER_FAILED' },
    });
    expect(await resolve('ours')).toMatchObject({
      outcome: 'changed',
      lifecycle: 'Proposed',
      reason: null,
    });
    expect(await stemma.text(`${repository}/copy@${update.workspace}`)).toContain('a: ours');
  });
}
