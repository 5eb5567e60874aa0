import { beforeAll, expect, it } from 'vitest';
import type { Revision } from '#contract/revisions.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { all, BLUEPRINT, replacing, working } from './governed.js';
import { as, problem, type Stemma } from './harness.js';

const [PLATFORM, TEAM, SITE] = [as('platform'), as('team'), as('site')];
const POD = 'spec.template.spec';
const link = ({ id, ref }: Revision) => ({ id, ref });

export function blameSuite(stemma: Stemma) {
  const { texts, edit, release, create, clone, copy, rebase, blame } = working(stemma);
  let [blueprints, sites] = ['', ''];
  let blueprint: Revision;

  beforeAll(async () => {
    blueprints = await stemma.repository();
    sites = await stemma.repository({ deployment: true });
    blueprint = await stemma.publish(create(blueprints, 'shared', BLUEPRINT, PLATFORM));
  });

  it('holds a site to a platform two levels up, through two rebases', async () => {
    let platform = await stemma.publish(create(blueprints, 'platform', BLUEPRINT, PLATFORM));
    let team = await stemma.publish(clone(blueprints, 'team', platform, TEAM));
    const draft = await clone(sites, 'north', team, SITE);

    const moved = replacing('service.yaml', 'namespace: north', 'namespace: south');
    await expect(edit(draft, moved, SITE)).rejects.toMatchObject({
      ...problem('POLICY_VIOLATION', /Change package-context.yaml instead/),
      results: [{ function: 'set-namespace', path: 'metadata.namespace', file: 'service.yaml' }],
    });
    const own = all(
      replacing('service.yaml', 'tier: bronze', 'tier: gold'),
      replacing('deployment.yaml', 'serviceAccountName: web', 'serviceAccountName: root'),
      replacing('deployment.yaml', 'replicas: 2', 'replicas: 5'),
    );
    const first = await stemma.publish(edit(draft, own, SITE));

    const passDown = async (site: Revision, change) => {
      platform = await release(platform, change, PLATFORM);
      team = await stemma.publish(rebase(team, platform, TEAM));
      return stemma.publish(rebase(site, team, SITE));
    };
    const defaults = (from: string, to: string) => replacing('Kptfile', from, to);
    const second = await passDown(
      first,
      all(defaults('weekly', 'daily'), defaults('bronze', 'silver')),
    );
    expect((await texts(second))['service.yaml']).toMatch(/backup: daily[^]*tier: gold/);
    const lock = `$&    - {select: {kind: Deployment}, path: ${POD}.serviceAccountName}\n`;
    const third = await passDown(
      second,
      all(
        defaults('daily', 'hourly'),
        defaults('silver', 'iron'),
        replacing('policy.yaml', '  fields:\n', lock),
        replacing('deployment.yaml', 'serviceAccountName: web', 'serviceAccountName: least'),
      ),
    );
    expect(third.conflicts).toMatchObject([
      { path: `${POD}.serviceAccountName`, local: 'root', upstream: 'least', resolution: 'policy' },
    ]);

    expect(await blame(third, 'Service', 'metadata.namespace')).toMatchObject({
      value: 'north',
      origin: { kind: 'function', function: 'set-namespace', control: 'hard' },
    });
    const bySite = { kind: 'edit', by: 'site', at: expect.any(String), revision: link(first) };
    expect(await blame(third, 'Service', 'metadata.annotations.tier')).toMatchObject({
      value: 'gold',
      origin: bySite,
    });
    expect(await blame(third, 'Service', 'metadata.annotations.backup')).toMatchObject({
      value: 'hourly',
      origin: { kind: 'function', function: 'defaults', control: 'soft' },
    });
    const account = await blame(third, 'Deployment', `${POD}.serviceAccountName`);
    expect(account).toMatchObject({
      value: 'least',
      origin: { kind: 'upstream', revision: link(team) },
      source: { kind: 'edit', by: 'platform', revision: link(platform) },
    });
    const lines = (await texts(third))['deployment.yaml']?.split('\n');
    expect(lines?.[Number(account?.line) - 1]).toContain('serviceAccountName: least');
    expect((await blame(await copy(third), 'Deployment', 'spec.replicas'))?.origin).toEqual(bySite);

    const [stored] = await revisionStore(stemma.service.storage.db).files([third.id]);
    expect(JSON.stringify(stored?.blame).length).toBeLessThan(800);

    const viewer = await stemma.user('site-viewer', [{ role: 'viewer', repository: sites }]);
    const seen = await blame(third, 'Deployment', `${POD}.serviceAccountName`, viewer);
    expect([seen?.origin, seen?.source]).toEqual([{ kind: 'upstream', revision: null }, undefined]);
  });

  it('follows values through a move, a list that shifts, a resolution and a refresh', async () => {
    const upstream = await stemma.publish(create(blueprints, 'moving', BLUEPRINT, PLATFORM));
    const change = (from: string, to: string) => replacing('deployment.yaml', from, to);
    const own = all(change('--quiet', '--loud'), change('replicas: 2', 'replicas: 3'));
    const site = await stemma.publish(edit(await clone(sites, 'west', upstream), own, SITE));
    const theirs = all(change('[--port', '[--first, --port'), change('replicas: 2', 'replicas: 4'));
    const next = await release(upstream, theirs, PLATFORM);
    const rebased = await rebase(site);
    const who = async (revision: Revision, path: string) => {
      const { origin, value } = (await blame(revision, 'Deployment', path)) ?? {};
      return [value, origin?.by ?? origin?.revision?.ref];
    };
    expect(await who(rebased, `${POD}.containers[0].args[0]`)).toEqual(['--first', next.ref]);
    expect(await who(rebased, `${POD}.containers[0].args[2]`)).toEqual(['--loud', 'site']);

    const resolve = (resolution) => {
      const resolutions = [{ id: rebased.conflicts[0]?.id, ...resolution }];
      return stemma.call('resolveConflicts', { id: rebased.id, resolutions }, TEAM);
    };
    expect(await who(await resolve({ take: 'upstream' }), 'spec.replicas')).toEqual([4, next.ref]);
    expect(await who(await resolve({ take: 'local' }), 'spec.replicas')).toEqual([3, 'site']);
    const resolved = await resolve({ take: 'value', value: 9 });
    expect(await who(resolved, 'spec.replicas')).toEqual([9, 'team']);

    await release(site, change('web:1.0', 'web:2.0'), as('other'));
    const refreshed = await stemma.call('refreshRevision', { id: rebased.id });
    const moved = await edit(refreshed, ({ 'deployment.yaml': text, ...rest }) => ({
      ...rest,
      'a/web.yaml': text,
    }));
    expect(await who(moved, `${POD}.containers[0].image`)).toEqual(['web:2.0', 'other']);
    expect(await who(moved, 'spec.replicas')).toEqual([9, 'team']);
    expect(await who(moved, `${POD}.serviceAccountName`)).toEqual(['web', next.ref]);

    const detached = await stemma.call('detachRevision', { id: moved.id });
    expect(await who(detached, `${POD}.serviceAccountName`)).toEqual(['web', next.ref]);
  });

  it('names the old upstream for a value that an override kept from changing', async () => {
    const upstream = await stemma.publish(create(blueprints, 'kept'));
    const override = '$&    stemma.dev/overrides: spec.replicas\n';
    const pinned = replacing('deployment.yaml', '  annotations:\n', override);
    const site = await stemma.publish(edit(await clone(sites, 'kept', upstream), pinned));
    await release(upstream, replacing('deployment.yaml', 'replicas: 2', 'replicas: 4'));
    expect(await blame(await rebase(site), 'Deployment', 'spec.replicas')).toMatchObject({
      value: 2,
      origin: { kind: 'upstream', revision: link(upstream) },
    });
  });

  it('says who controls each field, and what to change in its place', async () => {
    const unlisted = '    - {image: set-image:v0.1.1, configMap: {name: web, newTag: "3"}}\n$&';
    const draft = await edit(
      await clone(sites, 'east', blueprint),
      all(
        replacing('Kptfile', '  validators:', unlisted),
        replacing('service.yaml', 'tier: bronze', 'tier: gold'),
      ),
    );
    const { items } = await stemma.call('getFieldControls', { id: draft.id });
    const fieldsOf = (file: string) =>
      Object.fromEntries(
        (items.find((each) => each.file === file)?.fields ?? [])
          .filter(({ control }) => control !== 'free')
          .map(({ path, ...field }) => [path, field]),
      );
    const hard = { control: 'hard', function: 'set-namespace', change: 'package-context.yaml' };
    const like = (field: object) => expect.objectContaining(field);
    expect(fieldsOf('deployment.yaml')).toEqual({
      'metadata.namespace': like(hard),
      [`${POD}.securityContext.runAsUser`]: like({
        control: 'locked',
        reason: 'Set by the platform team',
      }),
      [`${POD}.containers[name=web].image`]: like({ control: 'function', function: 'set-image' }),
    });
    expect(fieldsOf('service.yaml')).toEqual({
      'metadata.namespace': like(hard),
      'metadata.annotations.backup': like({ control: 'soft', overridden: false }),
      'metadata.annotations.tier': like({ control: 'soft', overridden: true }),
    });
    expect(fieldsOf('no-root.yaml').source).toMatchObject({ control: 'locked' });
    expect(fieldsOf('Kptfile')['pipeline.mutators[0].image']).toMatchObject({ control: 'locked' });
    expect(fieldsOf('package-context.yaml')).toEqual({});
  });

  it('pages by resource, and refuses a bad path or cursor', async () => {
    const draft = await clone(sites, 'paged', blueprint);
    const { id } = draft;
    const whole = await stemma.call('getBlame', { id });
    const start = await stemma.call('getBlame', { id, limit: 4 });
    const cursor = start.next ?? '';
    const rest = await stemma.call('getBlame', { id, cursor });
    expect([start.items.length, rest.next]).toEqual([4, null]);
    expect([...start.items, ...rest.items]).toEqual(whole.items);
    const edits = await stemma.call('getBlame', { id, origin: 'edit' });
    expect(edits.items.flatMap(({ fields }) => fields.map(({ path }) => path))).toEqual([
      'metadata.name',
      'data.name',
    ]);

    const refusal = (input: object) => stemma.call('getBlame', { id, ...input }).catch((it) => it);
    expect(await refusal({ path: 'a[' })).toMatchObject(problem('INVALID_FIELD_PATH'));
    expect(await refusal({ cursor: 'nonsense' })).toMatchObject(problem('INVALID_INPUT'));
    await edit(draft, replacing('deployment.yaml', 'replicas: 2', 'replicas: 3'));
    expect(await refusal({ cursor })).toMatchObject(problem('STALE_DIGEST'));
  });

  it('says who took an item out of a list, or reordered one, through a rebase', async () => {
    const pod = (args: string, init: string) =>
      `apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  initContainers: [${init}]\n  containers: [{name: web, image: web, args: [${args}]}]\n`;
    const [AB, BA] = ['{name: a}, {name: b}', '{name: b}, {name: a}'];
    const setting = (text: string) => (files) => ({ ...files, 'pod.yaml': text });
    const v1 = await stemma.publish(
      create(blueprints, 'lists', setting(pod('p, q, r, s', AB))(BLUEPRINT), PLATFORM),
    );
    let draft = await clone(sites, 'lists', v1, SITE);
    draft = await edit(draft, replacing('pod.yaml', 'q, r', 'r'), TEAM);
    const own = await stemma.publish(edit(draft, replacing('pod.yaml', AB, BA), SITE));
    const v2 = await release(v1, replacing('pod.yaml', 'r, s', 'r'), PLATFORM);
    const { id } = await rebase(own, v2, SITE);

    const { items } = await stemma.call('getBlame', { id, resource: 'Pod' });
    expect(items[0]?.rearranged).toMatchObject([
      { path: 'spec.initContainers', origin: { kind: 'edit', by: 'site', revision: link(own) } },
      { path: 'spec.containers[name=web].args', origin: { kind: 'edit', by: 'team' } },
    ]);
  });
}
