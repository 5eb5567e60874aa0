import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import type { Revision } from '#contract/revisions.js';
import { approve } from '#revisions/lifecycle/steps.js';
import { openService } from '#server/server.module.js';
import { GitHost } from '../../bench/support/git-host.js';
import { describeWith } from '../support/components.js';
import { QUICKEST_DATABASE } from '../support/postgres.js';
import { Consumer } from './bindings/support.js';
import { Fleet, PATIENTLY, setting, shown } from './fleet/support.js';
import { problem, useStemma } from './harness.js';
import { packageAt, Remotes } from './remotes/support.js';
import { TestSet } from './variants/support.js';

const stemma = useStemma(QUICKEST_DATABASE);
const fleet = new Fleet(stemma);
const ONE = { a: 'one' };

const stop = (name: string) => stemma.call('freezeRepository', { name, reason: 'Incident 42' });
const lift = (name: string) => stemma.call('liftFreeze', { name });
const get = ({ id }: { id: string }) => stemma.call('getRevision', { id });
const codes = ({ blockers }: Revision) => blockers.map(({ code }) => code);

function closeFor(name: string, ms: number) {
  const at = (offset: number) => new Date(Date.now() + offset).toISOString();
  return stemma.call('saveFreezeWindow', { name, window: 'now', from: at(-60_000), until: at(ms) });
}

function holds(name: string, count: number) {
  const held = async () => (await stemma.call('getFreezes', { name })).held;
  return expect.poll(held, PATIENTLY).toBe(count);
}

/** It gives each package's latest number, which is what `main` serves. */
async function served(repository: string) {
  const { items } = await stemma.call('listPackages', { repository });
  return Object.fromEntries(
    items.flatMap(({ name, latest }) => (latest ? [[name, latest.ref.split('@')[1]]] : [])),
  );
}

async function proposal(repository: string, name: string, a = 'two') {
  return stemma.call('proposeRevision', { id: (await stemma.draft(repository, name, { a })).id });
}

async function audit(repository: string, action: string) {
  const { items } = await stemma.call('listAuditRecords', { repository, limit: 1000 });
  return items.filter((each) => each.action === action);
}

