import { expect, it, onTestFinished } from 'vitest';
import { ChartHost } from '../support/charts.js';
import { retype, submit, type Web } from './world.js';

const TEMPLATE = `apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  greeting: {{ .Values.greeting }}
  release: v{{ .Chart.Version }}
  owner: nobody
  colour: grey
---
apiVersion: v1
kind: Secret
metadata:
  name: login
stringData:
  password: {{ randAlphaNum 16 | quote }}
`;

export function sources({ server, visit }: Web): void {
  it('goes from a chart to an edited, published site, and follows the vendor', async () => {
    const vendor = new ChartHost();
    await vendor.start();
    onTestFinished(() => vendor.stop());
    const release = (version: string) =>
      vendor.release('shop', version, { 'templates/all.yaml': TEMPLATE });
    await release('1.0.0');
    const user = await visit();
    const siteText = async (version: string) =>
      (await server.client.call('getFiles', { id: `sites/oslo@${version}` })).files
        .map(({ content }) => content)
        .join('');
    await user.signIn(server.token);
    await user.follow('Create a repository');
    for (const name of ['vendor', 'sites']) {
      await user.press('New repository');
      await user.fill('Name', name);
      await user.page.getByLabel('Its packages go to clusters').setChecked(name === 'sites');
      await submit(user, 'Create');
      await user.page.getByRole('heading', { name, exact: true }).waitFor();
      await user.follow('Repositories');
    }

    await user.follow('Sources');
    await user.follow('New source');
    await user.fill('Repository', 'vendor');
    await user.fill('Name', 'shop');
    await user.fill('Chart repository', vendor.url);
    await user.fill('Chart', 'shop');
    await user.fill('Values', 'greeting: hello');
    await user.fill('Range', 'newest');
    user.expectRefusal(400);
    await user.press('Save');
    await user.sees(/^Must be a semver range/);
    await user.checkAccessibility();
    await user.fill('Range', '^1');
    await user.press('Save');
    await user.sees('stringData.password');

    await user.press('Clone');
    await user.fill('Repository', 'sites');
    await user.fill('Name', 'oslo');
    await submit(user, 'Clone');
    await user.follow('configmap_settings.yaml');
    await retype(user, 'colour: grey', 'grey', 'green');
    await user.press('Save');
    await user.sees(/^Saved$/);
    await user.press('Propose');
    await submit(user, 'Propose');
    await user.press('Approve');
    await submit(user, 'Approve');
    await user.sees('Published by admin');
    expect(await siteText('v1')).toMatch(/greeting: hello\s+release: v1.0.0.*colour: green/s);

    for (const version of ['1.1.0', '2.0.0']) await release(version);
    await user.open('/sources/vendor/shop');
    await user.press('Check now');
    await user.sees('2.0.0 is outside the range ^1.');
    await user.checkAccessibility();
    await user.follow('Review the update');
    await user.sees('v1.1.0');
    for (const screen of ['Upstreams', 'Home']) {
      await user.follow(screen);
      await user.page.getByRole('heading', { name: screen, exact: true }).waitFor();
      await user.sees('1.1.0 → 2.0.0');
    }

    // An edit that leaves the values unseen keeps them.
    vendor.intercept = (_, response) => response.writeHead(502).end();
    await user.open('/sources/vendor/shop/edit');
    await user.fill('Range', '*');
    await user.press('Save');
    await user.sees('HTTP 502');
    await user.follow('Edit');
    await user.press('Show the values');
    expect(await user.page.getByLabel('Values').inputValue()).toBe('greeting: hello');
  });
}
