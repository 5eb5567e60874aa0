/** What the web app asks besides: searches, history, inputs and previews. */
import { expect, it } from 'vitest';
import { BLUEPRINT, filesOf, replacing, working } from './governed.js';
import { as, configMap, KPTFILE, problem, type Stemma } from './harness.js';

export function browsingSuite(stemma: Stemma): void {
  const { create, clone, texts, edit, release, rebase } = working(stemma);
  const refs = ({ items }: { items: { ref: string }[] }) => items.map(({ ref }) => ref);

  it('finds packages by part of their ref, taking the text literally', async () => {
    const repository = await stemma.repository();
    for (const name of ['eu/North_1', 'eu/northx1', 'us/south']) {
      await stemma.call('createRevision', { repository, package: name, files: [KPTFILE] });
    }
    const found = async (search: string, outdated?: boolean) =>
      refs(await stemma.call('listPackages', { repository, search, outdated }));
    expect(await found('NORTH_')).toEqual([`${repository}/eu/North_1`]);
    expect(await found(`${repository}/us`, false)).toEqual([`${repository}/us/south`]);
    expect(await found('%')).toEqual([]);
  });

  it("lists an author's drafts, and those that fail, whatever text they hold", async () => {
    const repository = await stemma.repository();
    const settings = (a: string) => ({
      Kptfile: KPTFILE.content,
      'a.yaml': configMap({ a }).content,
    });
    const blueprint = await stemma.publish(create(repository, 'blueprint', settings('one')));
    const copy = await clone(repository, 'copy', blueprint);
    const site = await stemma.publish(edit(copy, () => ({ ...settings('"\\0 \\\\u"') })));
    await release(blueprint, () => settings('two'));
    const conflicted = await rebase(site);
    const invalid = await create(repository, 'invalid', settings('[1]'));
    const sound = await create(repository, 'sound', settings('one'), as('ada'));
    const listed = async (filter: object) =>
      refs(await stemma.call('listRevisions', { repository, ...filter }));

    expect(await listed({ author: 'ada' })).toEqual([sound.ref]);
    expect(await listed({ failing: true })).toEqual([invalid.ref, conflicted.ref]);
    await stemma.call('acceptConflicts', { id: conflicted.id });
    expect(await listed({ failing: false })).toEqual([sound.ref, conflicted.ref]);
  });

  it("tells a viewer a package's history, without the grants on it", async () => {
    const repository = await stemma.repository();
    const { id } = await stemma.publish(create(repository, 'web'));
    const viewer = await stemma.user('historian', [{ role: 'viewer', repository, path: 'web' }]);
    await stemma.call('createGrant', {
      role: 'editor',
      user: 'historian',
      repository,
      path: 'web',
    });
    const { items } = await stemma.call('listPackageHistory', { ref: `${repository}/web` }, viewer);
    expect(items[0]).toMatchObject({
      action: 'revision.published',
      actor: 'admin',
      revisionId: id,
    });
    expect(items.map(({ action }) => action)).toContain('package.created');
    expect(items.filter(({ action }) => !/^(package|revision)\./.test(action))).toEqual([]);
  });

  it("gives a clone's inputs, the inherited ones too, and previews an edit without storing it", async () => {
    const repository = await stemma.repository();
    const policy = (inputs: string) => `${BLUEPRINT['policy.yaml']}  inputs: ${inputs}\n`;
    const first = policy('[{key: name, required: true}, {key: size, enum: [s, m, l], default: m}]');
    const base = await stemma.publish(
      create(repository, 'base', { ...BLUEPRINT, 'policy.yaml': first }),
    );
    const second = policy('[{key: size, enum: [m, l, xl]}, {key: team, description: Who runs it}]');
    const draft = await edit(await clone(repository, 'team', base), (all) => ({
      ...all,
      'policy.yaml': second,
    }));
    const { id, version } = draft;
    expect((await stemma.call('getInputs', { id })).inputs).toMatchObject([
      { key: 'name', required: true, value: 'example' },
      { key: 'size', choices: ['m', 'l'], value: 'm' },
      { key: 'team', required: false, description: 'Who runs it' },
    ]);

    const preview = async (file: string, from: string, to: string) => {
      const files = filesOf({ [file]: replacing(file, from, to)(await texts(draft))[file] });
      return stemma.call('previewFiles', { id, files });
    };
    const moved = await preview('package-context.yaml', 'name: example', 'name: shop');
    expect(moved).toMatchObject({ version, refusal: null, render: { status: 'Succeeded' } });
    expect(moved.files.map(({ file }) => file)).toEqual(['deployment.yaml', 'service.yaml']);
    expect(
      (await preview('deployment.yaml', 'runAsUser: 1000', 'runAsUser: 0')).refusal,
    ).toMatchObject(problem('POLICY_VIOLATION', /platform team/));
    expect((await stemma.call('getRevision', { id })).version).toBe(version);
  });
}