describe('a freeze', () => {
  it('holds every way to publish, and lets each go on when it ends', async () => {
    const approval = { autoApprove: 'name == "auto" || origin == "binding"' };
    const set = await TestSet.create(fleet, { approval });
    const { repository: name } = set;
    const ref = (each: string) => `${name}/${each}`;
    for (const each of ['approved', 'checked', 'auto', 'bulk', 'group', 'undone', 'gone'])
      await fleet.put(ref(each), ONE);
    for (const each of ['rolled', 'deleted']) {
      await fleet.put(ref(each), ONE);
      await fleet.put(ref(each), { a: 'two' });
    }
    const bulk = (each: string, until: 'Proposed' | 'Published') =>
      fleet.run({ select: { names: [ref(each)] }, operation: setting('two'), until });
    const undone = await bulk('undone', 'Published');
    const source = `${await fleet.of({ db: { port: '"1"' } })}/db`;
    const consumer = await new Consumer(fleet, name, 'bound').publish({ package: source });
    await stemma.call('updateRepository', { name, approval: { requiredChecks: ['lint'] } });
    const checked = await stemma.publish(stemma.draft(name, 'checked', { a: 'two' }));
    const before = await served(name);

    await stop(name);
    const check = { id: checked.id, digest: checked.reviewDigest, name: 'lint' };
    await stemma.call('postCheck', { ...check, status: 'Passed' });
    await stemma.call('updateRepository', { name, approval: { requiredChecks: [] } });
    const approved = await stemma.publish(stemma.draft(name, 'approved', { a: 'two' }));
    expect(approved).toMatchObject({
      lifecycle: 'Proposed',
      held: true,
      approvals: [{ by: 'admin' }],
      blockers: [{ code: 'FROZEN', name: 'stop', message: expect.stringContaining('Incident 42') }],
    });
    await proposal(name, 'auto');
    await stemma.call('rollbackRevision', { id: ref('rolled@v1') });
    for (const id of [ref('deleted'), ref('gone')]) {
      await stemma.call('proposeDeletion', { id });
      expect(codes(await stemma.call('approveDeletion', { id }))).toEqual(['FROZEN']);
    }
    await bulk('bulk', 'Published');
    await fleet.approveAll(await bulk('group', 'Proposed'));
    await fleet.rested(stemma.call('undoBulkUpdate', { id: undone.id, until: 'Published' }));
    await set.save(set.group(['variant']));
    await set.approve();
    await fleet.put(source, { port: '"2"' });
    await consumer.comesTo('Published 1', 'Proposed 2');
    await holds(name, 11);
    expect(await served(name)).toEqual(before);

    await lift(name);
    await holds(name, 0);
    expect(await served(name)).toEqual({
      ...Object.fromEntries(
        ['approved', 'checked', 'auto', 'bulk', 'group', 'bound'].map((each) => [each, 'v2']),
      ),
      base: 'v1',
      variant: 'v1',
      deleted: 'v1',
      rolled: 'v3',
      undone: 'v3',
    });
    expect(await get(approved)).toMatchObject({ publishedBy: 'admin', held: false });
    expect(await audit(name, 'repository.frozen')).toMatchObject([
      { actor: 'admin', detail: { reason: 'Incident 42' } },
    ]);
  });

  it('publishes the first approved of rivals, and nothing that no longer meets the rule', async () => {
    const name = await fleet.of({ rival: ONE, lapsed: ONE, withdrawn: ONE, unapproved: ONE });
    const leaver = await stemma.user('leaver', [{ role: 'approver' }]);
    await closeFor(name, 3_600_000);
    const [second, first] = [await proposal(name, 'rival'), await proposal(name, 'rival', 'three')];
    for (const { id } of [first, second]) await stemma.call('approveRevision', { id });
    const lapsed = await proposal(name, 'lapsed');
    await stemma.call('approveRevision', { id: lapsed.id }, leaver);
    await stemma.call('updateUser', { name: 'leaver', disabled: true });
    const withdrawn = await stemma.publish(stemma.draft(name, 'withdrawn', { a: 'two' }));
    await stemma.call('withdrawRevision', { id: withdrawn.id });
    expect(codes(await proposal(name, 'unapproved'))).toEqual(['APPROVALS_MISSING', 'FROZEN']);
    await holds(name, 2);

    await stemma.call('deleteFreezeWindow', { name, window: 'now' });
    await holds(name, 0);
    expect(await audit(name, 'revision.thawed')).toHaveLength(2);
    expect((await get(first)).lifecycle).toBe('Published');
    expect(codes(await get(second))).toEqual(['STALE_PARENT']);
    expect(codes(await get(lapsed))).toEqual(['APPROVALS_MISSING']);
    expect((await get(withdrawn)).lifecycle).toBe('Draft');
  });

  it('makes a bulk update say that it waits, and start its next wave afterwards', async () => {
    const name = await fleet.of({ a: ONE, b: ONE });
    await closeFor(name, 3_600_000);
    const request = { select: { repository: name }, operation: setting('two') };
    const update = await fleet.run({ ...request, until: 'Published', waves: [{ count: 1 }] });
    expect(update).toMatchObject({ state: 'Running', waiting: true });
    expect(update.message).toMatch(/1 approved proposal waits .* by the window now until \d{4}-/);
    await closeFor(name, 500);
    const done = await fleet.when(update.id, ({ state }) => state === 'Done');
    expect(done).toMatchObject({ message: null, revisions: { published: 2 } });
  });

  it("takes an admin's pass for one approved proposal or group, and audits its reason", async () => {
    const name = await fleet.of({ fix: ONE, other: ONE, member: ONE });
    const ofFolder = await stemma.user('local', [{ role: 'admin', repository: name, path: 'fix' }]);
    const { id } = await proposal(name, 'fix');
    const pass = { id, reason: 'Ends the outage' };
    const refuses = (message: RegExp) =>
      expect(stemma.call('passFreeze', pass)).rejects.toMatchObject(
        problem('ILLEGAL_TRANSITION', message),
      );
    await refuses(/is not frozen/);
    await stop(name);
    await refuses(/needs 1 more approval/);
    await stemma.publish(stemma.draft(name, 'other', { a: 'two' }));
    expect((await stemma.call('approveRevision', { id })).actions).toContain('pass-freeze');
    await expect(stemma.call('passFreeze', pass, ofFolder)).rejects.toMatchObject(
      problem('FORBIDDEN'),
    );
    await expect(stemma.call('passFreeze', { id, reason: ' ' })).rejects.toMatchObject(
      problem('INVALID_INPUT', /reason/),
    );
    await stemma.call('passFreeze', pass);
    expect(codes(await stemma.publish(stemma.draft(name, 'fix', ONE)))).toEqual(['FROZEN']);

    const select = { names: [`${name}/member`] };
    const update = await fleet.run({ select, operation: setting('two'), until: 'Published' });
    const [held] = await fleet.groups(update);
    const group = shown(update, held);
    expect(held).toMatchObject({ size: 1, held: 1 });
    expect(await stemma.call('approveBulkGroup', group)).toMatchObject({ published: 0, held: 1 });
    await stemma.call('passBulkGroupFreeze', { ...group, reason: 'Patches the fleet' });
    expect(await served(name)).toEqual({ fix: 'v2', member: 'v2', other: 'v1' });
    expect(await audit(name, 'revision.freeze-passed')).toMatchObject([
      { package: 'member', actor: 'admin', detail: { reason: 'Patches the fleet' } },
      { package: 'fix', actor: 'admin', detail: { reason: 'Ends the outage' } },
    ]);
  });

  it('answers a stop only once the publication under way has committed, and lets no fleet overtake it', async () => {
    const name = await fleet.of({ member: ONE });
    const { id } = await proposal(name, 'app');
    let stopping: Promise<unknown> | undefined;
    let update: Promise<unknown> | undefined;
    await stemma.transact(async (transaction) => {
      await approve(transaction, [{ id }]);
      stopping = stop(name).then(() => served(name));
      await sleep(100);
      update = fleet.run({
        select: { names: [`${name}/member`] },
        operation: setting('two'),
        until: 'Published',
      });
      await sleep(700);
    });
    expect(await stopping).toEqual({ app: 'v1', member: 'v1' });
    expect(await update).toMatchObject({ revisions: { proposed: 1 } });
  });

  it('publishes what it held if it ended while no server ran', async () => {
    const name = await fleet.of({});
    await closeFor(name, 3_600_000);
    await stemma.publish(stemma.draft(name, 'app'));
    const { frozen } = await closeFor(name, 700);
    await stemma.service.close();
    await sleep(Date.parse(frozen!.until!) - Date.now());
    stemma.service = await openService(stemma.settings);
    expect(await served(name)).toEqual({});
    await stemma.service.startJobs();
    await expect.poll(() => served(name), PATIENTLY).toEqual({ app: 'v1' });
  });
});

