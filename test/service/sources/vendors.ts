import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { GitHost } from '../../../bench/support/git-host.js';
import { chartArchive, webChart, type ChartHost } from '../../support/charts.js';
import { startRegistry, type TestRegistry } from '../../support/registry.js';
import type { Fleet } from '../fleet/support.js';
import { configMap, KPTFILE, problem } from '../harness.js';
import { DEPLOYMENT, TestSource } from './support.js';

export function gitSuite(fleet: Fleet, charts: ChartHost): void {
  const host = new GitHost();
  beforeAll(() => host.start());
  afterAll(() => host.remove());

  it('takes the manifests or the build at the newest matching tag', async () => {
    const remote = await host.create('operator');
    const release = async (tag: string, value: string) => {
      await remote.commit({
        'base/settings.yaml': configMap({ a: value }).content,
        'base/kustomization.yaml': 'resources: [settings.yaml]\n',
        'overlays/main/kustomization.yaml': 'resources: [../../base]\nnamePrefix: main-\n',
        'plain/settings.yaml': configMap({ a: value }).content,
        'plain/README.md': 'Not a manifest',
      });
      await remote.git('tag', '--annotate', '--message=Release', tag);
    };
    await release('app-v1.0.0', 'one');
    await release('app-v1.1.0', 'two');
    await release('v9.0.0', 'other');
    await remote.push();
    const source = await TestSource.create(fleet, charts);
    const follow = (folder: string, more = {}) =>
      source.save({
        git: { url: remote.url, tagPrefix: 'app-', path: folder },
        credential: host.credential,
        ...more,
      });
    const held = async () =>
      Object.values(await source.resources()).flatMap((it) =>
        it.data ? `${it.metadata.name} ${it.data.a}` : [],
      );

    expect((await follow('plain', { minimumAge: '876000h' })).error).toEqual(
      problem('NO_MATCHING_VERSION'),
    );
    expect((await follow('missing')).error).toEqual(
      problem('RENDER_FAILED', /app-v1.1.0 has no .* missing/),
    );
    const digest = (await remote.git('rev-parse', 'app-v1.1.0^{commit}')).trim();
    expect(await follow('overlays/main')).toMatchObject({ error: null, current: { digest } });
    expect(await held()).toEqual(['main-settings two']);
    await follow('plain/');
    expect(await held()).toEqual(['settings two']);
    await follow('base/settings.yaml');
    await release('app-v1.2.0', 'three');
    await remote.push();
    await source.check();
    expect(await held()).toEqual(['settings three']);
    expect(await source.workspaces()).toEqual(['v1.1.0', 'v1.1.0~2', 'v1.2.0']);
    await fleet.stemma.call('deleteSource', source.key);
  });
}

