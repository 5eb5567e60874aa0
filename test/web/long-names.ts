import { expect, it } from 'vitest';
import { Client } from '#client/client.js';
import { packageFiles } from '../../bench/support/seed.js';
import { eventually } from '../support/receiver.js';
import { IS_THOROUGH } from '../support/thorough.js';
import { publisher, type Web } from './world.js';

/** The first text that sticks out of the window. Code and tabs may scroll, but a table must fit. */
const STICKING_OUT = `[...document.querySelectorAll('main *')]
  .filter((it) => !it.closest('pre, .tabs, .segments, .cm-editor, .truncate, .unseen'))
  .flatMap((it) => [...it.childNodes].filter((node) => node instanceof Text))
  .find((text) => {
    const range = new Range();
    range.selectNode(text);
    return range.getBoundingClientRect().right > document.documentElement.clientWidth;
  })?.parentElement.outerHTML`;

export function longNames({ server, visit }: Web): void {
  it('fits every screen on a phone, with names as long as they may be', async () => {
    const { client } = server;
    const publish = publisher(server);
    const name = 'w'.repeat(63);
    const [base, site] = [`${name}/${name}`, `${name}/${name.slice(1)}`];
    const labels = { [name]: name };
    await client.call('createUser', { name, description: name });
    await client.call('createGroup', { name });
    await client.call('addGroupMember', { name, user: name });
    await client.call('createRepository', { name, labels, description: name });
    await client.call('createGrant', { role: 'admin', group: name });
    await client.call('createGrant', { role: 'viewer', user: name, repository: name, path: name });
    const { secret } = await client.call('createToken', { name, user: name });
    const filter = { repository: name, package: name };
    await client.call('createWebhook', {
      name,
      url: `${server.url}/${name}`,
      filter,
      paused: true,
    });
    const { id: upstream } = await publish(base, { files: packageFiles('one'), labels });
    await publish(site, { clone: { upstream }, labels });
    await publish(base, { files: packageFiles(name) });
    const targets = [{ list: [{ repository: name, package: name.slice(2) }] }];
    await client.call('saveVariantSet', { repository: name, name, upstream: base, targets });
    const asLong = new Client({ url: server.url, token: secret! });
    const { id } = await asLong.call('startBulkUpdate', {
      select: { names: [site] },
      operation: { rebase: {} },
      until: 'Proposed',
      title: name,
      workspace: name,
      waves: [{ name, count: 1, gate: { checks: [name] } }],
    });
    const proposal = await eventually(() => client.call('getRevision', { id: `${site}@${name}` }));
    await client.call('updateRepository', {
      name,
      approval: { approvers: [name], requiredChecks: [name] },
    });

    const user = await visit({ viewport: { width: 390, height: 800 } });
    await user.signIn(secret!);
    const found: Record<string, string> = {};
    const usual = [
      'revisions',
      `revisions/${proposal.id}`,
      `updates/${id}`,
      'admin/audit',
      `admin/roles?user=${name}`,
    ];
    const others = [
      ...['', 'packages', 'updates', 'upstreams', 'variant-sets'],
      ...['', '?tab=lineage', '?tab=history'].map((tab) => `packages/${site}${tab}`),
      ...['/files', '/merge'].map((tab) => `revisions/${proposal.id}${tab}`),
      ...['/packages', '/request'].map((tab) => `updates/${id}${tab}`),
      `updates/new?name=${name}`,
      `search?repository=${name}&kind=ConfigMap`,
      `variant-sets/${name}/${name}`,
      ...['repositories', 'users', 'groups', 'webhooks'].map((it) => `admin/${it}`),
      ...[`repositories/${name}`, `webhooks/${name}`].map((it) => `admin/${it}`),
      'account/tokens',
    ];
    for (const address of IS_THOROUGH ? [...usual, ...others] : usual) {
      await user.open(`/${address}`);
      await user.page.locator('main h1').waitFor();
      await user.page.locator('[aria-busy=true]').first().waitFor({ state: 'detached' });
      const out = await user.page.evaluate<string | undefined>(STICKING_OUT);
      if (out) found[address] = out;
    }
    expect(found).toEqual({});
  });
}
