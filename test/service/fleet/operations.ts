import { expect, it } from 'vitest';
import { KPTFILE, problem } from '../harness.js';
import { NO_COUNTS, setting, type Fleet, type Request } from './support.js';

const holds = (value: string) =>
  `resources.exists(r, r.kind == 'ConfigMap' && r.data.a == '${value}')`;

const LABELLED = {
  ...KPTFILE,
  content: `${KPTFILE.content}pipeline:
  mutators:
    - image: gcr.io/kpt-fn/set-labels:v0.1.5 # pinned
      configMap: {team: shop}
`,
};

export function operationSuite(fleet: Fleet): void {
  const { stemma } = fleet;

  it('selects by repository, labels, upstream, names and resources', async () => {
    const repository = await fleet.of({ base: { a: 'one' }, other: { a: 'two' }, odd: { b: 'x' } });
    await fleet.clone(`${repository}/copy`, `${repository}/base`, { tier: 'edge' });
    await stemma.draft(repository, 'unborn');
    const preview = (select: Request['select']) =>
      fleet.run({ select, operation: setting('new'), until: 'Preview' });
    const taken = async (select: Request['select']) =>
      Object.keys(await fleet.targets(await preview(select)));

    expect(await preview({ repository })).toMatchObject({
      counts: { total: 4, changed: 4 },
      leftOut: { unpublished: 1 },
    });
    expect(await taken({ repository, labelSelector: 'tier=edge' })).toEqual(['copy']);
    expect(await taken({ upstream: `${repository}/base` })).toEqual(['copy']);
    expect(await taken({ repository, names: ['other', 'base'] })).toEqual(['base', 'other']);
    expect(await taken({ names: [`${repository}/odd`] })).toEqual(['odd']);
    const tested = await preview({ repository, where: holds('one') });
    expect(Object.keys(await fleet.targets(tested))).toEqual(['base', 'copy']);
    expect(tested).toMatchObject({
      leftOut: { untested: 1 },
      message: expect.stringMatching(/\/odd/),
    });

    for (const select of [{ labelSelector: 'tier=none' }, { names: ['base'], where: 'false' }]) {
      expect(await preview({ repository, ...select })).toMatchObject({
        state: 'Done',
        counts: { total: 0 },
        message: 'The selector matches no package.',
      });
    }
    expect((await stemma.call('listRevisions', { repository })).items).toHaveLength(5);
  });

  it('refuses a bad request before anything starts', async () => {
    const repository = await fleet.of({ app: { a: 'one' } });
    const { ref: draft } = await stemma.draft(repository, 'unborn');
    const good: Request = { select: { repository }, operation: setting('x'), until: 'Draft' };
    const set = good.operation.set!;
    const before = await stemma.call('listBulkUpdates', { limit: 1 });
    const cases: [Partial<Request>, string, RegExp][] = [
      [{ select: {} }, 'INVALID_INPUT', /select/],
      [{ select: { repository: 'nowhere' } }, 'NOT_FOUND', /nowhere/],
      [{ select: { repository, names: ['app', 'ghost'] } }, 'NOT_FOUND', /ghost/],
      [{ select: { labelSelector: 'a in (' } }, 'INVALID_INPUT', /labelSelector/],
      [{ select: { repository, where: 'object.kind' } }, 'INVALID_INPUT', /where.*object/],
      [{ expect: 'resources.all(' }, 'INVALID_INPUT', /expect/],
      [{ operation: {} }, 'INVALID_INPUT', /exactly one/],
      [{ operation: { set, rebase: {} } }, 'INVALID_INPUT', /exactly one/],
      [{ operation: { rebase: { to: `${repository}/app@v9` } } }, 'NOT_FOUND', /v9/],
      [{ operation: { rebase: { to: draft } } }, 'NOT_PUBLISHED', /unborn/],
      [{ operation: { set: { ...set, path: 'a[' } } }, 'INVALID_FIELD_PATH', /a\[/],
      [{ operation: { set: { ...set, select: {} } } }, 'INVALID_INPUT', /which resources/],
      [{ operation: setting(undefined) }, 'INVALID_INPUT', /value, remove/],
      [{ operation: { function: { image: 'no good' } } }, 'INVALID_INPUT', /image/],
      [{ operation: { functionImage: { to: 'set-labels' } } }, 'INVALID_INPUT', /tag/],
      [{ operation: { image: { name: 'nginx' } } }, 'INVALID_INPUT', /a tag or a digest/],
      [{ operation: { image: { name: 'nginx:1', tag: '2' } } }, 'INVALID_INPUT', /image.name/],
      [{ operation: { image: { name: 'nginx', tag: '1/2' } } }, 'INVALID_INPUT', /image.tag/],
      [{ operation: { image: { name: 'nginx', digest: 'abc' } } }, 'INVALID_INPUT', /image.digest/],
      [{ waves: [{ count: 1, percent: 5 }] }, 'INVALID_INPUT', /waves.0/],
      [{ waves: [{ labelSelector: 'tier=canary' }] }, 'INVALID_INPUT', /matches none/],
    ];
    for (const [change, code, message] of cases) {
      const started = stemma.call('startBulkUpdate', { ...good, ...change });
      await expect(started).rejects.toMatchObject(problem(code, message));
    }
    expect((await stemma.call('listBulkUpdates', { limit: 1 })).items).toEqual(before.items);
  });

  it.each([
    ['Preview', 'changed'],
    ['Draft', 'Draft'],
    ['Proposed', 'Proposed'],
    ['Published', 'Published'],
  ] as const)('goes as far as %s, and leaves other drafts alone', async (until, standing) => {
    const repository = await fleet.of({ old: { a: 'one' }, current: { a: 'two' } });
    const other = await stemma.draft(repository, 'old', { a: 'mine' });
    const request = { select: { repository }, operation: setting('two'), until, workspace: 'two' };
    const update = await fleet.run(request);
    expect(update.counts).toEqual({ ...NO_COUNTS, total: 2, changed: 1, unchanged: 1 });
    expect(await fleet.standing(update)).toEqual({ old: standing, current: 'unchanged' });
    const made = (await stemma.call('listRevisions', { repository, workspace: 'two' })).items;
    expect(made).toHaveLength(until === 'Preview' ? 0 : 1);
    for (const { id } of made) expect(await stemma.text(id)).toContain('a: two');
    expect((await stemma.call('getRevision', { id: other.id })).version).toBe(other.version);
  });

  it('never publishes past the approval rule', async () => {
    const repository = await fleet.of({ app: { a: 'one' } });
    await stemma.call('updateRepository', { name: repository, approval: { allowSelf: false } });
    const request = {
      select: { repository },
      operation: setting('two'),
      until: 'Published',
    } as const;
    expect((await fleet.targets(await fleet.run(request))).app).toMatchObject({
      outcome: 'changed',
      lifecycle: 'Proposed',
      reason: { code: 'APPROVAL_NOT_ALLOWED' },
    });
  });

  it('runs a function once, moves an image and removes a field, each through the pipeline', async () => {
    const repository = await fleet.of({ plain: { a: 'one' } });
    await fleet.put(`${repository}/app`, { a: 'one', b: 'gone' }, [LABELLED]);
    const run = async (operation: Request['operation']) =>
      fleet.standing(await fleet.run({ select: { repository }, operation, until: 'Published' }));

    const annotate = { image: 'set-annotations:v0.1.4', configMap: { owner: 'platform' } };
    expect(await run({ function: annotate })).toEqual({ app: 'Published', plain: 'Published' });
    expect(await stemma.text(`${repository}/plain`)).toContain('owner: platform');

    const onlyApp = { app: 'Published', plain: 'unchanged' };
    const to = 'gcr.io/kpt-fn/set-labels:v0.2.0';
    expect((await run({ functionImage: { from: 'set-labels:v0.1.4', to } })).app).toBe('unchanged');
    expect(await run({ functionImage: { to } })).toEqual(onlyApp);
    expect(await stemma.text(`${repository}/app`, 'Kptfile')).toContain(`image: ${to} # pinned`);

    const select = { kind: 'ConfigMap' };
    expect(await run({ set: { select, path: 'data.b', remove: true } })).toEqual(onlyApp);
    expect(await stemma.text(`${repository}/app`)).not.toContain('gone');
    expect((await run({ set: { select, path: 'data.a.deeper', value: 1 } })).app).toBe(
      'INVALID_FIELD_PATH',
    );
    expect((await run({ set: { select, path: 'data.a', value: [1] } })).app).toBe('RENDER_FAILED');
    expect((await run({ function: { image: 'example.com/absent:v1' } })).app).toBe(
      'FUNCTION_FAILED',
    );
  });

  it("is held to an upstream's locks, and one refusal stops no other", async () => {
    const repository = await fleet.of({ free: { a: 'one' } });
    const content = `apiVersion: stemma.dev/v1
kind: PackagePolicy
metadata: {name: policy, annotations: {config.kubernetes.io/local-config: "true"}}
spec:
  fields: [{select: {kind: ConfigMap}, path: data.a}]
`;
    await fleet.put(`${repository}/base`, { a: 'one' }, [{ path: 'policy.yaml', content }]);
    await fleet.clone(`${repository}/held`, `${repository}/base`);
    const update = await fleet.run({
      select: { repository, names: ['free', 'held'] },
      operation: setting('two'),
    });
    expect(await fleet.standing(update)).toEqual({ free: 'Proposed', held: 'POLICY_VIOLATION' });
  });

  it('fails a result that misses the expectation, changed or not', async () => {
    const repository = await fleet.of({ base: { a: 'old' }, stranger: { a: 'old' } });
    const base = `${repository}/base`;
    for (const name of ['follows', 'clings']) await fleet.clone(`${repository}/${name}`, base);
    await fleet.edit(`${repository}/clings`, 'a: old', 'a: older');
    await fleet.put(base, { a: 'fixed' });
    const request = { select: { repository }, expect: holds('fixed') };
    expect(
      await fleet.standing(await fleet.run({ ...request, operation: { rebase: { to: base } } })),
    ).toEqual({
      follows: 'Proposed',
      clings: 'EXPECTATION_MISSED',
      stranger: 'INVALID_LINEAGE',
    });
    const idle = await fleet.run({ ...request, operation: setting('old'), until: 'Preview' });
    expect(idle.counts.failed).toBe(4);
  });

  it('fails only the package on which the engine crashes, and tries it again when asked', async () => {
    const repository = await fleet.of({ a: { a: 'one' }, poison: { a: 'one' }, z: { a: 'one' } });
    const crash = (batch: string) => {
      if (batch.includes('"poison"')) throw new Error('a crash that this test provokes');
    };
    const request = { select: { repository }, operation: setting('two') };
    const update = await fleet.intercepting(crash, () => fleet.run(request));
    expect(await fleet.standing(update)).toEqual({
      a: 'Proposed',
      poison: 'INTERNAL',
      z: 'Proposed',
    });

    const again = await fleet.rested(stemma.call('retryBulkUpdate', { id: update.id }));
    expect(again).toMatchObject({ state: 'Done', counts: { ...NO_COUNTS, changed: 3 } });
    await expect(stemma.call('retryBulkUpdate', { id: update.id })).rejects.toMatchObject(
      problem('ILLEGAL_TRANSITION', /No package has failed/),
    );
  });

  it('starts again from a revision that was published while it ran', async () => {
    const repository = await fleet.of({ app: { a: 'one', b: 'old' } });
    let overtaken: unknown;
    const update = await fleet.intercepting(
      () => (overtaken ??= fleet.edit(`${repository}/app`, 'b: old', 'b: new')),
      () => fleet.run({ select: { repository }, operation: setting('two'), until: 'Published' }),
    );
    expect(update.counts).toEqual({ ...NO_COUNTS, total: 1, changed: 1 });
    expect(await stemma.text(`${repository}/app`)).toContain('a: two\n  b: new');
  });

  it('leaves out what its starter may not edit, and shows each reader their own part', async () => {
    const repository = await fleet.of({
      mine: { a: 'one' },
      seen: { a: 'one' },
      secret: { a: 'one' },
    });
    const on = (path: string) => ({ repository, path });
    const editor = await stemma.user('bulk-editor', [
      { role: 'editor', ...on('mine') },
      { role: 'viewer', ...on('seen') },
    ]);
    const outsider = await stemma.user('bulk-outsider', [{ role: 'approver', ...on('absent') }]);
    const approver = await stemma.user('bulk-approver', [
      { role: 'approver', ...on('seen') },
      { role: 'viewer', ...on('mine') },
    ]);
    const request = { select: { repository }, operation: setting('two') };
    const own = await fleet.run({ ...request, until: 'Published' }, editor);
    expect(own).toMatchObject({ counts: { total: 1 }, leftOut: { forbidden: 1 } });
    expect((await fleet.targets(own)).mine).toMatchObject({
      lifecycle: 'Proposed',
      reason: { code: 'FORBIDDEN' },
    });

    const { id } = await fleet.run(request);
    expect(Object.keys(await fleet.targets({ id }, editor))).toEqual(['mine', 'seen']);
    await expect(stemma.call('undoBulkUpdate', { id }, editor)).rejects.toMatchObject(
      problem('FORBIDDEN'),
    );
    await expect(stemma.call('getBulkUpdate', { id }, outsider)).rejects.toMatchObject(
      problem('NOT_FOUND'),
    );
    expect((await stemma.call('listBulkUpdates', {}, outsider)).items).toEqual([]);
    const [group] = await fleet.groups({ id }, approver);
    expect(JSON.stringify(group)).not.toContain('secret');
    const result = await stemma.call(
      'approveBulkGroup',
      { id, key: group!.key, version: group!.version },
      approver,
    );
    expect(result).toMatchObject({ published: 1, refusals: [{ reason: { code: 'FORBIDDEN' } }] });
    expect(await fleet.standing({ id })).toEqual({
      mine: 'Proposed',
      seen: 'Published',
      secret: 'Proposed',
    });
  });
}
