import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import type { Revision } from '#contract/revisions.js';
import { binding, portSpec } from '../../support/bindings.js';
import { Consumer } from '../bindings/support.js';
import { Fleet } from '../fleet/support.js';
import { problem } from '../harness.js';
import { useProduct } from '../product.js';
import { packageAt, PATIENTLY, Remotes } from './support.js';

function essentials(revision: Revision) {
  const { number, workspace, digest, publishedBy, publishedAt, upstream, parent } = revision;
  const local = (link: { ref: string } | null) => link?.ref.replace(/^[^/]+/, '');
  return [
    local(revision),
    number,
    workspace,
    digest,
    publishedBy,
    publishedAt?.slice(0, 19),
    local(upstream),
    local(parent),
  ];
}

export function pushSuite(remotes: Remotes): void {
  const { stemma, host } = remotes;

  /** A remote that Stemma has pushed app/v1 to, and someone's copy of it. */
  async function pushed(trustReview = false) {
    const remote = await remotes.create();
    await remote.commit({ 'README.md': 'Ours' });
    await remote.push();
    const name = await remotes.tie(remote, { mode: 'push', trustReview });
    await remotes.publish(name, 'app', { a: 'one', b: 'one' });
    await remotes.sync(name);
    await remote.pull();
    const shown = (ref: string) => remote.inspect('show', `${ref}:app/settings.yaml`);
    return { remote, name, shown };
  }

  /** Does both, so that neither side knows of the other. */
  async function meanwhile(theirs: () => Promise<void>, ours: () => Promise<unknown>) {
    await host.stop();
    await theirs();
    await ours();
    await host.start();
  }

  describe('push', () => {
    const empty = new Remotes(useProduct(), host);

    it('imports a package without its links, names them, and leaves them on the remote', async () => {
      const remote = await remotes.create();
      await remote.commit({ ...packageAt('app', { a: 'one' }), 'app/docs/é.md': 'Ours' });
      const links = ['docs/link', 'link.yaml', 'only/é'];
      mkdirSync(path.join(remote.work, 'app/only'));
      for (const link of links) symlinkSync('../../nowhere', path.join(remote.work, 'app', link));
      await remote.commit({ 'README.md': 'Ours' });
      await remote.push();
      const name = await remotes.tie(remote, { mode: 'push' });
      const { files } = await stemma.call('getFiles', { id: `${name}/app` });
      expect(files.map((each) => each.path)).toEqual(['Kptfile', 'docs/é.md', 'settings.yaml']);
      const { render } = await remotes.get(`${name}/app`);
      expect(render.results.map(({ code, file }) => [code, file]).sort()).toEqual(
        links.map((link) => ['LINK_SKIPPED', link]),
      );
      expect(await remotes.problems(name)).toEqual([
        expect.stringMatching(/^app LINK_SKIPPED: .*link\.yaml/),
      ]);

      await remotes.publish(name, 'app', { a: 'two' });
      expect(await remotes.sync(name)).toMatchObject({ state: 'Synced' });
      expect(await remote.inspect('show', 'main:app/settings.yaml')).toContain('a: two');
      for (const link of links)
        expect(await remote.inspect('ls-tree', 'main', `app/${link}`)).toMatch(/^120000/);
      await remote.inspect('fsck', '--strict');
      await remotes.sync(name, true);
      expect(await remotes.refs(name)).toEqual(['app@v1', 'app@v2']);
    });

    it("gets every revision there once, past an outage and others' pushes, and an empty Stemma reads it back", async () => {
      const [first, second] = [await remotes.create(), await remotes.create()];
      const blueprints = await remotes.tie(first, { mode: 'push' });
      const sites = await remotes.tie(second, { mode: 'push', directory: 'clusters' });
      await host.stop();
      await remotes.publish(blueprints, 'app', { a: 'one' });
      const clone = { upstream: `${blueprints}/app` };
      const names = Array.from({ length: 17 }, (_, index) => `eu/site-${index}`);
      await Promise.all(
        names.map((name) =>
          stemma.publish(
            stemma.call('createRevision', { repository: sites, package: name, clone }),
          ),
        ),
      );
      await remotes.publish(blueprints, 'app', { a: 'two' });
      await remotes.bulk({ select: clone, operation: { rebase: {} }, until: 'Published' });
      expect(await remotes.sync(sites)).toMatchObject({
        state: 'Failed',
        error: { code: 'UNREACHABLE' },
      });
      await stemma.call('updateRepository', { name: blueprints, git: { mode: 'mirror' } });

      // A name that is not UTF-8 must come through the new root tree as it is.
      writeFileSync(Buffer.concat([Buffer.from(`${second.work}/caf`), Buffer.of(0xe9)]), 'Latin');
      await second.commit({ 'clusters/README.md': 'Theirs' });
      await second.push();
      await second.commit({ 'clusters/eu.txt': 'Pushed in a race' });
      host.beforePush = () => second.push();
      host.pushes = 0;
      await host.start();
      expect(await remotes.sync(sites)).toMatchObject({
        state: 'Synced',
        error: null,
        problems: 0,
      });
      expect(host.pushes).toBe(2);
      expect((await second.inspect('tag')).split('\n')).toEqual(
        names.flatMap((name) => [1, 2].map((n) => `clusters/${name}/v${n}`)).sort(),
      );
      const theirs = await second.git('rev-parse', 'HEAD');
      await second.inspect('merge-base', '--is-ancestor', theirs, 'main');
      expect(await second.inspect('diff', '--name-only', '--diff-filter=a', theirs, 'main')).toBe(
        '',
      );
      expect(await second.inspect('tag', '--no-merged', 'main')).toBe('');
      await second.inspect('fsck', '--strict');
      const tag = 'clusters/eu/site-3/v2';
      expect(await second.inspect('log', '-1', '--format=%B', tag)).toMatch(
        /^Approving package revision clusters\/eu\/site-3\/2\n\nkpt:\{"package":"clusters\/eu\/site-3","workspaceName":"bulk-\w+","revision":"2"\}\n/,
      );
      expect(await second.inspect('log', '-1', '--format=%B', `${tag}^2`)).toContain(
        `"type":"upgrade","upgrade":{"oldUpstreamRef":{"name":"${blueprints}.app.draft-`,
      );

      await stemma.call('updateRepository', { name: blueprints, git: { mode: 'push' } });
      await remotes.sync(blueprints);
      await remotes.sync(sites);
      expect(await remotes.refs(sites)).toHaveLength(34);
      const copies = [await empty.tie(second, { directory: 'clusters' }), await empty.tie(first)];
      for (const [index, name] of [sites, blueprints].entries()) {
        expect((await empty.revisions(copies[index]!)).map(essentials)).toEqual(
          (await remotes.revisions(name)).map(essentials),
        );
      }
    });

    it('pushes with no one asking, and takes a trusted commit as the next revision', async () => {
      const { remote, name, shown } = await pushed(true);
      await remote.commit(packageAt('app', { a: 'theirs' }));
      await remote.push();
      await remotes.sync(name);
      expect(await remotes.get(`${name}/app`)).toMatchObject({ number: 2, external: true });
      await remotes.publish(name, 'app', { a: 'three' });
      await expect
        .poll(() => remote.inspect('tag'), { ...PATIENTLY, interval: 200 })
        .toBe('app/v1\napp/v2\napp/v3');
      expect([await shown('app/v2'), await shown('main')]).toEqual([
        expect.stringContaining('theirs'),
        expect.stringContaining('three'),
      ]);
    });

    it('goes on following a binding past an outside commit, but not one that a commit changes', async () => {
      const { remote, name } = await pushed(true);
      const fleet = new Fleet(stemma);
      const sources = await fleet.of({ db: { port: '"5432"' }, hidden: { port: '"9999"' } });
      const site = await new Consumer(fleet, name, 'site').publish({ package: `${sources}/db` });
      const commit = async (files: Record<string, string>) => {
        await remotes.sync(name);
        await remote.pull();
        await remote.commit(files);
        await remote.push();
        await remotes.sync(name);
      };
      await commit({ 'site/README.md': 'Theirs' });
      await fleet.put(`${sources}/db`, { port: '"6000"' });
      await site.comesTo('Published 5432', 'Published 5432', 'Proposed 6000');

      await commit({
        'site/binding.yaml': binding(portSpec({ package: `${sources}/hidden` })).content,
      });
      const editor = await stemma.user('site-editor', [{ role: 'editor', repository: name }]);
      const id = `${site.ref}@remote-${(await remote.git('rev-parse', 'HEAD')).slice(0, 8)}`;
      expect((await remotes.get(id)).lifecycle).toBe('Draft');
      await expect(stemma.call('renderRevision', { id }, editor)).rejects.toMatchObject(
        problem('FORBIDDEN'),
      );

      const imported = new Consumer(fleet, await remotes.tie(remote, { mode: 'branch' }), 'site');
      await imported.reports('Imported');
      const { repository, ref } = imported;
      const stranger = await stemma.user('copy-editor', [{ role: 'editor', repository }]);
      const copy = { repository, package: 'site', copy: { revision: ref } };
      await expect(stemma.call('createRevision', copy, stranger)).rejects.toMatchObject(
        problem('FORBIDDEN'),
      );
      await stemma.publish(stemma.call('createRevision', copy));
      await imported.reports('Current');
      expect((await imported.history()).at(-1)).toBe('Published 9999');
    });

    it("discards a binding's proposal that was overtaken while its repository was a mirror", async () => {
      const { name } = await pushed();
      const fleet = new Fleet(stemma);
      const db = `${await fleet.of({ db: { port: '"5432"' } })}/db`;
      const site = await new Consumer(fleet, name, 'site').publish({ package: db });
      await fleet.put(db, { port: '"6000"' });
      await site.reports('Proposed');
      await remotes.sync(name);

      await stemma.call('updateRepository', { name, git: { mode: 'mirror' } });
      await fleet.put(db, { port: '"5432"' });
      await site.reports('Current');
      expect(await site.history()).toEqual(['Published 5432', 'Proposed 6000']);
      await stemma.call('updateRepository', { name, git: { mode: 'push' } });
      await stemma.service.jobs.tidyUp();
      await site.comesTo('Published 5432');
    });

    it('overwrites nothing when both sides change a package, and keeps both once they are merged', async () => {
      const { remote, name, shown } = await pushed();
      await remote.commit(packageAt('app', { a: 'theirs', b: 'one' }));
      await remote.git('tag', 'app/v2');
      const theirs = await remote.git('rev-parse', 'HEAD');
      await meanwhile(
        () => remote.push(),
        () => remotes.publish(name, 'app', { a: 'one', b: 'ours' }),
      );
      expect((await remotes.sync(name)).state).toBe('Conflicted');
      expect(await remote.inspect('rev-parse', 'main', 'app/v2')).toBe(`${theirs}\n${theirs}`);
      const id = `${name}/app@remote-${theirs.slice(0, 8)}`;
      expect(await remotes.problems(name)).toEqual([
        expect.stringContaining(id),
        expect.stringMatching(/TAG_TAKEN.*@tag-v2/),
      ]);
      expect(await stemma.text(`${name}/app`)).toContain('b: ours');

      await stemma.publish(stemma.call('refreshRevision', { id }));
      expect((await remotes.sync(name)).state).toBe('Synced');
      expect(await shown('main')).toContain('a: theirs\n  b: ours');
      expect(await shown('app/v3')).toBe(await shown('main'));
      expect(await remote.inspect('rev-parse', 'app/v2')).toBe(theirs);
    });

    it('refuses a move, and follows a retirement', async () => {
      const { remote, name } = await pushed();
      const ref = `${name}/app`;
      await remotes.publish(name, 'app', { a: 'two' });
      await expect(stemma.call('movePackage', { ref, to: `${name}/web` })).rejects.toMatchObject(
        problem('NOT_MOVABLE', /git remote/),
      );
      const { id, reviewDigest: digest } = await stemma.call('retirePackage', { ref });
      await remotes.sync(name);
      await stemma.call('approveDeletion', { id, digest });
      expect(await remotes.sync(name)).toMatchObject({ state: 'Synced', problems: 0 });
      expect([await remote.inspect('tag'), await remotes.refs(name)]).toEqual(['', []]);
      expect(await remote.inspect('ls-tree', '-r', '--name-only', 'main')).toBe('README.md');
    });

    it('leaves files that are no package alone, and follows deletions', async () => {
      const { remote, name, shown } = await pushed();
      await remote.commit({ 'docs/guide.md': 'Theirs' });
      await remote.push();
      await remotes.publish(name, 'docs', {});
      await remotes.publish(name, 'app', { a: 'two' });
      expect((await remotes.sync(name)).state).toBe('Conflicted');
      expect(await remote.inspect('ls-tree', '-r', '--name-only', 'main', 'docs')).toBe(
        'docs/guide.md',
      );

      async function remove(id: string) {
        await stemma.call('proposeDeletion', { id });
        await stemma.call('approveDeletion', { id });
      }
      await remove(`${name}/app@v2`);
      await remove(`${name}/docs@v1`);
      expect(await remotes.sync(name)).toMatchObject({ state: 'Synced', problems: 0 });
      expect([await remote.inspect('tag'), await shown('main')]).toEqual([
        'app/v1',
        await shown('app/v1'),
      ]);
      await remove(`${name}/app@v1`);
      await remotes.sync(name);
      expect(await remote.inspect('ls-tree', '-r', '--name-only', 'main')).toBe(
        'README.md\ndocs/guide.md',
      );
      expect(await remotes.refs(name)).toEqual([]);
    });

    it("renders a remote's proposal before it is published here, and then drops its branch", async () => {
      const { remote, name } = await pushed();
      await remote.commit(packageAt('app', { a: 'proposed' }));
      await remote.push('HEAD:refs/heads/proposed/app/next');
      await remotes.sync(name);
      const id = `${name}/app@next`;
      await expect(stemma.call('approveRevision', { id })).rejects.toMatchObject(
        problem('STALE_RENDER', /imported/),
      );
      await stemma.publish(stemma.call('renderRevision', { id }));
      await remotes.sync(name);
      expect(await remote.inspect('branch', '--format=%(refname:short)')).toBe('main');
      await remote.inspect(
        'merge-base',
        '--is-ancestor',
        await remote.git('rev-parse', 'HEAD'),
        'app/v2',
      );
      expect(await remotes.refs(name)).toEqual(['app@v1', 'app@v2']);
    });

    it('names a protected branch, and then goes by a side branch', async () => {
      const { remote, name, shown } = await pushed();
      mkdirSync(path.join(remote.bare, 'hooks'));
      const hook =
        '#!/bin/sh\n[ "$1" != refs/heads/main ] || { echo "main is protected"; exit 1; }\n';
      writeFileSync(path.join(remote.bare, 'hooks/update'), hook, { mode: 0o755 });
      await remotes.publish(name, 'app', { a: 'two' });
      expect((await remotes.sync(name)).error).toMatchObject(
        problem('PUSH_REJECTED', /main is protected/),
      );
      expect(await remote.inspect('tag')).toBe('app/v1');

      await stemma.call('updateRepository', { name, git: { mode: 'branch' } });
      expect(await remotes.sync(name)).toMatchObject({
        state: 'Synced',
        pushBranch: 'stemma/main',
      });
      expect([await shown('main'), await shown('stemma/main')]).toEqual([
        await shown('app/v1'),
        await shown('app/v2'),
      ]);
      await remote.git('pull', remote.bare, 'stemma/main');
      await remote.commit({ 'README.md': 'Merged' });
      await remote.inspect('fetch', remote.work, 'main:main');
      await remotes.publish(name, 'app', { a: 'three' });
      expect(await remotes.sync(name)).toMatchObject({ state: 'Synced', problems: 0 });
      expect(await remote.inspect('diff', '--name-only', 'main', 'stemma/main')).toBe(
        'app/settings.yaml',
      );
      expect(await remotes.refs(name)).toEqual(['app@v1', 'app@v2', 'app@v3']);
    });
  });
}