describeWith('git', 'a frozen repository with a git remote', () => {
  it("takes no mirror's change and holds a trusted one, until the freeze ends", async () => {
    const host = new GitHost();
    await host.start();
    onTestFinished(() => host.remove());
    const remotes = new Remotes(stemma, host);
    const remote = await remotes.create();
    await remote.commit({ ...packageAt('app', ONE), ...packageAt('old', ONE) });
    await remote.git('tag', 'old/v1');
    await remote.push();
    const mirror = await remotes.tie(remote);
    const trusted = await remotes.tie(remote, { mode: 'branch', trustReview: true });
    for (const name of [mirror, trusted]) await stop(name);
    await remote.commit(packageAt('app', { a: 'two' }));
    await remote.push();
    expect((await remotes.sync(mirror)).error?.code).toBe('FROZEN');
    await remotes.sync(trusted);
    await holds(trusted, 1);
    await remote.inspect('tag', '-d', 'old/v1');
    expect((await remotes.sync(mirror)).error?.code).toBe('FROZEN');
    await expect(stemma.call('deleteRepository', { name: mirror })).rejects.toMatchObject(
      problem('FROZEN'),
    );
    for (const name of [mirror, trusted]) {
      expect(await served(name)).toEqual({ app: 'v1', old: 'v1' });
      await lift(name);
    }
    await holds(trusted, 0);
    expect((await remotes.sync(mirror)).error).toBeNull();
    for (const name of [mirror, trusted]) expect((await served(name)).app).toBe('v2');
  });
});
