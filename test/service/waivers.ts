import { expect, it, vi } from 'vitest';
import type { Input } from '#contract/operations.js';
import type { Revision } from '#contract/revisions.js';
import type { Waiver } from '#contract/waivers.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { settleWaivers } from '#features/waivers/returns.js';
import { sql } from '#platform/database/sql.js';
import { Engines } from '#platform/engine/engines.js';
import { Jobs } from '#platform/queue/jobs.js';
import { all, BLUEPRINT, replacing, working } from './governed.js';
import { problem, type Stemma } from './harness.js';

const LOCK = 'spec.template.spec.securityContext';
const USER = `${LOCK}.runAsUser`;
const asRoot = replacing('deployment.yaml', 'runAsUser: 1000', 'runAsUser: 0');
const scaled = (to: number) => replacing('deployment.yaml', /replicas: \d+/, `replicas: ${to}`);
const relocked = replacing('deployment.yaml', 'runAsUser: 1000', 'runAsUser: 2000');
const newImage = replacing('deployment.yaml', 'web:1.0', 'web:2.0');

export function waiverSuite(stemma: Stemma): void {
  const work = working(stemma);
  const user = async (revision: Pick<Revision, 'id'>) =>
    /runAsUser: (\d+)/.exec((await work.texts(revision))['deployment.yaml']!)?.[1];
  const get = ({ id }: Pick<Waiver, 'id'>) => stemma.call('getWaiver', { id });
  const propose = ({ id }: Revision) => stemma.call('proposeRevision', { id });
  const approve = ({ id }: Pick<Revision, 'id'>) => stemma.call('approveRevision', { id });
  const asking = ({ id }: Revision, more: Partial<Input<'requestWaiver'>> = {}) => ({
    ...{ id, resource: 'Deployment', path: USER, value: 0 },
    ...{ reason: 'A legacy image', expires: '30d', ...more },
  });

  async function granted(site: Revision, more?: Partial<Input<'requestWaiver'>>) {
    const { items } = await stemma.call('requestWaiver', asking(site, more));
    return stemma.call('grantWaiver', { id: items[0]!.id });
  }
  async function cloned(texts = BLUEPRINT) {
    const [blueprints, sites] = [await stemma.repository(), await stemma.repository()];
    const blueprint = await stemma.publish(work.create(blueprints, 'base', texts));
    const first = await stemma.publish(work.clone(sites, 'site', blueprint));
    return { blueprints, sites, blueprint, first };
  }
  async function waived() {
    const world = await cloned();
    const waiver = await granted(world.first);
    return { ...world, waiver, held: await work.release(world.first, asRoot) };
  }
  /** The time comes, and no job hears of it. */
  async function expire({ id }: Waiver) {
    await vi.waitUntil(async () => {
      const due = sql`SELECT FROM graphile_worker.jobs WHERE task_identifier = 'waivers' AND run_at <= now()`;
      return (await stemma.service.storage.db.rows(due)).length === 0;
    }, 20_000);
    await stemma.service.storage.db.run(
      sql`UPDATE waivers SET expires_at = now() WHERE id = ${id}`,
    );
  }
  async function returnOf(waiver: Waiver) {
    const link = await vi.waitUntil(async () => (await get(waiver)).return, 20_000);
    return stemma.call('getRevision', { id: link.id });
  }

  it("is granted by the blueprint that stated the rule, under that blueprint's approval rule", async () => {
    const { blueprints, sites, blueprint, first: middle } = await cloned();
    const lows = await stemma.repository();
    const low = await stemma.publish(work.clone(lows, 'low', middle));
    await stemma.call('updateRepository', { name: blueprints, approval: { allowSelf: false } });
    const person = (name: string, ...repositories: string[]) =>
      stemma.user(
        `${name}-${lows}`,
        repositories.map((repository) => ({ role: 'approver', repository })),
      );
    const [asker, owner, between] = [
      await person('asker', lows, blueprints),
      await person('owner', blueprints),
      await person('between', sites, lows),
    ];
    const { items } = await stemma.call('requestWaiver', asking(low), asker);
    expect(items).toMatchObject([
      {
        state: 'Requested',
        blueprint: packageRef(blueprint),
        rule: { path: LOCK },
        lockedValue: 1000,
      },
    ]);
    const { id } = items[0]!;
    await expect(stemma.call('requestWaiver', asking(low))).rejects.toMatchObject(
      problem('ALREADY_EXISTS'),
    );
    await expect(work.push(low, asRoot)).rejects.toMatchObject(
      problem('POLICY_VIOLATION', /stemma waiver request/),
    );
    await expect(stemma.call('grantWaiver', { id }, asker)).rejects.toMatchObject(
      problem('APPROVAL_NOT_ALLOWED'),
    );
    await expect(stemma.call('grantWaiver', { id }, between)).rejects.toMatchObject(
      problem('FORBIDDEN'),
    );
    const waiting = async (call) =>
      (await stemma.call('listWaivers', { waiting: true }, call)).items;
    expect([await waiting(asker), await waiting(between)]).toEqual([[], []]);
    expect(await waiting(owner)).toMatchObject([{ id, actions: ['grant', 'deny'] }]);

    await stemma.call('grantWaiver', { id }, owner);
    const held = await work.release(low, asRoot);
    const fields = await stemma.call('getFieldControls', { id: held.id, control: 'waived' });
    expect(fields.items.flatMap((each) => each.fields)).toMatchObject([{ path: USER, value: 0 }]);
    const open = await stemma.call(
      'listWaivers',
      { blueprint: packageRef(blueprint), open: true },
      owner,
    );
    expect(open.items).toMatchObject([{ package: packageRef(low), state: 'Granted' }]);
    const audit = await stemma.call('listAuditRecords', { repository: lows, action: 'waiver' });
    expect(audit.items.map(({ action }) => action)).toEqual(['waiver.granted', 'waiver.requested']);
  });

  it('holds through a rebase, a resolution, a refresh and a rollback, and reaches no downstream', async () => {
    const { sites, blueprint, first, held } = await waived();
    const early = await stemma.publish(work.clone(sites, 'early', first));
    const late = await stemma.publish(work.clone(sites, 'late', held));
    const moved = await work.rebase(early);
    expect([await user(late), await user(moved), moved.conflicts]).toEqual(['1000', '1000', []]);

    await work.release(blueprint, all(relocked, scaled(5)));
    const edited = await work.release(held, scaled(3));
    const behind = await work.push(edited, newImage);
    const { id, conflicts } = await work.rebase(edited);
    expect(conflicts).toMatchObject([{ path: 'spec.replicas' }]);
    const resolutions = [{ id: conflicts[0]!.id, take: 'upstream' as const }];
    const rebased = await stemma.publish(stemma.call('resolveConflicts', { id, resolutions }));
    const refreshed = await stemma.publish(stemma.call('refreshRevision', { id: behind.id }));
    const back = await stemma.call('rollbackRevision', { id: rebased.id });
    expect([await user(rebased), await user(refreshed), await user(back)]).toEqual(['0', '0', '0']);
    expect(await work.blame(back, 'Deployment', USER)).toMatchObject({
      origin: { kind: 'edit', revision: { id: held.id } },
    });
    const following = await work.rebase(late);
    expect([await user(following), following.conflicts]).toEqual(['2000', []]);
  });

  it('holds for its own package alone in bulk rebases', async () => {
    const { sites, blueprint, held } = await waived();
    for (const name of ['a', 'b', 'c']) {
      await stemma.publish(work.clone(sites, `sibling-${name}`, blueprint));
      await stemma.publish(work.clone(sites, `child-${name}`, held));
    }
    await work.release(blueprint, all(newImage, relocked));
    for (const upstream of [blueprint, held].map(packageRef)) {
      const { id } = await stemma.call('startBulkUpdate', {
        select: { upstream },
        operation: { rebase: {} },
        until: 'Published',
      });
      await vi.waitUntil(
        async () => (await stemma.call('getBulkUpdate', { id })).state !== 'Running',
        20_000,
      );
    }
    for (const [name, value] of Object.entries({ site: 0, 'sibling-c': 2000, 'child-c': 2000 })) {
      const id = `${sites}/${name}`;
      expect((await work.texts({ id }))['deployment.yaml']).toMatch(
        new RegExp(`runAsUser: ${value}[^]*web:2.0`),
      );
      expect((await stemma.call('getRevision', { id })).conflicts).toEqual([]);
    }
  });

  it('lets no path publish its value from the moment that it expires', async () => {
    const { sites, waiver, held } = await waived();
    const latest = await work.release(held, scaled(3));
    await stemma.call('updateRepository', { name: sites, approval: { requiredChecks: ['ci'] } });
    const pass = ({ id, reviewDigest: digest }: Revision) =>
      stemma.call('postCheck', { id, name: 'ci', status: 'Passed', digest });
    const { reviewDigest: digest } = await stemma.call('proposeDeletion', { id: latest.id });
    const deletion = await stemma.call('approveDeletion', { id: latest.id, digest });
    const draft = await work.push(latest, scaled(4));
    const approved = await approve(await propose(await work.push(latest, scaled(5))));
    await expire(waiver);

    const blockers = [{ code: 'WAIVER_ENDED', name: waiver.id }];
    expect(await pass(approved)).toMatchObject({ lifecycle: 'Proposed', blockers });
    expect(await pass(deletion)).toMatchObject({ lifecycle: 'DeletionProposed', blockers });
    await expect(propose(draft)).rejects.toMatchObject(problem('WAIVER_ENDED', /Render it again/));
    await expect(approve(approved)).rejects.toMatchObject(problem('WAIVER_ENDED'));
    await stemma.call('withdrawRevision', { id: latest.id });
    await expect(stemma.call('proposeDeletion', { id: latest.id })).rejects.toMatchObject(
      problem('WAIVER_ENDED'),
    );
    expect(await get(waiver)).toMatchObject({ state: 'Expired', return: null });

    await stemma.call('updateRepository', { name: sites, approval: { requiredChecks: [] } });
    const warned = { render: { results: [{ code: 'WAIVER_ENDED', path: USER }] } };
    for (const next of [
      () => stemma.call('renderRevision', { id: draft.id }),
      () => work.push(latest, scaled(6)),
      () => stemma.call('rollbackRevision', { id: held.id }),
    ]) {
      const revision = await next();
      expect(revision).toMatchObject(warned);
      expect(await user(revision)).toBe('1000');
    }
  });

  it('lets no deletion bring back its value in a revision that came unrendered from git', async () => {
    const { held } = await waived();
    const latest = await work.release(held, scaled(3));
    await stemma.service.storage.db.run(
      sql`UPDATE revisions SET render = (render::jsonb - 'waived' || '{"admissionStamp": "unrendered"}')::json
          WHERE id = ${held.id}`,
    );
    await expect(stemma.call('proposeDeletion', { id: latest.id })).rejects.toMatchObject(
      problem('POLICY_VIOLATION', /Roll back/),
    );
  });

  it('keeps its value out of a carry from its package, and through a carry into it', async () => {
    const { sites, blueprint, first, held } = await waived();
    const other = await stemma.publish(work.clone(sites, 'other', blueprint));
    const carry = (into: Revision, from: Revision, to: Revision) =>
      stemma.publish(
        stemma.call('createRevision', {
          ...{ repository: sites, package: into.package },
          carry: { from: from.id, to: to.id },
        }),
      );
    const received = await carry(other, first, await work.release(held, scaled(3)));
    expect(await user(received)).toBe('1000');
    expect((await work.texts(received))['deployment.yaml']).toContain('replicas: 3');

    await work.release(blueprint, relocked);
    const rebase = { repository: sites, package: 'other', rebase: {} };
    const rebased = await stemma.publish(stemma.call('createRevision', rebase));
    const upgraded = await carry(held, received, await work.release(rebased, scaled(4)));
    expect([await user(upgraded), upgraded.upstream]).toEqual(['0', rebased.upstream]);
  });

  it('has its return proposed once, though its job was lost', async () => {
    const { sites, waiver, held } = await waived();
    await expire(waiver);
    await stemma.service.context.get(Jobs).tidyUp();
    const proposal = await returnOf(waiver);
    expect(proposal).toMatchObject({
      lifecycle: 'Proposed',
      origin: 'waiver',
      parent: { id: held.id },
    });
    expect(proposal.title).toBe(
      `Waiver expired: return ${USER} of Deployment/example/web to its locked value`,
    );
    expect(await user(proposal)).toBe('1000');

    await stemma.call('withdrawRevision', { id: proposal.id });
    await stemma.call('discardRevision', { id: proposal.id });
    const { storage, context } = stemma.service;
    const [packageId] = await storage.db.values<string>(
      sql`SELECT package_id FROM waivers WHERE id = ${waiver.id}`,
    );
    await settleWaivers({ storage, engine: context.get(Engines).bulk, publicUrl: '' }, packageId!);
    expect((await stemma.call('listRevisions', { repository: sites })).items).toHaveLength(2);
  });

  it('expires by itself, and its return goes when it is renewed or overtaken', async () => {
    const { sites, waiver, held } = await waived();
    const proposals = async () =>
      (await stemma.call('listRevisions', { repository: sites, lifecycle: 'Proposed' })).items;
    await stemma.call('revokeWaiver', { id: waiver.id, comment: 'Found in an audit' });
    const revoked = await returnOf(waiver);
    expect(revoked.title).toMatch(/^Waiver revoked/);
    expect((await stemma.call('listComments', { id: revoked.id })).items[0]?.text).toMatch(
      /Found in an audit/,
    );

    const renewed = await granted(held, { expires: '2s' });
    await vi.waitUntil(async () => (await get(waiver)).return === null, 20_000);
    expect((await returnOf(renewed)).title).toMatch(/^Waiver expired/);
    expect(await user(await work.release(held, scaled(3)))).toBe('1000');
    await stemma.service.context.get(Jobs).tidyUp();
    await vi.waitUntil(async () => (await proposals()).length === 0, 20_000);
  });

  it('moves with its package, and once it has ended holds up a move but no retirement', async () => {
    const { sites, waiver, held } = await waived();
    const ref = `${sites}/moved`;
    await stemma.call('movePackage', { ref: packageRef(held), to: ref });
    const moved = await stemma.call('getRevision', { id: ref });
    expect(await user(await work.release(moved, scaled(3)))).toBe('0');
    await expire(waiver);
    await expect(stemma.call('movePackage', { ref, to: `${sites}/again` })).rejects.toMatchObject(
      problem('NOT_MOVABLE', /runAsUser .* by a waiver that has ended/),
    );
    const { id, reviewDigest: digest } = await stemma.call('retirePackage', { ref });
    expect((await stemma.call('approveDeletion', { id, digest })).lifecycle).toBe('Deleted');
    await expect(get(waiver)).rejects.toMatchObject(problem('NOT_FOUND'));
  });

  it('lives on in a renewal of the same value, and in no other waiver', async () => {
    const { sites, waiver, held } = await waived();
    const ref = packageRef(held);
    const obstacles = async () =>
      (await stemma.call('previewMove', { ref, to: `${sites}/moved` })).obstacles;
    const proposal = await propose(await work.push(held, scaled(3)));
    await granted(held, { value: 1, expires: '90d' });
    const renewal = await granted(held, { expires: '60d' });
    await expire(waiver);
    expect(await user(await approve(proposal))).toBe('0');
    expect(await obstacles()).toEqual([]);
    await expire(renewal);
    expect(await obstacles()).toMatchObject([{ kind: 'policy' }]);
  });

  it('says why there is no return where a function writes the value', async () => {
    const lock = replacing(
      'policy.yaml',
      '  fields:\n',
      '  fields:\n    - {select: {kind: Service}, path: metadata.namespace}\n',
    );
    const sites = await stemma.repository();
    const blueprint = await stemma.publish(work.create(sites, 'base', lock(BLUEPRINT)));
    const first = await stemma.publish(work.clone(sites, 'example', blueprint));
    const waiver = await granted(first, {
      resource: 'Service',
      path: 'metadata.namespace',
      value: 'other',
    });
    await work.release(first, replacing('package-context.yaml', 'name: example', 'name: other'));
    await stemma.call('withdrawWaiver', { id: waiver.id });
    const failure = await vi.waitUntil(async () => (await get(waiver)).returnFailure, 20_000);
    expect(failure).toMatch(/metadata.namespace.*Its waiver has ended/);
  });

  it("masks a Secret's value, and loses it in a purge", async () => {
    const secret =
      'apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\ndata:\n  password: b3Vycw==\n';
    const lock = replacing(
      'policy.yaml',
      '  fields:\n',
      '  fields:\n    - {select: {kind: Secret}, path: data}\n',
    );
    const { blueprints, sites, first } = await cloned({
      ...lock(BLUEPRINT),
      'secret.yaml': secret,
    });
    const asked = { resource: 'Secret', path: 'data.password', value: btoa('of-this-site-alone') };
    await expect(
      stemma.call('requestWaiver', asking(first, { ...asked, value: '***' })),
    ).rejects.toMatchObject(problem('NOT_WAIVABLE'));
    const { items } = await stemma.call('requestWaiver', asking(first, asked));
    const denied = await stemma.call('denyWaiver', { id: items[0]!.id, comment: 'No' });
    const waiver = await granted(first, asked);
    const held = await work.release(first, replacing('secret.yaml', 'b3Vycw==', asked.value));
    const owner = await stemma.user(`owner-${blueprints}`, [
      { role: 'approver', repository: blueprints },
    ]);
    const revealed = { id: waiver.id, reveal: true };
    const shown = [
      waiver,
      await stemma.call('getWaiver', { id: denied.id, reveal: true }),
      await stemma.call('getWaiver', revealed, owner),
      await stemma.call('listWaivers', {}),
      await stemma.call('listAuditRecords', { repository: sites }),
    ];
    expect(JSON.stringify(shown)).not.toMatch(new RegExp(`${asked.value}|b3Vycw`));
    expect(await stemma.call('getWaiver', revealed)).toMatchObject({ value: asked.value });

    const chosen = { package: packageRef(held), path: 'secret.yaml', holding: 'of-this-site' };
    const { digest } = await stemma.call('previewPurge', chosen);
    await stemma.call('purgeFile', { ...chosen, digest, reason: 'Leaked' });
    expect(await stemma.call('getWaiver', revealed)).toMatchObject({
      state: 'Revoked',
      value: '(purged)',
    });
  });
}
