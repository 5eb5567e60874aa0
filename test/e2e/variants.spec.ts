import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import { KPTFILE } from '../support/examples.js';
import { QUICKEST_DATABASE } from '../support/postgres.js';
import { eventually } from '../support/receiver.js';
import { useServer } from '../support/server.js';

const server = useServer(QUICKEST_DATABASE);

function file(name: string, content: string): string {
  fs.writeFileSync(path.join(server.folder, name), content);
  return name;
}

beforeAll(async () => {
  const { client } = server;
  await client.call('createRepository', { name: 'blueprints' });
  await client.call('createRepository', { name: 'sites', labels: { tier: 'edge' } });
  const place = { repository: 'blueprints', package: 'webapp' };
  const { id } = await client.call('createRevision', { ...place, files: [KPTFILE] });
  await client.call('proposeRevision', { id });
  await client.call('approveRevision', { id });
});

it("applies the manual's example from a file", async () => {
  const manual = fs.readFileSync(new URL('../../docs/variant-sets.md', import.meta.url), 'utf8');
  const example = file('webapp.yaml', /```yaml\n(.*?)```/s.exec(manual)![1]!);
  const tried = await server.cli(['variants', 'apply', '-f', example, '--dry-run']);
  expect(tried.stdout).toMatch(/4 will be created:?\n +sites\/webapp-eu-test\n/);
  const { code, stdout, stderr } = await server.cli(['variants', 'apply', '-f', example, '--wait']);
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/counts: +InReview=4\n/);
});

it("refuses a file of Porch's that would lose something, unless told to go on", async () => {
  const porch = file(
    'porch.yaml',
    `apiVersion: config.porch.kpt.dev/v1alpha2
kind: PackageVariantSet
metadata: {name: imported}
spec:
  upstream: {repo: blueprints, package: webapp, revision: v1}
  targets:
  - repositories: [{name: sites, packageNames: [shop]}]
    template:
      downstream: {packageExpr: "target.repo + '-' + packageDefault"}
  - repositorySelector: {matchLabels: {tier: edge}}
    template:
      downstream: {packageExpr: "target.name + '-' + repository.labels['tier']"}
      injectors: [{name: endpoints}]
`,
  );
  const args = ['variants', 'import', '-f', porch, '--repository', 'sites'];
  const named = /PackageVariantSet\/imported: spec.targets\[1\].template.injectors/;
  expect(await server.cli(args)).toMatchObject({ code: 1, stderr: expect.stringMatching(named) });
  expect(await server.cli([...args, '--partial'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(named),
  });
  const made = async () => {
    const { items } = await server.client.call('listVariants', {
      repository: 'sites',
      name: 'imported',
      state: 'InReview',
    });
    expect(items.map((each) => each.package)).toEqual(['sites/sites-edge', 'sites/sites-shop']);
  };
  await eventually(made);
});
