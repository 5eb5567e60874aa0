import { expect, it } from 'vitest';
import { mixedSite, overlaid, seedOwnSites } from '../../support/own-sites.js';
import { IS_THOROUGH } from '../../support/thorough.js';
import { problem } from '../harness.js';
import { shown, type Fleet } from './support.js';

const SITES = IS_THOROUGH ? 100 : 8;

export function decisionSuite(fleet: Fleet): void {
  const { stemma } = fleet;

  async function rebased(sites) {
    const repository = await stemma.repository();
    await seedOwnSites((name, input) => stemma.call(name, input), repository, sites);
    const select = { upstream: `${repository}/shop` };
    return { repository, update: await fleet.run({ select, operation: { rebase: {} } }) };
  }

  it('has a group for each combination of conflicts, and settles each conflict in one step', async () => {
    // The last site has upstream's new limit already, so its change lacks that.
    const sites = Array.from({ length: SITES }, (_, site) => mixedSite(site));
    const { repository, update } = await rebased([...sites, { edits: [['128Mi', '256Mi']] }]);

    const { id, workspace } = update;
    const quarter = SITES / 4;
    const sizes = async () => (await fleet.groups(update)).map(({ size }) => size);
    expect(await sizes()).toEqual([quarter, quarter, quarter, quarter, 1]);
    const targets = await fleet.targets(update);
    expect(Object.values(targets['site-1']!.values)).toEqual([
      '11',
      'team-1=t1, tier=edge',
      'example.com/owner=owner-1',
      's1-',
      'example.com/shop=mirror-1.example.com/shop',
    ]);

    const { items, version } = await stemma.call('summarizeBulkUpdate', { id });
    const lineAt = (end: string) => items.filter(({ path }) => path?.endsWith(end));
    const [[replicas], [memory]] = [lineAt('replicas'), lineAt('memory')];
    expect([...new Set(items.map(({ topic }) => topic))].slice(0, 3)).toEqual([
      'conflict',
      'deletion',
      'image',
    ]);
    expect([replicas?.packages, memory?.packages]).toEqual([SITES / 2, SITES / 2]);
    expect(items.filter(({ before }) => before === 'example.com/shop:1.0')).toMatchObject([
      { after: 'example.com/shop:2.0', packages: SITES + 1 },
    ]);
    const first = await stemma.call('summarizeBulkUpdate', { id, limit: 3 });
    const rest = await stemma.call('summarizeBulkUpdate', { id, cursor: first.next! });
    expect([...first.items, ...rest.items]).toEqual(items);
    const { key, differences } = (await fleet.groups(update))[0]!;
    const page = await stemma.call('listBulkGroupDifferences', { id, key, limit: 2 });
    const next = await stemma.call('listBulkGroupDifferences', { id, key, cursor: page.next! });
    expect([...page.items, ...next.items]).toEqual(differences);
    expect((await stemma.call('summarizeBulkUpdate', { id, group: key })).items).toEqual([]);

    const settle = async (line, take, seen: number) => {
      const resolutions = [{ id: line.conflict.id, take }];
      const result = await stemma.call('resolveBulkConflicts', { id, version: seen, resolutions });
      await fleet.rested(update);
      return result.accepted;
    };
    expect(await settle(replicas, 'local', version)).toBe(SITES / 2);
    await expect(settle(replicas, 'local', version)).rejects.toMatchObject(
      problem('INVALID_RESOLUTION'),
    );
    const later = await stemma.call('summarizeBulkUpdate', { id });
    expect(await settle(memory, 'upstream', later.version)).toBe(SITES / 2);
    expect((await fleet.rested(update)).counts).toMatchObject({ changed: SITES + 1 });
    expect(await sizes()).toEqual([quarter, quarter, quarter, quarter, 1]);
    expect(await stemma.text(`${repository}/site-3@${workspace}`, 'web.yaml')).toMatch(
      /replicas: 13\n.*mirror-3.example.com\/shop:2.0.*s3-tuning.*memory: 256Mi/s,
    );

    const emptied = await stemma.call('summarizeBulkUpdate', { id, group: replicas!.groups[0] });
    expect(emptied).toMatchObject({ items: [], packages: 0 });
    const [, , , , odd] = await fleet.groups(update);
    expect(odd?.examples).toMatchObject([{ package: `${repository}/site-${SITES}` }]);
    const apart = await stemma.call('summarizeBulkUpdate', { id, group: odd!.key });
    expect(apart.items.some(({ lacking }) => lacking)).toBe(true);
    expect(apart.items.some(({ after }) => after === 'example.com/shop:2.0')).toBe(false);
    expect((await stemma.call('approveBulkGroup', shown(update, odd))).published).toBe(1);
  }, 600_000);

  it('keeps together the sites that have their own overlay and name suffixes', async () => {
    const odd = { ...overlaid(2), edits: [['128Mi', '256Mi']] };
    const { repository, update } = await rebased([overlaid(0), overlaid(1), odd]);
    const groups = await fleet.groups(update);
    expect(groups.map(({ size }) => size)).toEqual([2, 1]);
    expect(groups[0]!.examples[1]!.values).toMatchObject({
      namePrefix: 's1-',
      nameSuffix: '-z1, -r1',
      labels: 'team=t1',
      annotations: 'example.com/owner=owner-1',
      images: 'example.com/shop=mirror-1.example.com/shop',
    });
    expect(await stemma.text(`${repository}/site-1@${update.workspace}`, 'worker.yaml')).toMatch(
      /name: s1-worker-z1-r1\n.*name: s1-tuning-z1-r1\n/s,
    );
  });

  it('keeps together the sites whose functions put their own tags back', async () => {
    const pinned = [0, 1].map((site) => ({ image: `, newTag: pin-${site}`, edits: [] }));
    const { update } = await rebased([...pinned, { edits: [] }]);
    const [kept, moved] = await fleet.groups(update);
    expect([kept?.size, moved?.size]).toEqual([2, 1]);
    expect(kept?.findings).toMatchObject([{ message: expect.stringContaining('put ${kept.') }]);
    expect(Object.values(kept!.examples[1]!.values)).toContain('"mirror-1.example.com/shop:pin-1"');
  });
}
