import { expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import type { Revision } from '#contract/revisions.js';
import { exampleFolder, type TextFile } from '../support/examples.js';
import { describeOnBothDatabases } from '../support/postgres.js';
import { useServer } from '../support/server.js';
import { IS_THOROUGH } from '../support/thorough.js';
import { SURFACES } from './surfaces.js';

function resourceOf(files: TextFile[], kind: string) {
  const all = files.flatMap(({ content }) =>
    parseAllDocuments(content).map((document) => document.toJS()),
  );
  const matches = all.filter((resource) => resource.kind === kind);
  expect(matches).toHaveLength(1);
  return matches[0];
}

function expectRebased(files: TextFile[]) {
  const { metadata, spec } = resourceOf(files, 'Deployment');
  const [web] = spec.template.spec.containers;
  expect(metadata).toMatchObject({ name: 'storefront', namespace: 'edge' });
  expect(spec.replicas).toBe(5);
  expect(web.resources.limits.memory).toBe('1Gi');
  expect(web.image).toBe('registry.example.com/storefront/web:1.5.0');
  expect(web.args).toContain('--drain-timeout=20s');
  expect(web.env).toContainEqual({ name: 'TRACE_SAMPLE_RATE', value: '0.05' });
  expect(resourceOf(files, 'PodDisruptionBudget').metadata.namespace).toBe('edge');
  const text = files.map(({ content }) => content).join('');
  expect(text).toContain('min_version = 1.3');
  expect(text).toContain('replicas: 5 # sized by each site');
}

describeOnBothDatabases('publish, clone, edit, rebase, approve', (kind) => {
  const server = useServer(kind);
  // The CLI's pass takes a process a step, and the tutorial's test makes the same one.
  const surfaces = Object.entries(SURFACES)
    .filter(([name]) => name !== 'cli' || IS_THOROUGH)
    .map(([name, create]) => ({ name, surface: create(server) }));
  const published = new Map<string, Revision>();

  it.each(surfaces)('passes through $name', async ({ name, surface }) => {
    const [blueprints, sites] = [`${name}-blueprints`, `${name}-sites`];
    const publish = async (draft: Revision) => surface.approve(await surface.propose(draft));
    await surface.createRepository(blueprints, false);
    await surface.createRepository(sites, true);
    const v1 = await publish(await surface.push(blueprints, 'webapp', exampleFolder('v1')));
    expect(v1).toMatchObject({ ref: `${blueprints}/webapp@v1`, lifecycle: 'Published' });

    const clone = await surface.clone(sites, 'edge', `${blueprints}/webapp`);
    const cloned = await surface.files(clone.ref);
    expect(resourceOf(cloned, 'Kptfile').upstreamLock.git).toEqual({
      repo: `https://stemma.example.com/git/${blueprints}.git`,
      directory: 'webapp',
      ref: 'webapp/v1',
      commit: v1.commit,
    });
    const content = cloned
      .find((file) => file.path === 'deployment.yaml')!
      .content.replace('replicas: 2', 'replicas: 5')
      .replace('memory: 512Mi', 'memory: 1Gi')
      .replace(/^ {2}name: web$/m, '  name: storefront');
    await publish(await surface.edit(clone, { path: 'deployment.yaml', content }));

    const v2 = await publish(await surface.push(blueprints, 'webapp', exampleFolder('v2')));
    const draft = await surface.rebase(sites, 'edge', v2.ref);
    expect(draft).toMatchObject({
      lifecycle: 'Draft',
      upstream: { ref: `${blueprints}/webapp@v2` },
      render: { status: 'Succeeded' },
      conflicts: [
        {
          file: 'deployment.yaml',
          path: expect.stringMatching(/limits\.memory$/),
          ...{ base: '512Mi', upstream: '768Mi', local: '1Gi' },
        },
      ],
    });
    expectRebased(await surface.files(draft.ref));

    await expect(surface.propose(draft)).rejects.toThrow(/conflict/i);
    const result = await publish(await surface.accept(draft));
    expect(result).toMatchObject({ ref: `${sites}/edge@v2`, lifecycle: 'Published' });
    published.set(name, result);
  });

  it.runIf(IS_THOROUGH || kind === 'embedded')('keeps everything over a restart', async () => {
    await server.restart();
    for (const { name, surface } of surfaces) {
      const latest = await surface.get(`${name}-sites/edge`);
      expect(latest).toEqual(published.get(name));
      expectRebased(await surface.files(latest.ref));
      expect(await surface.downstreams(`${name}-blueprints/webapp@v1`)).toMatchObject([
        { ref: `${name}-sites/edge@v1` },
      ]);
    }
  });
});
