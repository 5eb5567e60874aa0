import { expect, it } from 'vitest';
import { updateLines } from '../../../apps/cli/online/views/bulk.js';
import { problem } from '../harness.js';
import { NO_COUNTS, setting, shown, type Fleet } from './support.js';

const ONE = { a: 'one' };

export function scheduleSuite(fleet: Fleet): void {
  const { stemma } = fleet;

  it("doesn't let an editor release what an approver's update would publish", async () => {
    const repository = await fleet.of({ a: ONE, b: ONE });
    const waves = [{ count: 1, gate: { manual: true } }];
    const { id } = await fleet.run({
      select: { repository },
      operation: setting('two'),
      waves,
      until: 'Published',
    });
    const open = async (role: string) =>
      stemma.call('openWaveGate', { id, wave: 1 }, await stemma.user(`gate-${role}`, [{ role }]));
    await expect(open('editor')).rejects.toMatchObject(problem('FORBIDDEN'));
    expect(await fleet.rested(open('approver'))).toMatchObject({ state: 'Done' });
  });

  it('starts each wave when the last is published and its gate is open', async () => {
    const repository = await fleet.of({ a: ONE, b: ONE, c: ONE, d: ONE });
    const waves = [
      { count: 1, gate: { manual: true } },
      { percent: 50, gate: { checks: ['smoke'] } },
    ];
    const update = await fleet.run({ select: { repository }, operation: setting('two'), waves });
    const { id } = update;
    const waitsFor = (text: string) =>
      fleet.when(id, ({ message }) => message?.includes(text) ?? false);
    expect(update.waves.map(({ size }) => size)).toEqual([1, 2, 1]);
    expect(update).toMatchObject({ waiting: true, message: 'Wave 1 needs to be published.' });
    const smoke = { id, wave: 2, name: 'smoke', status: 'Passed' } as const;
    await expect(stemma.call('postWaveCheck', smoke)).rejects.toMatchObject(
      problem('ILLEGAL_TRANSITION'),
    );

    await stemma.call('approveRevision', { id: `${repository}/a@${update.workspace}` });
    expect((await waitsFor('by hand')).counts.pending).toBe(3);
    await fleet.rested(stemma.call('openWaveGate', { id, wave: 1 }));
    expect(await fleet.standing(update)).toEqual({
      a: 'Published',
      b: 'Proposed',
      c: 'Proposed',
      d: 'pending',
    });

    await fleet.approveAll(update);
    await waitsFor('smoke, which is Pending');
    await expect(stemma.call('openWaveGate', { id, wave: 2 })).rejects.toMatchObject(
      problem('ILLEGAL_TRANSITION'),
    );
    expect(await stemma.call('postWaveCheck', { ...smoke, status: 'Failed' })).toMatchObject({
      waiting: true,
    });
    expect(await fleet.rested(stemma.call('postWaveCheck', smoke))).toMatchObject({
      state: 'Done',
      counts: { changed: 4 },
    });
  });

  it('pauses after a wave that was discarded whole, but not after one that was in part', async () => {
    const repository = await fleet.of({ a: ONE, b: ONE, c: ONE, d: ONE });
    const request = { select: { repository }, operation: setting('two'), until: 'Draft' } as const;
    const update = await fleet.run({ ...request, waves: [{ count: 1 }, { count: 2 }] });
    const { id, workspace } = update;
    const of = (name: string) => ({ id: `${repository}/${name}@${workspace}` });
    await stemma.call('discardRevision', of('a'));
    expect(await fleet.when(id, ({ state }) => state === 'Paused')).toMatchObject({
      message: expect.stringMatching(/^Wave 1 was discarded .* Cancel the update, or resume it/),
      counts: { pending: 3 },
    });

    const resumed = await fleet.rested(stemma.call('resumeBulkUpdate', { id }));
    expect(resumed.message).toBe('Wave 2 needs to be published.');
    await stemma.call('discardRevision', of('b'));
    await stemma.call('proposeRevision', of('c'));
    await stemma.call('approveRevision', of('c'));
    await fleet.when(id, ({ state }) => state === 'Done');
  });

  it('says so when an undo has nothing to reverse, and offers no undo of that', async () => {
    const repository = await fleet.of({ a: ONE });
    const { id } = await fleet.run({ select: { repository }, operation: setting('two') });
    const reverse = await fleet.rested(stemma.call('undoBulkUpdate', { id }));
    expect(reverse.actions).toEqual([]);
    expect(updateLines(reverse).slice(1)).toEqual([
      `${reverse.id} is Done.`,
      'Nothing was published, so nothing is to be reversed. 1 unpublished discarded.',
    ]);
  });

  it('pauses at the failure that is one too many, and goes on when resumed', async () => {
    const bad = { a: 'one', bad: 'x' };
    const repository = await fleet.of({ a: bad, b: ONE, c: bad, d: ONE, e: bad });
    const update = await fleet.run({
      select: { repository },
      operation: setting('two'),
      expect: "!resources.exists(r, r.kind == 'ConfigMap' && has(r.data.bad))",
      maxFailures: 1,
    });
    expect(update).toMatchObject({
      state: 'Paused',
      counts: { failed: 2, changed: 1, pending: 2 },
    });
    expect(await fleet.rested(stemma.call('resumeBulkUpdate', { id: update.id }))).toMatchObject({
      state: 'Done',
      counts: { failed: 3, changed: 2 },
    });
  });

  it('stores nothing once it is paused or cancelled, and holds up no write meanwhile', async () => {
    const repository = await fleet.of({ a: ONE, b: ONE });
    const request = { select: { repository }, operation: setting('two'), until: 'Draft' } as const;
    const [paused, cancelled] = [{ id: '' }, { id: '' }];
    const made = async () =>
      (await stemma.call('listRevisions', { repository, lifecycle: 'Draft' })).items;
    let release!: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    let held = 0;
    await fleet.intercepting(
      () => (held++, released),
      async () => {
        paused.id = (await stemma.call('startBulkUpdate', request)).id;
        cancelled.id = (await stemma.call('startBulkUpdate', request)).id;
        await expect.poll(() => held, { timeout: 240_000 }).toBe(2);
        // As many chunks are stuck as there are slots for writes.
        await fleet.put(`${repository}/interactive`, ONE);
        await stemma.call('pauseBulkUpdate', paused);
        await stemma.call('cancelBulkUpdate', cancelled);
        release();
      },
    );
    await fleet.run({ ...request, until: 'Preview' });
    expect(await made()).toEqual([]);
    await expect(stemma.call('resumeBulkUpdate', cancelled)).rejects.toMatchObject(
      problem('ILLEGAL_TRANSITION'),
    );
    expect((await fleet.rested(stemma.call('resumeBulkUpdate', paused))).counts.changed).toBe(2);
    expect(await made()).toHaveLength(2);
    expect(await stemma.call('getBulkUpdate', cancelled)).toMatchObject({
      state: 'Cancelled',
      counts: { pending: 2 },
    });
  });

  it('cascades through three teams to their sites, canaries first, under two approvers', async () => {
    const blueprints = await fleet.of({ base: { a: 'one', team: 'none', site: 'none' } });
    const sites = await stemma.repository({ deployment: true });
    const base = `${blueprints}/base`;
    const teams = ['blue', 'green', 'red'];
    for (const team of teams) {
      await fleet.clone(`${blueprints}/${team}`, base);
      await fleet.edit(`${blueprints}/${team}`, 'team: none', `team: ${team}`);
      for (const tier of ['canary', 'main'])
        await fleet.clone(`${sites}/${team}-${tier}`, `${blueprints}/${team}`, { tier });
    }
    await fleet.edit(`${sites}/red-main`, 'site: none', 'site: own');
    await fleet.put(base, { a: 'two', team: 'none', site: 'none' });
    for (const name of [blueprints, sites]) {
      await stemma.call('updateRepository', { name, approval: { count: 2, allowSelf: false } });
    }
    const request = {
      select: { upstream: base },
      operation: { rebase: { to: base, cascade: true } },
      waves: [{ name: 'canary', labelSelector: 'tier=canary' }],
      expect: "resources.exists(r, r.metadata.name == 'settings' && r.data.a == 'two')",
    };
    const all = { ...NO_COUNTS, total: 9, changed: 9 };
    expect(await fleet.run({ ...request, until: 'Preview' })).toMatchObject({
      state: 'Done',
      counts: all,
    });

    const update = await fleet.run({ ...request, until: 'Published' });
    const [first, second] = [
      await stemma.user('first-approver', [{ role: 'approver' }]),
      await stemma.user('second-approver', [{ role: 'approver' }]),
    ];
    for (const [step, suffix] of ['', '-canary', '-main'].entries()) {
      await fleet.when(update.id, ({ counts }) => counts.changed === 3 * (step + 1));
      await fleet.approveAll(update, first);
      const proposed = Object.entries(await fleet.standing(update)).filter(
        ([, it]) => it === 'Proposed',
      );
      expect(proposed.map(([name]) => name)).toEqual(teams.map((team) => team + suffix));
      await fleet.approveAll(update, second);
    }
    expect(await fleet.rested(update)).toMatchObject({ state: 'Done', counts: all });
    expect(await stemma.text(`${sites}/red-main`)).toContain('a: two\n  team: red\n  site: own');
    expect(
      (await stemma.call('listPackages', { repository: sites, outdated: true })).items,
    ).toEqual([]);
  });

  it('lets a conflict hold only its own downstreams, and fails those of a failure', async () => {
    const repository = await fleet.of({ base: ONE });
    const at = (name: string) => `${repository}/${name}`;
    for (const name of ['clash', 'stuck']) {
      await fleet.clone(at(name), at('base'));
      if (name === 'clash') await fleet.edit(at(name), 'a: one', 'a: mine');
      await fleet.clone(at(`${name}-site`), at(name), { tier: 'canary' });
    }
    await fleet.clone(at('late'), at('base'));
    await fleet.put(at('base'), { a: 'two' });
    const place = { repository, package: 'stuck', workspace: 'next' };
    const blocker = await stemma.call('createRevision', {
      ...place,
      copy: { revision: at('stuck') },
    });
    const update = await fleet.run({
      select: { upstream: at('base') },
      operation: { rebase: { cascade: true } },
      waves: [{ labelSelector: 'tier=canary' }],
      until: 'Published',
      workspace: 'next',
    });
    expect(await fleet.standing(update)).toEqual({
      clash: 'Draft',
      'clash-site': 'pending',
      late: 'Published',
      stuck: 'ALREADY_EXISTS',
      'stuck-site': 'NOT_PUBLISHED',
    });

    await stemma.call('discardRevision', { id: blocker.id });
    await fleet.rested(stemma.call('retryBulkUpdate', { id: update.id }));
    const group = (await fleet.groups(update)).find(({ conflicts }) => conflicts.length > 0);
    const resolutions = [{ id: group!.conflicts[0]!.id, take: 'upstream' as const }];
    await stemma.call('resolveBulkGroup', { ...shown(update, group), resolutions });
    expect(await fleet.rested(update)).toMatchObject({ state: 'Done', counts: { changed: 5 } });
    for (const name of ['clash-site', 'stuck-site'])
      expect(await stemma.text(at(name))).toContain('a: two');
  });
}
