import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { runCli } from '../../bench/support/processes.js';
import { blueprintFolder } from '../../bench/workload.js';
import { describeWith } from '../support/components.js';
import { textsIn } from '../support/packages.js';
import { scratchFolder } from '../support/scratch.js';

const [v1, v2] = [blueprintFolder('v1'), blueprintFolder('v2')];

function replaceIn(folder, file, from, to) {
  const text = readFileSync(path.join(folder, file), 'utf8');
  expect(text).toContain(from);
  writeFileSync(path.join(folder, file), text.replace(from, to));
}

function copyOfV1(...edits) {
  const folder = scratchFolder();
  cpSync(v1, folder, { recursive: true });
  for (const edit of edits) replaceIn(folder, ...edit);
  return folder;
}

describe('stemma merge', () => {
  const merge = (local, ...flags) =>
    runCli(['merge', '--base', v1, '--upstream', v2, '--local', local, ...flags]);
  const conflicting = () => copyOfV1(['deployment.yaml', '512Mi', '2Gi']);

  test('previews what it would take and what conflicts, and writes nothing', async () => {
    const local = conflicting();
    const before = textsIn(local);
    const { code, stdout } = await merge(local, '--dry-run');
    expect([code, textsIn(local)]).toEqual([0, before]);
    expect(stdout).toMatch(
      /limits\.memory[^]*base "512Mi", upstream "768Mi", local "2Gi"[^]*PodDisruptionBudget/,
    );
  });

  test('writes in place, or to --out', async () => {
    const [local, out] = [conflicting(), path.join(scratchFolder(), 'out')];
    expect((await merge(local, '--out', out)).code).toBe(0);
    expect(textsIn(local)['deployment.yaml']).toContain('web:1.4.2');
    expect((await merge(local)).code).toBe(0);
    expect(textsIn(local)).toEqual(textsIn(out));
    expect(textsIn(local)['deployment.yaml']).toMatch(/web:1\.5\.0[^]*memory: 2Gi/);
    expect(await merge(local, '--out', out)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('not empty'),
    });
  });

  test('writes nothing under --on-conflict fail, or when a side does not parse', async () => {
    const local = conflicting();
    const before = textsIn(local);
    const failed = await merge(local, '--on-conflict', 'fail', '-o', 'json');
    expect([failed.code, JSON.parse(failed.stdout).conflicts]).toMatchObject([
      1,
      [{ file: 'deployment.yaml', local: '2Gi' }],
    ]);
    expect(textsIn(local)).toEqual(before);

    replaceIn(local, 'rbac.yaml', '  name: web', '\tname: web');
    const broken = textsIn(local);
    expect(await merge(local)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('rbac.yaml:4: in local: a tab'),
    });
    expect(textsIn(local)).toEqual(broken);
  });
});

describe('stemma render', () => {
  test('traces what each step changed', async () => {
    const folder = copyOfV1(['package-context.yaml', 'name: example', 'name: shop']);
    const { code, stdout } = await runCli(['render', folder, '--trace']);
    expect([code, textsIn(folder)['config.yaml']]).toEqual([
      0,
      textsIn(v1)['config.yaml'].replace('example', 'shop'),
    ]);
    expect(stdout).toMatch(
      /mutator set-namespace\n[^]*metadata\.namespace: "example" -> "shop"[^]*mutator set-labels/,
    );
  });

  test.each([
    [
      'an edit of a hard field',
      ['config.yaml', 'namespace: example', 'namespace: mine'],
      ['--previous', v1],
      /config\.yaml:5: .*package-context\.yaml/,
    ],
    [
      'an edit of a locked field',
      ['deployment.yaml', 'runAsUser: 10001', 'runAsUser: 0'],
      ['--upstream', v1],
      /deployment\.yaml:23: .*Pods never run as root/,
    ],
    [
      'a misspelt field',
      ['deployment.yaml', 'replicas', 'replcas'],
      ['--validate'],
      /deployment\.yaml:9: .*did you mean "replicas"/,
    ],
  ])('refuses %s, and writes nothing', async (_, edit, flags, message) => {
    const folder = copyOfV1(edit, ['Kptfile', 'part-of: storefront', 'part-of: other']);
    const before = textsIn(folder);
    expect(await runCli(['render', folder, ...flags])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(message),
    });
    expect(textsIn(folder)).toEqual(before);
  });
});

describeWith(['kpt', 'git'], 'a package that kpt fetched', () => {
  test('merges with none of its resources doubled, after one is renamed', async () => {
    const root = scratchFolder();
    const run = (program, ...args) =>
      execFileSync(program, args, {
        cwd: root,
        env: { ...process.env, KPT_CACHE_DIR: path.join(root, 'cache') },
        stdio: 'pipe',
      });
    const git = (...args) =>
      run(
        'git',
        '-C',
        'upstream',
        '-c',
        'user.name=test',
        '-c',
        'user.email=test@example.com',
        ...args,
      );
    mkdirSync(path.join(root, 'upstream'));
    cpSync(v1, path.join(root, 'upstream/webapp'), { recursive: true });
    git('init', '--initial-branch=main');
    git('add', '--all');
    git('commit', '--message', 'Add the blueprint');
    run('kpt', 'pkg', 'get', `file://${root}/upstream.git/webapp@main`, 'site');
    const local = path.join(root, 'site');
    replaceIn(local, 'deployment.yaml', '  name: web\n', '  name: shop\n');

    const { code, stdout } = await runCli([
      'merge',
      '--base',
      v1,
      '--upstream',
      v2,
      '--local',
      local,
      '-o',
      'json',
    ]);
    expect([code, JSON.parse(stdout).conflicts]).toEqual([0, []]);
    const kinds = (folder) =>
      Object.values(textsIn(folder))
        .join('\n')
        .match(/^kind: .*/gm)
        .sort();
    expect(kinds(local)).toEqual(kinds(v2));
    expect(textsIn(local)['deployment.yaml']).toMatch(/ {2}name: shop\n[^]*web:1\.5\.0/);
  });
});
