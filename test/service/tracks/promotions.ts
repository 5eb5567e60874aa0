import { expect, it } from 'vitest';
import { shown, type Fleet } from '../fleet/support.js';
import { problem } from '../harness.js';
import { TestTrack } from './support.js';

const refusal = (message: RegExp) => problem('ILLEGAL_TRANSITION', message);

export function promotionSuite(fleet: Fleet): void {
  const { stemma } = fleet;

  it('promotes what passed the stage before, however far the source has moved', async () => {
    const gate = { manual: true, checks: ['smoke'] };
    const track = await TestTrack.create(fleet, { staging: { gate } });
    const at = { name: track.name, stage: 'staging', revision: 'v2' };
    await track.edit('eu', 'c1', 'eu');
    await track.edit('dev', 'a1', 'a2');
    await expect(track.promote('production')).rejects.toMatchObject(
      refusal(/v2 waits to be promoted to staging/),
    );
    await expect(stemma.call('openStageGate', at)).rejects.toMatchObject(refusal(/Not every/));
    await track.promote('staging');
    await track.edit('dev', 'b1', 'b2');
    await expect(track.promote('production')).rejects.toMatchObject(
      refusal(/v2 needs the check smoke, which is Pending. v2 needs its gate opened by hand/),
    );
    await stemma.call('openStageGate', at);
    await track.promote('staging');
    await stemma.call('postStageCheck', { ...at, check: 'smoke', status: 'Passed' });
    expect(await track.stage('staging')).toMatchObject({ holds: 'v3', passed: 'v2' });

    await expect(track.promote('production', { revision: 'v3' })).rejects.toMatchObject(
      refusal(/is v2, not v3/),
    );
    await track.promote('production');
    expect([await track.values('eu'), await track.values('us')]).toEqual(['a2 b1 eu', 'a2 b1 c1']);
    expect(await stemma.call('promoteStage', { name: track.name, stage: 'staging' })).toEqual({
      revision: 'v3',
      update: null,
      started: false,
    });
  });

  it('advances a package that needed no change, and gives a late one all since the start', async () => {
    const track = await TestTrack.create(fleet);
    await track.carryBack((await track.edit('eu', 'a1', 'a2')).id);
    await track.promote('staging');
    expect(await fleet.standing(await track.promote('production'))).toEqual({
      eu: 'unchanged',
      us: 'Published',
    });
    await track.edit('dev', 'a2', 'a1');
    await track.edit('dev', 'b1', 'b2');
    await track.promoteAll();
    expect(await track.values('eu')).toBe('a1 b2 c1');

    await track.add('asia', 'production');
    expect(await track.stage('production')).toMatchObject({ holds: 'v1', next: 'v4' });
    expect(await fleet.standing(await track.promote('production'))).toEqual({ asia: 'Published' });
    expect(await track.values('asia')).toBe('a1 b2 c1');
  });

  it('passes nothing that a member lacks, and replaces what an older promotion left', async () => {
    const track = await TestTrack.create(fleet, { production: { until: 'Proposed' } });
    await track.edit('us', 'a1', 'us');
    await track.edit('dev', 'a1', 'a2');
    await track.promote('staging');
    const older = await track.promote('production');
    expect((await track.promote('production')).id).toBe(older.id);
    expect(await track.stage('production')).toMatchObject({
      holds: 'v1',
      passed: null,
      waits: [
        expect.stringMatching(/^v2 is proposed in .*eu: .*approval/),
        `v2 has conflicts in ${track.ref('us')}.`,
      ],
    });

    await track.edit('dev', 'a2', 'a1');
    await track.edit('dev', 'b1', 'b2');
    await track.promote('staging');
    const newer = await track.promote('production');
    expect(await fleet.standing(older)).toEqual({ eu: 'Deleted', us: 'Deleted' });
    expect((await fleet.rested(older)).state).toBe('Cancelled');
    const [group] = await fleet.groups(newer);
    await stemma.call('rejectBulkGroup', { ...shown(newer, group), comment: 'Not today' });
    expect((await track.stage('production')).counts).toEqual({ Rejected: 2 });
    await fleet.approveAll(await track.promote('production'));
    expect(await track.stage('production')).toMatchObject({ holds: 'v4', passed: 'v4', waits: [] });
    expect(await track.values('us')).toBe('us b2 c1');

    await track.edit('dev', 'b2', 'b3');
    await track.promoteAll();
    await expect(stemma.call('retryBulkUpdate', { id: newer.id })).rejects.toThrow('is Cancelled');
  });

  it('starts a preview only while the stage stands as it did', async () => {
    const track = await TestTrack.create(fleet);
    await track.edit('dev', 'a1', 'a2');
    const previews = [];
    for (const until of ['Preview', 'Preview'] as const)
      previews.push(await track.promote('staging', { until }));
    expect(await track.stage('staging')).toMatchObject({ holds: 'v1', next: 'v2' });
    const start = ({ id }) => stemma.call('startPreviewedUpdate', { id, until: 'Published' });
    await fleet.rested(start(previews[0]));
    expect(await track.stage('staging')).toMatchObject({ holds: 'v2', passed: 'v2' });
    await expect(start(previews[1])).rejects.toMatchObject(refusal(/since the preview/));
  });

  it('goes back, and holds the stage, on a rollback, an undo or a deletion', async () => {
    const track = await TestTrack.create(fleet);
    await track.edit('dev', 'a1', 'a2');
    await track.promoteAll();
    await track.edit('dev', 'b1', 'b2');
    await track.promote('staging');
    const goingBack = [
      () => track.rollBack('staging', 'v2'),
      async () => {
        const id = (await track.stage('staging')).update!;
        await fleet.rested(stemma.call('undoBulkUpdate', { id, until: 'Published' }));
      },
      async () => {
        const { id } = await stemma.call('proposeDeletion', { id: track.ref('staging') });
        await stemma.call('approveDeletion', { id });
      },
    ];
    for (const goBack of goingBack) {
      await goBack();
      expect(await track.stage('staging')).toMatchObject({
        holds: 'v2',
        passed: 'v2',
        hold: { message: expect.stringContaining('withdraws v3.') },
      });
      for (const stage of ['staging', 'production'])
        await expect(track.promote(stage)).rejects.toMatchObject(refusal(/is held/));
      await expect(track.save({ staging: { name: 'test' } })).rejects.toThrow('staging is held');
      await track.release('staging');
      expect((await track.stage('production')).next).toBeNull();
      await track.promote('staging');
      expect(await track.values('staging')).toBe('a2 b2 c1');
    }
    await expect(
      stemma.call('proposeDeletion', { id: `${track.ref('dev')}@v2` }),
    ).rejects.toMatchObject(problem('REVISION_IN_USE', /has a package that holds/));
  });

  it('promotes by itself once, with the rights that its saver has, until a rollback', async () => {
    const saver = await stemma.user('saver', [{ role: 'approver' }]);
    const automatic = { automatic: true };
    const rules = { gate: { manual: true }, staging: automatic, production: automatic };
    const track = await TestTrack.create(fleet, rules, saver);
    const open = (revision: string) =>
      stemma.call('openStageGate', { name: track.name, stage: 'source', revision });
    await track.edit('dev', 'a1', 'a2');
    expect(await track.promotions()).toEqual([]);
    await Promise.all([open('v2'), open('v2'), open('v2')]);
    await track.reaches('production', { holds: 'v2' });
    expect(await track.promotions()).toEqual(['Promote v2 to staging', 'Promote v2 to production']);

    await track.rollBack('eu', 'v1');
    await track.edit('dev', 'b1', 'b2');
    await open('v3');
    await track.reaches('staging', { holds: 'v3' });
    expect(await track.promotions()).toHaveLength(3);
    await stemma.call('updateUser', { name: 'saver', disabled: true });
    await track.release('production');
    expect(await track.promotions()).toHaveLength(3);
    expect((await track.stage('production')).waits.at(-1)).toContain('saver, who saved the track');

    await stemma.call('updateRepository', { name: track.name, approval: { count: 2 } });
    await track.save(rules);
    await track.reaches('production', { holds: 'v1', counts: { Proposed: 2 } });
    const { items } = await stemma.call('listTrackMembers', {
      name: track.name,
      state: 'Proposed',
    });
    await stemma.call('withdrawRevision', { id: items[0]!.revision!.id });
    await stemma.call('discardRevision', { id: items[0]!.revision!.id });
    await track.save(rules);
    expect(await track.promotions()).toHaveLength(4);
  });

  it('names a freeze, and passes nothing on that was taken back, or from an empty stage', async () => {
    const track = await TestTrack.create(fleet);
    await track.edit('dev', 'a1', 'a2');
    await track.promote('staging');
    await stemma.call('freezeRepository', { name: track.name, reason: 'Sales week' });
    const frozen = await track.promote('production');
    expect((await track.stage('production')).waits).toEqual([
      expect.stringContaining('Sales week'),
    ]);
    await stemma.call('undoBulkUpdate', { id: frozen.id });
    await stemma.call('liftFreeze', { name: track.name });
    await track.release('production');

    const proposed = await track.promote('production', { until: 'Proposed' });
    await track.rollBack('dev', 'v1');
    await fleet.when(proposed.id, ({ state }) => state === 'Cancelled');
    expect(await fleet.standing(proposed)).toEqual({ eu: 'Deleted', us: 'Deleted' });
    expect((await track.stage('staging')).waits[0]).toBe('v2 is withdrawn by the hold on source.');
    expect((await track.stage('production')).next).toBeNull();
    await track.promote('staging');
    expect((await track.stage('production')).next).toBe('v3');
    await stemma.call('setPackageLabels', { ref: track.ref('staging'), labels: {} });
    await expect(track.promote('production')).rejects.toMatchObject(refusal(/passes nothing on/));
  });

  it('follows a source and a member that are renamed, and keeps the source from retiring', async () => {
    const track = await TestTrack.create(fleet);
    await track.save({ staging: { select: { names: [track.ref('staging')] } } });
    await track.edit('dev', 'a1', 'a2');
    await track.promote('staging');
    for (const name of ['dev', 'staging'])
      await stemma.call('movePackage', { ref: track.ref(name), to: track.ref(`${name}-2`) });
    await track.edit('dev-2', 'a2', 'a1');
    await track.promote('staging');
    expect(await track.values('staging-2')).toBe('a1 b1 c1');
    await expect(stemma.call('retirePackage', { ref: track.ref('dev-2') })).rejects.toMatchObject(
      problem('NOT_RETIRABLE', /source of a track/),
    );
  });

  it('refuses stages that overlap, name the source or select nothing', async () => {
    const track = await TestTrack.create(fleet);
    for (const [staging, message] of [
      [{ select: { repository: track.name } }, /staging and production select .*eu/],
      [{ select: { names: [track.ref('dev')] } }, /names the source/],
      [{ select: {} }, /stages.0.select/],
      [{ name: 'production' }, /an earlier stage/],
      [{ gate: { healthyFor: 'long' } }, /stages.0.gate.healthyFor/],
    ] as const) {
      await expect(track.save({ staging })).rejects.toMatchObject(
        problem('INVALID_INPUT', message),
      );
    }
  });
}
