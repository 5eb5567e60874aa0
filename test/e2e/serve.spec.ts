import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { Client } from '#client/client.js';
import { describeWith } from '../support/components.js';
import { KPTFILE } from '../support/examples.js';
import { createDatabase } from '../support/postgres.js';
import {
  runCli,
  SERVING,
  StemmaProcess,
  WORKING,
  type Environment,
} from '../../bench/support/processes.js';
import { scratchFolder } from '../support/scratch.js';
import { IS_THOROUGH } from '../support/thorough.js';

function start(args: string[], env: Environment) {
  const started = new StemmaProcess(args, { STEMMA_PORT: '0', STEMMA_THREADS: '1', ...env });
  onTestFinished(async () => void (await started.stop()));
  return started;
}

it('plays the demo, twice on one data folder, and shows the token once', async () => {
  const env = { STEMMA_DATA_DIR: scratchFolder() };
  const first = start(['serve', '--demo'], env);
  await first.printed(/Still serving/);
  expect(first.stdout).toMatch(
    /In conflict[^]*memory[^]*Kept[^]*"storefront"[^]*replicas: 2 -> 5[^]*Took from upstream[^]*PodDisruptionBudget/,
  );
  expect(first.stdout).not.toContain('policy.yaml');
  expect(first.stdout).toMatch(/\d resources\n +~ metadata\.namespace[^]*min_version = 1\.3/);
  expect(first.stdout).not.toContain('upstream-identifier');
  const [, token = ''] = await first.printed(/STEMMA_TOKEN=(\S+)/);
  expect(await first.stop('SIGINT')).toMatchObject({ code: 0 });

  const second = start(['serve', '--demo'], env);
  await second.printed(/published demo-sites\/edge-2@v2[^]*Still serving/);
  expect(second.stdout + second.stderr).not.toContain(token);
  const [, url = ''] = await second.printed(SERVING);
  const sites = await new Client({ url, token }).all('listPackages', { repository: 'demo-sites' });
  expect(sites.map(({ latest }) => latest?.ref)).toEqual([
    'demo-sites/edge@v2',
    'demo-sites/edge-2@v2',
  ]);
});

it.each([
  [['serve'], { STEMMA_PORT: 'http' }, /^error: STEMMA_PORT must be/],
  [['serve', '--no-worker'], {}, /^error: .* set DATABASE_URL/],
  [['worker'], {}, /^error: .* set DATABASE_URL/],
])('refuses to start %j with %j', async (args, env, message) => {
  expect(await runCli(args, env, scratchFolder())).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(message),
  });
});

describeWith('postgres', 'docker-compose.yml', () => {
  it.runIf(IS_THOROUGH)(
    'has commands that work together, all started at once on an empty database',
    async () => {
      const { api, worker } = parse(readFileSync('docker-compose.yml', 'utf8'), {
        merge: true,
      }).services;
      const given: Environment = {
        DATABASE_URL: await createDatabase(),
        STEMMA_PUBLIC_URL: 'https://stemma.example.com',
      };
      // Each process gets only the settings that its service declares.
      const run = ({ command, environment }: typeof api) =>
        start(
          command,
          Object.fromEntries(Object.keys(environment).map((name) => [name, given[name]])),
        );
      const server = run(api);
      const workers = Array.from({ length: worker.deploy.replicas }, () => run(worker));
      expect(await Promise.all(workers.map((each) => each.printed(WORKING)))).toHaveLength(2);
      const [[, url = ''], [, token]] = await Promise.all([
        server.printed(SERVING),
        server.printed(/STEMMA_TOKEN=(\S+)/),
      ]);

      const [, , ...healthcheck] = api.healthcheck.test;
      await promisify(execFile)(process.execPath, healthcheck, {
        env: { STEMMA_PORT: new URL(url).port },
      });
      const client = new Client({ url, token });
      await client.call('createRepository', { name: 'team' });
      for (const each of workers) {
        const draft = await client.call('createRevision', {
          repository: 'team',
          package: 'app',
          files: [KPTFILE],
        });
        expect(draft.render.status).toBe('Succeeded');
        expect(await each.stop()).toMatchObject({ code: 0 });
      }
      expect(await server.stop()).toMatchObject({ code: 0 });
    },
  );
});
