import { beforeAll, expect, it } from 'vitest';
import type { Input } from '#contract/operations.js';
import type { Revision } from '#contract/revisions.js';
import type { Call } from '#kernel/operations/executor.js';
import { userStore } from '#kernel/storage/access.js';
import { as, configMap, KPTFILE, problem, type Stemma } from './harness.js';

type Rule = Input<'createRepository'>['approval'];

const POLICY = `apiVersion: stemma.dev/v1
kind: PackagePolicy
metadata:
  name: policy
spec:
  inputs:
  - {key: team, required: true}
`;

const blockers = (revision: Revision) =>
  revision.blockers.map(({ code, name }) => (name ? `${code} ${name}` : code));

function gated(status: string) {
  const gate = 'info:\n  readinessGates:\n  - conditionType: dns\n';
  const condition = `status:\n  conditions:\n  - type: dns\n    status: "${status}"\n`;
  return { ...KPTFILE, content: KPTFILE.content + gate + condition };
}

export function approvalSuite(stemma: Stemma): void {
  let lead: Call, security: Call, ci: Call, editor: Call, viewer: Call;
  beforeAll(async () => {
    lead = await stemma.user('rule-lead', [{ role: 'approver' }]);
    security = await stemma.user('rule-security', [{ role: 'approver' }], ['rule-guards']);
    ci = await stemma.user('rule-ci', [{ role: 'approver' }]);
    editor = await stemma.user('rule-editor', [{ role: 'editor' }]);
    viewer = await stemma.user('rule-viewer', [{ role: 'viewer' }]);
  });

  const approve = ({ id }: Revision, call: Call, digest?: string) =>
    stemma.call('approveRevision', { id, digest }, call);
  const check = ({ id, reviewDigest }: Revision, input: object = {}, call = ci) =>
    stemma.call(
      'postCheck',
      { id, digest: reviewDigest, name: 'lint', status: 'Passed', ...input },
      call,
    );
  const setRule = (name: string, approval: Rule) =>
    stemma.call('updateRepository', { name, approval });
  const propose = async (draft: Revision | Promise<Revision>) =>
    stemma.call('proposeRevision', { id: (await draft).id });
  const proposal = async (approval: Rule) =>
    propose(stemma.draft(await stemma.repository({ approval }), 'app'));
  const get = ({ id }: Revision, call?: Call) => stemma.call('getRevision', { id }, call);

  it.each([
    [{ autoApprove: 'origin ==' }, /approval.autoApprove/],
    [{ autoApprove: 'author == "me"' }, /unknown variable author/],
    [{ count: 2, approvers: ['a', 'a'] }, /approval.count/],
    [{ approvers: ['rule-leed'] }, /no user rule-leed/],
    [{ approvers: ['rule-guards'] }, /The group is group:rule-guards/],
    [{ approvers: ['group:rule-lead'] }, /no group rule-lead/],
    [{ approvers: ['group:'] }, /approval.approvers.0/],
    [{ approvers: ['Release Managers'] }, /approval.approvers.0/],
    [{ requiredChecks: [''] }, /approval.requiredChecks.0/],
  ])('refuses the rule %j', async (approval, message) => {
    const refusal = problem('INVALID_INPUT', message);
    await expect(stemma.repository({ approval })).rejects.toMatchObject(refusal);
    await expect(setRule(await stemma.repository(), approval)).rejects.toMatchObject(refusal);
  });

  it('drops the approvals and checks of those who could no longer give them', async () => {
    const [group, role] = ['rule-leavers', [{ role: 'approver' } as const]];
    const losses: Record<string, (user: string) => Promise<unknown>> = {
      disabled: (name) => stemma.call('updateUser', { name, disabled: true }),
      demoted: async (user) => {
        const { items } = await stemma.call('listGrants', { user });
        await stemma.call('deleteGrant', { id: items[0]!.id });
      },
      moved: (user) => stemma.call('removeGroupMember', { name: group, user }),
      // As in data from before approvals lapsed, or while an approval is on its way.
      unswept: (name) =>
        stemma.transact(({ db }) => userStore(db).update(name, { disabled: true })),
    };
    for (const [how, lose] of Object.entries(losses)) {
      const leaver = await stemma.user(`rule-${how}`, role, [group]);
      const open = await proposal({ count: 2, approvers: ['rule-lead', `group:${group}`] });
      await approve(open, leaver);
      await lose(leaver.caller.name);
      expect(await approve(open, lead), how).toMatchObject({
        lifecycle: 'Proposed',
        approvals: [{ by: 'rule-lead' }],
      });
    }

    const both = await stemma.user('rule-both', role);
    const published = await approve(await proposal({}), both);
    const open = await proposal({ requiredChecks: ['lint', 'scan'] });
    await approve(open, both);
    await check(open, {}, both);
    const waiting = async () =>
      (await stemma.call('listInbox', { repository: open.repository }, lead)).items;
    expect(await waiting()).toEqual([]);
    await stemma.call('updateUser', { name: 'rule-both', disabled: true });
    await stemma.call('updateUser', { name: 'rule-both', disabled: false });
    expect(await waiting()).toHaveLength(1);
    expect(blockers(await check(open, { name: 'scan' }))).toEqual([
      'CHECK_PENDING lint',
      'APPROVALS_MISSING',
    ]);
    expect((await get(published)).approvals).toMatchObject([{ by: 'rule-both' }]);
  });

  it('records each approval, the one that publishes or deletes too', async () => {
    const open = await proposal({ count: 2 });
    for (const call of [lead, security]) await approve(open, call);
    await stemma.call('proposeDeletion', { id: open.id });
    for (const call of [lead, security])
      await stemma.call('approveDeletion', { id: open.id }, call);
    for (const action of ['revision.approved', 'revision.deletion-approved']) {
      const { items } = await stemma.call('listAuditRecords', {
        repository: open.repository,
        action,
      });
      expect(items.map(({ actor }) => actor)).toEqual(['rule-security', 'rule-lead']);
    }
  });

  it('counts only named users and members of named groups, and offers each their steps', async () => {
    const open = await proposal({ count: 2, approvers: ['rule-lead', 'group:rule-guards'] });
    for (const call of [ci, as('admin'), as('group:rule-guards'), as('rule-guards')]) {
      await expect(approve(open, call)).rejects.toMatchObject(problem('APPROVAL_NOT_ALLOWED'));
    }
    const { repository } = open;
    const actions = async (call: Call) =>
      (await stemma.call('listRevisions', { repository }, call)).items[0]?.actions;
    expect(await actions(viewer)).toEqual([]);
    expect(await actions(editor)).toEqual(['withdraw']);
    expect(await actions(ci)).toEqual(['reject', 'withdraw', 'post-check']);
    expect(await actions(security)).toEqual(['approve', 'reject', 'withdraw', 'post-check']);
    expect((await approve(open, security)).blockers).toEqual([
      {
        code: 'APPROVALS_MISSING',
        message: 'It needs 1 more approval from rule-lead, group:rule-guards.',
      },
    ]);
    expect(await approve(open, lead)).toMatchObject({ number: 1, blockers: [] });
  });

  it('counts nobody who edited, refreshed, or resolved or accepted a conflict', async () => {
    const repository = await stemma.repository();
    await stemma.publish(stemma.draft(repository, 'app', { a: 'one', b: 'one' }));
    const { id, version } = await stemma.draft(repository, 'app', { a: 'mine', b: 'one' });
    await stemma.publish(stemma.draft(repository, 'app', { a: 'theirs', b: 'theirs' }));
    await setRule(repository, { allowSelf: false });
    const files = [configMap({ a: 'mine', b: 'mine' })];
    await stemma.call('patchFiles', { id, version, files }, as('writer'));
    const refreshed = await stemma.call('refreshRevision', { id }, as('refresher'));
    expect(blockers(refreshed)).toEqual(['UNRESOLVED_CONFLICTS', 'APPROVALS_MISSING']);
    expect(refreshed.actions).not.toContain('propose');
    const resolutions = [{ id: refreshed.conflicts[0]!.id, take: 'upstream' as const }];
    const resolving = { id, version: refreshed.version, resolutions };
    await stemma.call('resolveConflicts', resolving, as('resolver'));
    const open = await propose(stemma.call('acceptConflicts', { id }, as('accepter')));
    for (const name of ['admin', 'writer', 'refresher', 'resolver', 'accepter']) {
      await expect(approve(open, as(name))).rejects.toMatchObject(problem('APPROVAL_NOT_ALLOWED'));
      expect((await get(open, as(name))).actions).not.toContain('approve');
    }
    expect((await approve(open, lead)).lifecycle).toBe('Published');
  });

  it('publishes on the last check, in the name of the last approver', async () => {
    const open = await proposal({ requiredChecks: ['lint', 'scan'], allowSelf: false });
    await approve(open, lead);
    await check(open, { name: 'optional', status: 'Failed' });
    await check(open, { name: 'scan', status: 'Pending' });
    const failed = await check(open, { status: 'Failed', url: 'https://ci.example.com/1' });
    expect(blockers(failed)).toEqual(['CHECK_FAILED lint', 'CHECK_PENDING scan']);
    await expect(check(open, {}, editor)).rejects.toMatchObject(problem('FORBIDDEN'));
    await expect(check(open, {}, as('admin'))).rejects.toMatchObject(
      problem('APPROVAL_NOT_ALLOWED'),
    );
    await expect(check(open, { url: 'javascript:alert(1)' })).rejects.toMatchObject(
      problem('INVALID_INPUT', /url/),
    );
    expect(blockers(await check(open))).toEqual(['CHECK_PENDING scan']);
    const published = await check(open, { name: 'scan', digest: open.digest });
    expect(published).toMatchObject({ lifecycle: 'Published', publishedBy: 'rule-lead' });
    expect(published.checks.map(({ name }) => name)).toEqual(['optional', 'lint', 'scan']);
    const audit = await stemma.call('listAuditRecords', { repository: open.repository, limit: 2 });
    expect(audit.items).toMatchObject([
      { action: 'revision.published', actor: 'rule-ci', detail: { approvedBy: ['rule-lead'] } },
      { action: 'revision.checked', detail: { lifecycle: 'Proposed' } },
    ]);
  });

  it("takes a draft's checks, and voids them when it changes", async () => {
    const repository = await stemma.repository({ approval: { requiredChecks: ['lint'] } });
    const draft = await stemma.draft(repository, 'app');
    const { id, version } = draft;
    expect(blockers(await check(draft))).toEqual(['APPROVALS_MISSING']);
    const files = [configMap({ a: 'two' })];
    const edited = await stemma.call('patchFiles', { id, version, files });
    expect(edited.checks).toEqual([]);
    for (const digest of [draft.digest, draft.reviewDigest]) {
      await expect(check(edited, { digest })).rejects.toMatchObject(problem('STALE_DIGEST'));
    }
    await check(edited);
    expect((await stemma.publish(edited)).lifecycle).toBe('Published');
  });

  it('binds a review to lineage and labels, where the content is the same', async () => {
    const repository = await stemma.repository();
    const draft = await stemma.draft(repository, 'app');
    await stemma.publish(stemma.draft(repository, 'app'));
    expect(blockers(await check(draft))).toEqual(['STALE_PARENT', 'APPROVALS_MISSING']);
    const moved = await propose(stemma.call('refreshRevision', { id: draft.id }));
    expect(moved).toMatchObject({ digest: draft.digest, checks: [] });
    const stale = problem('STALE_DIGEST');
    await expect(approve(moved, lead, draft.reviewDigest)).rejects.toMatchObject(stale);

    const input = { repository, package: 'other', workspace: 'w', files: [KPTFILE] };
    const first = await stemma.call('createRevision', input);
    const { reviewDigest: digest } = await stemma.call('diffRevision', { id: first.id });
    expect(digest).toBe(first.reviewDigest);
    await stemma.call('discardRevision', { id: first.id });
    await propose(stemma.call('createRevision', { ...input, labels: { tier: 'dev' } }));
    await expect(stemma.call('approveRevision', { id: first.ref, digest })).rejects.toMatchObject(
      stale,
    );
  });

  it('holds a revision until its readiness gates are met', async () => {
    const repository = await stemma.repository({ approval: { autoApprove: 'true' } });
    await approve(await propose(stemma.draft(repository, 'app')), lead);
    const create = (status: string) =>
      stemma.call('createRevision', { repository, package: 'app', files: [gated(status)] });
    const held = await approve(await propose(create('False')), lead);
    expect(held.autoApproval?.approved).toBe(true);
    expect([held.lifecycle, ...blockers(held)]).toEqual(['Proposed', 'GATE_OPEN dns']);
    expect((await propose(create('True'))).lifecycle).toBe('Published');
  });

  it('holds open proposals to a rule that is tightened', async () => {
    const open = await proposal({ count: 2, requiredChecks: ['lint'] });
    const { repository } = open;
    await check(open, {}, as('admin'));
    await approve(open, as('admin'));
    await setRule(repository, { allowSelf: false });
    expect(blockers(await approve(open, lead))).toEqual([
      'CHECK_PENDING lint',
      'APPROVALS_MISSING',
    ]);
    expect(blockers(await approve(open, security))).toEqual(['CHECK_PENDING lint']);
    await setRule(repository, { approvers: ['group:rule-guards', 'rule-ci'] });
    expect(blockers(await check(open))).toEqual(['APPROVALS_MISSING']);
    expect((await approve(open, ci)).lifecycle).toBe('Published');
  });

  it('approves automatically by changed paths and published labels', async () => {
    const repository = await stemma.repository();
    const create = (data: Record<string, string>, labels = {}, name = 'app') => {
      const files = [KPTFILE, configMap(data)];
      return stemma.call('createRevision', { repository, package: name, files, labels });
    };
    const v1 = await stemma.publish(create({ a: 'one', b: 'one' }, { tier: 'dev' }));
    await stemma.publish(create({ a: 'one' }, {}, 'plain'));
    const autoApprove = 'labels.tier == "dev" && changes.all(c, c.path == "data.a")';
    await setRule(repository, { autoApprove, allowSelf: false, count: 2 });
    expect(await propose(create({ a: 'two', b: 'one' }))).toMatchObject({
      number: 2,
      autoApproval: { approved: true },
    });

    const reason = async (draft: Promise<Revision>) => {
      const { lifecycle, autoApproval } = await propose(draft);
      expect(lifecycle).toBe('Proposed');
      return autoApproval?.reason;
    };
    expect(await reason(create({ a: 'two', b: 'two' }))).toMatch(/is false/);
    const { id, version } = await create({ a: 'two', b: 'earlier' });
    const files = [configMap({ a: 'later', b: 'earlier' })];
    expect(await reason(stemma.call('patchFiles', { id, version, files }))).toMatch(/is false/);
    expect(await reason(create({ a: 'two' }, { tier: 'dev' }, 'plain'))).toMatch(/labels/);
    const labels = { tier: 'dev' };
    await stemma.call('setPackageLabels', { ref: `${repository}/plain`, labels });
    expect(await reason(create({ a: 'two' }, {}, 'plain'))).toMatch(/failed/);
    const rollback = await stemma.call('rollbackRevision', { id: v1.id });
    expect(rollback).toMatchObject({ lifecycle: 'Proposed', approvals: [] });
    await approve(rollback, lead);
    expect(await approve(rollback, security)).toMatchObject({ number: 3, digest: v1.digest });
  });

  it('lets no edit pass for its origin, and no automatic approval past a check', async () => {
    const repository = await stemma.repository();
    const base = await stemma.publish(stemma.draft(repository, 'base'));
    await stemma.publish(stemma.draft(repository, 'base', { a: 'newer' }));
    const rebase = async (name: string) => {
      const site = { repository, package: name };
      await stemma.publish(
        stemma.call('createRevision', { ...site, clone: { upstream: base.id } }),
      );
      return stemma.call('createRevision', { ...site, rebase: {} });
    };
    const drafts = [await rebase('plain'), await rebase('later'), await rebase('edited')] as const;
    const autoApprove = `origin == "rebase" && upstream == "${repository}/base"`;
    await setRule(repository, { autoApprove, requiredChecks: ['lint'] });
    const [plain, later] = [await propose(drafts[0]), await propose(drafts[1])];
    expect(blockers(plain)).toEqual(['CHECK_PENDING lint']);
    expect(await check(plain)).toMatchObject({ lifecycle: 'Published', publishedBy: 'admin' });

    const { id, version } = drafts[2];
    const files = [configMap({ a: 'two' })];
    const edited = await propose(stemma.call('patchFiles', { id, version, files }));
    expect(blockers(await check(edited))).toEqual(['APPROVALS_MISSING']);

    await setRule(repository, { autoApprove: '' });
    expect(await get(later)).toMatchObject({ autoApproval: null, blockers: { length: 2 } });
    expect(blockers(await check(later))).toEqual(['APPROVALS_MISSING']);
  });

  it('deletes under the same rule, and only on what was meant for the deletion', async () => {
    const open = await proposal({ requiredChecks: ['lint'], allowSelf: false });
    await check(open);
    const { id, repository } = await approve(open, lead);
    await setRule(repository, { autoApprove: 'true' });
    await stemma.call('proposeDeletion', { id }, security);
    await approve(await get(open), lead, (await get(open)).reviewDigest);
    const kept = await stemma.call('rejectRevision', { id, comment: 'still in use' }, lead);
    expect(kept).toMatchObject({ approvals: [{ by: 'rule-lead' }], checks: [{ name: 'lint' }] });

    const doomed = await stemma.call('proposeDeletion', { id }, security);
    expect(blockers(doomed)).toEqual(['CHECK_PENDING lint', 'APPROVALS_MISSING']);
    const late = problem('ILLEGAL_TRANSITION', /proposed for deletion/);
    for (const digest of [undefined, open.digest, open.reviewDigest]) {
      await expect(approve(open, lead, digest)).rejects.toMatchObject(late);
      if (digest) await expect(check(open, { digest })).rejects.toMatchObject(late);
    }
    await expect(approve(doomed, security, doomed.reviewDigest)).rejects.toMatchObject(
      problem('APPROVAL_NOT_ALLOWED'),
    );
    expect(blockers(await check(doomed))).toEqual(['APPROVALS_MISSING']);
    const input = { id, digest: doomed.reviewDigest, comment: 'retired' };
    expect((await stemma.call('approveRevision', input, lead)).lifecycle).toBe('Deleted');
    await expect(get(open)).rejects.toMatchObject(problem('NOT_FOUND'));
  });

  it('lets no check delete a revision that was cloned meanwhile', async () => {
    const { id, repository } = await approve(await proposal({}), lead);
    await setRule(repository, { requiredChecks: ['lint'] });
    await stemma.call('proposeDeletion', { id });
    const doomed = await stemma.call('approveDeletion', { id }, lead);
    await stemma.call('createRevision', { repository, package: 'copy', clone: { upstream: id } });
    expect((await check(doomed)).lifecycle).toBe('DeletionProposed');
  });

  it('refuses to propose a clone that lacks a required input', async () => {
    const repository = await stemma.repository();
    const files = [KPTFILE, { path: 'policy.yaml', content: POLICY }];
    const blueprint = stemma.call('createRevision', { repository, package: 'base', files });
    const clone = { upstream: (await stemma.publish(blueprint)).id };
    const draft = await stemma.call('createRevision', { repository, package: 'site', clone });
    expect(blockers(draft)).toContain('NOT_PROPOSABLE');
    await expect(propose(draft)).rejects.toMatchObject({
      code: 'NOT_PROPOSABLE',
      results: draft.render.blockers,
    });
  });
}
