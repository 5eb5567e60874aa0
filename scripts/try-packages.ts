/**
 * Takes every package in a folder through its life on a scratch server, and says how far each got.
 * Usage: node dist/scripts/try-packages.js FOLDER [NAME...]
 */
import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import type { Client } from '#client/client.js';
import { ProblemError } from '#contract/errors.js';
import type { Revision } from '#contract/revisions.js';
import { describeFinding } from '#core/findings.js';
import { builtInFunctions } from '#core/functions/built-in.js';
import { KPTFILE, type FileTree } from '#core/package/files.js';
import { readPackage, writePackage } from '#core/package/package.js';
import { schemasOf } from '#core/package/schemas.js';
import { renderPackage } from '#core/pipeline/render.js';
import { readFolder } from '../apps/cli/folder.js';
import { encodeFiles, snapshotOf } from '../apps/cli/online/files.js';
import { StemmaServer } from '../bench/support/server.js';
import {
  annotated,
  differences,
  expectKept,
  expectNone,
  LOCAL_EDIT,
  Miss,
  UPSTREAM_CHANGE,
} from './trials.js';

const STAGES = ['stored', 'rendered twice', 'published', 'cloned', 'edited', 'rebased'] as const;
type Stage = (typeof STAGES)[number];

const [BLUEPRINTS, SITES, FRESH_SITES] = ['blueprints', 'sites', 'fresh-sites'];

function rendered(revision: Revision): Revision {
  const { status, results } = revision.render;
  if (status === 'Succeeded') return revision;
  const errors = results.filter(({ severity }) => severity === 'error').map(describeFinding);
  throw new Miss(`${revision.ref} doesn't render: ${errors.join('; ')}`);
}

/** The very bytes that came in, but for the files in which a function changed a resource. */
async function expectedFiles(original: FileTree): Promise<FileTree> {
  const pkg = readPackage(original);
  const outcome = await renderPackage(pkg, {
    functions: builtInFunctions,
    schemas: schemasOf([pkg]),
  });
  const changes = outcome.status === 'Failed' ? [] : outcome.steps.flatMap((step) => step.changes);
  const written = writePackage(outcome.package);
  const expected = new Map(original);
  for (const resource of changes.flatMap(({ before, after }) =>
    [before ?? [], after ?? []].flat(),
  )) {
    const file = written.get(resource.file);
    if (file) expected.set(resource.file, file);
    else expected.delete(resource.file);
  }
  return expected;
}

class Trial {
  constructor(
    private readonly client: Client,
    private readonly name: string,
  ) {}

  private async filesOf(revision: Revision): Promise<FileTree> {
    return (await snapshotOf(this.client, revision)).files;
  }

  private async write({ id, version }: Revision, files: FileTree): Promise<Revision> {
    return rendered(
      await this.client.call('replaceFiles', { id, version, files: encodeFiles(files) }),
    );
  }

  private async renderAgain(revision: Revision): Promise<Revision> {
    const first = await this.filesOf(rendered(revision));
    const again = await this.write(revision, first);
    expectNone(
      `a second render of ${again.ref} changes`,
      differences(first, await this.filesOf(again)),
    );
    return again;
  }

  private async publish({ id }: Revision): Promise<Revision> {
    await this.client.call('proposeRevision', { id });
    return this.client.call('approveRevision', { id });
  }

  private async draft(repository: string, source: object): Promise<Revision> {
    // Some pipelines splice a site's name between dashes, and never settle on one that has its own.
    const name = repository === BLUEPRINTS ? this.name : `${this.name}/site`;
    return this.client.call('createRevision', { repository, package: name, ...source });
  }

  async *run(original: FileTree): AsyncGenerator<Stage> {
    const stored = await this.draft(BLUEPRINTS, { files: encodeFiles(original) });
    const readBack = await this.filesOf(stored);
    expectNone('read back changed', differences(await expectedFiles(original), readBack));
    yield 'stored';
    await this.renderAgain(stored);
    yield 'rendered twice';
    const first = await this.publish(stored);
    yield 'published';
    const clone = await this.renderAgain(
      await this.draft(SITES, { clone: { upstream: first.id } }),
    );
    yield 'cloned';
    const site = await this.publish(
      await this.write(clone, annotated(await this.filesOf(clone), LOCAL_EDIT)),
    );
    yield 'edited';
    const files = encodeFiles(annotated(readBack, UPSTREAM_CHANGE));
    await this.rebase(site, await this.publish(rendered(await this.draft(BLUEPRINTS, { files }))));
    yield 'rebased';
  }

  /** A new clone shows where upstream's change belongs once the site's pipeline has run. */
  private async rebase(site: Revision, upstream: Revision): Promise<void> {
    const rebased = await this.renderAgain(
      await this.draft(SITES, { rebase: { to: upstream.id } }),
    );
    expectNone(
      'conflicts',
      rebased.conflicts.map(({ file, path, reason }) => `${file} ${path ?? ''} ${reason}`),
    );
    const fresh = await this.draft(FRESH_SITES, { clone: { upstream: upstream.id } });
    const result = await this.filesOf(rebased);
    expectKept(LOCAL_EDIT, await this.filesOf(site), result);
    expectKept(UPSTREAM_CHANGE, await this.filesOf(fresh), result);
    await this.publish(rebased);
  }
}

async function stagesPassed(client: Client, folder: string, name: string): Promise<Stage[]> {
  const passed: Stage[] = [];
  try {
    for await (const stage of new Trial(client, name).run(readFolder(path.join(folder, name))))
      passed.push(stage);
    console.log(`ok    ${name}`);
  } catch (error) {
    if (!(error instanceof Miss || error instanceof ProblemError)) throw error;
    console.log(`FAIL  ${name}: not ${STAGES[passed.length]}: ${error.message}`);
  }
  return passed;
}

async function tryPackages(folder: string, only: readonly string[]): Promise<boolean> {
  const found = readdirSync(folder).filter((name) => existsSync(path.join(folder, name, KPTFILE)));
  const names = only.length > 0 ? only : found;
  const server = new StemmaServer();
  const passed: Stage[] = [];
  try {
    await server.start();
    for (const name of [BLUEPRINTS, SITES, FRESH_SITES])
      await server.client.call('createRepository', { name, deployment: name !== BLUEPRINTS });
    for (const name of names) passed.push(...(await stagesPassed(server.client, folder, name)));
  } finally {
    await server.remove();
  }
  for (const stage of STAGES)
    console.log(`${stage}: ${passed.filter((each) => each === stage).length} of ${names.length}`);
  return names.length > 0 && passed.length === names.length * STAGES.length;
}

const [folder, ...only] = process.argv.slice(2);
if (folder === undefined) {
  console.error('Usage: node dist/scripts/try-packages.js FOLDER [NAME...]');
  process.exitCode = 2;
} else if (!(await tryPackages(folder, only))) process.exitCode = 1;