export function registrySuite(fleet: Fleet, charts: ChartHost): void {
  const { stemma } = fleet;
  let registry: TestRegistry;
  beforeAll(async () => void (registry = await startRegistry()));
  afterAll(() => registry.stop());

  it('takes a chart from a registry', async () => {
    const archive = path.join(stemma.settings.dataDir, 'web.tgz');
    writeFileSync(
      archive,
      await chartArchive('web', '1.0.0+build.7', webChart({ 'templates/deployment.yaml': '' })),
    );
    await registry.pushChart(archive);
    const source = await TestSource.create(fleet, charts);
    const saved = await source.follow({
      repository: `oci://${registry.host}/charts`,
      chart: 'web',
    });
    expect(saved).toMatchObject({ error: null, current: { version: '1.0.0+build.7' } });
    expect(await source.resources(`${source.ref}@1.0.0+build.7`)).toHaveProperty([
      'widget_web.yaml',
    ]);
    await stemma.call('deleteSource', source.key);
  });

  it("proposes a new tag or digest to an image's users, but not to a vendor's package", async () => {
    const name = `${registry.host}/app`;
    const vendor = await TestSource.create(fleet, charts);
    const deployment = webChart()['templates/deployment.yaml']!.replace('example.com/web', name);
    await vendor.release('1.0.0', { 'values.yaml': 'replicas: 1', 'templates/a.yaml': deployment });
    await vendor.follow();
    const site = `${await stemma.repository({ approval: { autoApprove: "origin == 'files'" } })}/site`;
    await fleet.clone(site, vendor.ref);
    const imageAfter = async (saved: Promise<{ update: string | null }>) => {
      const update = await fleet.rested({ id: (await saved).update! });
      expect(await fleet.standing(update)).toEqual({ site: 'Published' });
      return (await vendor.resources(site))[DEPLOYMENT].spec.template.spec.containers[0].image;
    };

    const source = await TestSource.create(fleet, charts);
    const digest = await registry.pushImage('app:1.1.0');
    await registry.crane('tag', `${name}:1.1.0`, '2.0.0');
    expect(await imageAfter(source.save({ image: { name, version: '^1' }, then: {} }))).toBe(
      `${name}:1.1.0`,
    );
    expect(await source.when(() => true)).toMatchObject({
      state: 'Behind',
      newest: '2.0.0',
      revision: null,
    });

    await registry.crane('tag', `${name}:1.1.0`, 'stable');
    await fleet.edit(site, 'app:1.1.0', 'app:stable', DEPLOYMENT);
    expect(await imageAfter(source.save({ image: { name, version: 'stable' }, then: {} }))).toBe(
      `${name}:stable@${digest}`,
    );
    const moved = await registry.pushImage('app:stable');
    expect(await imageAfter(source.check())).toBe(`${name}:stable@${moved}`);
    for (const { key } of [source, vendor]) await stemma.call('deleteSource', key);
  });

  it("proposes a pushed tag in one group, mirrors too, and autoApprove publishes dev's", async () => {
    const [name, mirror] = [`${registry.host}/shop/cart`, 'mirror.example.com/cart'];
    const pod = (image: string) =>
      `apiVersion: v1\nkind: Pod\nmetadata: {name: cart}\nspec:\n  containers:\n    - name: cart\n      image: ${image}\n`;
    const mirroring = `pipeline: {mutators: [{image: set-image, configMap: {name: '${name}', newName: ${mirror}}}]}\n`;
    const autoApprove = 'labels.tier == "dev" && changes.all(c, c.path.endsWith(".image"))';
    const repository = await stemma.repository({ approval: { autoApprove } });
    for (const tier of ['dev', 'eu', 'us', 'other']) {
      const files = [
        { ...KPTFILE, content: KPTFILE.content + (tier === 'us' ? mirroring : '') },
        { path: 'pod.yaml', content: pod(`${tier === 'other' ? 'db' : name}:1.0.0`) },
      ];
      const { id } = await stemma.call('createRevision', {
        repository,
        package: tier,
        files,
        labels: { tier },
      });
      await stemma.call('proposeRevision', { id });
      await stemma.call('approveRevision', { id });
    }
    const source = await TestSource.create(fleet, charts);
    await registry.pushImage('shop/cart:1.0.0');
    const first = await source.save({ image: { name, version: '^1' }, then: {} });
    expect((await fleet.rested({ id: first.update! })).counts).toMatchObject({
      total: 3,
      unchanged: 3,
    });

    await registry.pushImage('shop/cart:1.1.0');
    const moved = await source.when(({ update }) => update !== first.update);
    const update = await fleet.rested({ id: moved.update! });
    expect(await fleet.standing(update)).toEqual({
      dev: 'Published',
      eu: 'Proposed',
      us: 'Proposed',
    });
    expect(await fleet.groups(update)).toHaveLength(1);
    const mirrored = await stemma.text(`${repository}/us@${update.workspace}`, 'pod.yaml');
    expect(mirrored).toBe(pod(`${mirror}:1.1.0`));
    await stemma.call('deleteSource', source.key);
  });
}
