import { X509Certificate, createPrivateKey } from 'node:crypto';
import { compareSync } from 'bcryptjs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { renderChart } from '#platform/helm.js';
import { chartArchive, ChartHost, webChart } from '../../support/charts.js';
import type { Fleet } from '../fleet/support.js';
import { problem } from '../harness.js';
import { DEPLOYMENT, TestSource } from './support.js';

const secretChart = (port: number, more = '') => ({
  'templates/secret.yaml': `{{- $password := randAlphaNum 20 }}
{{- $ca := genCAWithKey "ca" 30 (genPrivateKey "ecdsa") }}
apiVersion: v1
kind: Secret
metadata:
  name: db
data:
  password: {{ $password | b64enc }}
  url: {{ printf "postgres://app:%s@db:${port}/app" $password | b64enc }}
  tls.crt: {{ $ca.Cert | b64enc }}
  tls.key: {{ $ca.Key | b64enc }}
${more}`,
  'templates/job.yaml': `apiVersion: v1
kind: ConfigMap
metadata:
  name: run-{{ randAlpha 8 | lower }}
data:
  version: {{ .Chart.Version }}
  unused: {{ if .Values.unused }}"no"{{ else }}"no"{{ end }}
`,
});

const signingChart = {
  'templates/secret.yaml': `{{- $ca := genCAWithKey "ca" 30 (genPrivateKey "ecdsa") }}
{{- $own := genSignedCertWithKey "web" nil (list .Values.host) 30 $ca (genPrivateKey "ecdsa") }}
apiVersion: v1
kind: Secret
metadata:
  name: tls
stringData:
  ca: {{ $ca.Cert | quote }}
  crt: {{ $own.Cert | quote }}
  key: {{ $own.Key | quote }}
  other: {{ (genCAWithKey (randAlpha 9) 30 (genPrivateKey "ecdsa")).Cert | quote }}
  sealing: {{ genPrivateKey "ecdsa" | quote }}
`,
};

const hashingChart = {
  'templates/secret.yaml': `{{- $password := randAlphaNum 20 }}
apiVersion: v1
kind: Secret
metadata:
  name: login
stringData:
  given: {{ htpasswd "robot" .Values.password | quote }}
  password: {{ $password | quote }}
  own: {{ htpasswd "admin" $password | quote }}
`,
};

export function chartSuite(fleet: Fleet, host: ChartHost): void {
  const { stemma } = fleet;
  const create = () => TestSource.create(fleet, host);

  it('keeps what a chart makes up, through a check, new values and an upgrade', async () => {
    const source = await create();
    const held = async () => {
      const all = await source.resources();
      const data = Object.entries<string>(all['secret_db.yaml'].data);
      const run = Object.values(all).find(({ kind }) => kind === 'ConfigMap');
      return {
        ...Object.fromEntries(data.map(([key, text]) => [key, atob(text)])),
        name: run.metadata.name,
      } as Record<string, string>;
    };
    await source.release('1.0.0', secretChart(5432));
    const { current } = await source.follow();
    expect(current!.madeUp.map(({ path }) => path)).toEqual(
      expect.arrayContaining(['data.password', 'data.url', 'metadata.name']),
    );
    const first = await held();
    await source.check();
    await source.follow({ values: { unused: true } });
    expect(await source.workspaces()).toEqual(['1.0.0']);

    await source.release('1.1.0', secretChart(6432, '  copy: {{ $password | b64enc }}'));
    await source.check();
    expect(await source.workspaces()).toEqual(['1.0.0', '1.1.0']);
    const url = `postgres://app:${first.password}@db:6432/app`;
    expect(await held()).toEqual({ ...first, url, copy: first.password });

    await source.check(true);
    const renewed = await held();
    expect(renewed.password).not.toBe(first.password);
    expect(renewed['tls.crt']).not.toBe(first['tls.crt']);
    const certificate = new X509Certificate(renewed['tls.crt']!);
    expect(certificate.checkPrivateKey(createPrivateKey(renewed['tls.key']!))).toBe(true);
  });

  it('makes a certificate anew for another host, with its authority and no other key', async () => {
    const source = await create();
    await source.release('1.0.0', signingChart);
    const heldFor = async (values: object) => {
      await source.follow({ values });
      return (await source.resources())['secret_tls.yaml'].stringData;
    };
    const before = await heldFor({ host: 'old.example' });
    const after = await heldFor({ host: 'new.example' });
    const certificate = new X509Certificate(after.crt);
    expect(certificate.subjectAltName).toBe('DNS:new.example');
    expect(certificate.checkPrivateKey(createPrivateKey(after.key))).toBe(true);
    expect(certificate.verify(new X509Certificate(after.ca).publicKey)).toBe(true);
    expect(after).toMatchObject({ other: before.other, sealing: before.sealing });
  });

  it('keeps a salted hash until its given password changes', async () => {
    const source = await create();
    await source.release('1.0.0', hashingChart);
    const heldFor = async (values: object) => {
      await source.follow({ values });
      return (await source.resources())['secret_login.yaml'].stringData;
    };
    const before = await heldFor({ password: 'old' });
    expect(await heldFor({ password: 'old', unused: 1 })).toEqual(before);
    const after = await heldFor({ password: 'new' });
    expect(compareSync('new', after.given.replace('robot:', ''))).toBe(true);
    expect(after).toEqual({ ...before, given: after.given });
  });

  it('renders with CRDs, hooks and namespaces, again for new values, and for nobody else', async () => {
    const source = await create();
    await source.release('1.0.0', webChart());
    await source.release('2.0.0', webChart());
    await source.release('1.1.0-rc.1', webChart());
    const values = { replicas: 3, token: 'a-secret-value' };
    expect(await source.follow({ version: '^1', namespace: 'edge' })).toMatchObject({
      state: 'Behind',
      newest: '2.0.0',
      current: { version: '1.0.0', madeUp: [], notes: [expect.stringMatching(/probe.*left out/)] },
    });
    await source.follow({ version: '^1', namespace: 'edge', values });
    expect(await source.workspaces()).toEqual(['1.0.0', '1.0.0~2']);
    const held = await source.resources(`${source.ref}@1.0.0~2`);
    expect(Object.values(held).map(({ kind, metadata }) => [kind, metadata.namespace])).toEqual([
      ['CustomResourceDefinition', undefined],
      ['Deployment', 'edge'],
      ['Widget', undefined],
    ]);
    expect(held[DEPLOYMENT].spec.replicas).toBe(3);

    const { repository, name } = source.key;
    const refused = problem('READ_ONLY', /only its source/);
    await expect(stemma.draft(repository, name)).rejects.toMatchObject(refused);
    await expect(stemma.call('proposeDeletion', { id: source.ref })).rejects.toMatchObject(refused);
    const move = stemma.call('movePackage', { ref: source.ref, to: `${repository}/other` });
    await expect(move).rejects.toMatchObject(problem('NOT_MOVABLE', /A source writes/));
    const { obstacles } = await stemma.call('previewRetirement', { ref: source.ref });
    expect(obstacles).toEqual([expect.stringMatching(/Delete that source first/)]);

    const viewer = await stemma.user('reader', [{ role: 'viewer' }]);
    const approver = await stemma.user('owner', [{ role: 'approver', repository }]);
    const seen = [
      await stemma.call('getSource', source.key, viewer),
      await stemma.call('listAuditRecords', {}),
    ];
    expect(JSON.stringify(seen)).not.toContain(values.token);
    const reveal = { ...source.key, reveal: true };
    await expect(stemma.call('getSource', reveal, viewer)).rejects.toMatchObject(
      problem('FORBIDDEN'),
    );
    await expect(source.follow({ chart: 'other' }, {}, approver)).rejects.toMatchObject(
      problem('FORBIDDEN'),
    );
    expect(await source.follow({ namespace: 'edge' }, {}, approver)).toMatchObject({
      state: 'Current',
    });
    expect(await stemma.call('getSource', reveal, approver)).toMatchObject({
      spec: { helm: { values } },
    });

    await stemma.call('deleteSource', source.key);
    await fleet.edit(source.ref, 'plain', 'mine', DEPLOYMENT);
    await expect(source.follow()).rejects.toMatchObject(problem('ALREADY_EXISTS'));
  });

  it('gives its package no cluster, and waits for a freeze', async () => {
    const source = await create();
    const { repository } = source.key;
    await source.release('1.0.0', webChart());
    await stemma.call('freezeRepository', { name: repository, reason: 'Incident' });
    expect(await source.follow()).toMatchObject({ current: null, error: { code: 'FROZEN' } });
    expect(source.downloads).toBe(0);
    await stemma.call('liftFreeze', { name: repository });
    await source.when(({ state }) => state === 'Current');

    const kubeconfig = JSON.stringify({
      clusters: [{ name: 'own', cluster: { server: host.url } }],
      users: [{ name: 'own', user: { token: 'none' } }],
      contexts: [{ name: 'own', context: { cluster: 'own', user: 'own' } }],
      'current-context': 'own',
    });
    await stemma.call('createCluster', {
      name: repository,
      kubeconfig,
      repositories: [repository],
    });
    await stemma.call('updateRepository', { name: repository, cluster: repository });
    await source.release('1.1.0', webChart());
    await source.check();
    await expect(stemma.call('startRollout', { ref: source.ref })).rejects.toMatchObject({
      message: expect.stringMatching(/cluster/),
    });
    expect((await stemma.call('listRollouts', { repository })).items).toEqual([]);
    await stemma.call('deleteSource', source.key);
  });

  it('says why a release failed, fetches it only once, and holds up no other source', async () => {
    const [source, stuck] = [await create(), await create()];
    const silent = new ChartHost();
    await silent.start();
    onTestFinished(() => silent.stop());
    silent.intercept = () => true;
    await stemma.call('saveSource', {
      ...stuck.key,
      helm: { repository: silent.url, chart: 'any' },
    });

    expect((await source.follow()).error).toMatchObject({ code: 'NOT_FOUND' });
    await source.release('1.0.0', webChart(), { digest: 'a'.repeat(64) });
    expect((await source.check()).error).toMatchObject({ code: 'DIGEST_MISMATCH' });
    vi.stubEnv('PATH', stemma.settings.dataDir);
    const unequipped = await source.check().finally(() => vi.unstubAllEnvs());
    expect(unequipped.error).toEqual(problem('NOT_CONFIGURED', /helm is not on the PATH/));
    await source.release('1.1.0', {
      'templates/a.yaml': '{{ fail (print "bad " .Values.token) }}',
    });
    const { error } = await source.follow({ values: { token: 'a-secret-value' } });
    expect(error).toEqual(problem('RENDER_FAILED', /^1\.1\.0 .*a\.yaml.*bad \*\*\*$/));
    const { downloads } = source;
    expect((await source.polled()).error).toEqual(error);
    expect(source.downloads).toBe(downloads);
    const young = await source.follow({}, { minimumAge: '1h' });
    expect(young.error).toEqual(problem('NO_MATCHING_VERSION', /1h old/));

    expect((await stuck.when(() => true)).state).toBe('Checking');
    for (const { key } of [source, stuck]) await stemma.call('deleteSource', key);
  });

  it('sends the credential to its own host only', async () => {
    const [source, locked] = [await create(), new ChartHost()];
    await locked.start();
    onTestFinished(() => locked.stop());
    const credential = { username: 'robot', password: 'a-password' };
    const { name } = source.key;
    await source.release('1.0.0', webChart());
    await locked.release(name, '1.0.0', webChart());
    locked.intercept = ({ url, headers }, response) => {
      if (headers.authorization !== `Basic ${btoa('robot:a-password')}`)
        return response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
      return url !== '/index.yaml' && response.writeHead(302, { location: host.url + url }).end();
    };
    const refused = await source.follow({ repository: locked.url });
    expect(refused.error).toMatchObject({ code: 'CREDENTIAL_REFUSED' });
    const saved = await source.follow({ repository: locked.url }, { credential });
    expect(saved).toMatchObject({ state: 'Current', hasCredential: true });
    expect(await source.follow()).toMatchObject({ state: 'Current', hasCredential: false });
    expect(host.requests.filter(({ authorization }) => authorization?.startsWith('Basic'))).toEqual(
      [],
    );
    await stemma.call('deleteSource', source.key);
  });

  it('gives helm nothing to reach, and stops it at its limits', async () => {
    const limits = { seconds: 20, outputMebibytes: 1, memoryMebibytes: 400 };
    const render = async (template: string, more = {}, own = {}) => {
      const chart = await chartArchive('a', '1.0.0', { 'templates/a.yaml': template, ...more });
      return renderChart(
        { chart, releaseName: 'a', namespace: 'a', values: [] },
        { ...limits, ...own },
      );
    };
    const schema = { 'values.schema.json': JSON.stringify({ $ref: `${host.url}/schema.json` }) };
    const probe =
      'found: [{{ getHostByName "localhost" | quote }}, {{ lookup "v1" "Secret" "" "" | len }}]';
    expect(await render(probe, schema)).toEqual({
      output: expect.stringContaining('found: ["", 0]'),
    });
    expect(host.requests.map(({ path }) => path)).not.toContain('/schema.json');
    expect(await render('a: {{ repeat 2000000 "a" }}')).toEqual({
      failure: 'helm was stopped after 1 MiB of output',
    });
    const endless = '{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}';
    expect(await render(`{{ $a := repeat 600000000 "a" }}${endless}{{ len $a }}`)).toEqual({
      failure: 'helm was stopped after 400 MiB of memory',
    });
    expect(await render(endless, {}, { seconds: 0.2 })).toEqual({
      failure: 'helm was stopped after 0.2 s',
    });
  });
}
