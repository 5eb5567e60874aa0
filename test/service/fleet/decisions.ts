import { expect, it } from 'vitest';
import { mixedSite, seedOwnSites } from '../../support/own-sites.js';
import { IS_THOROUGH } from '../../support/thorough.js';
import type { Fleet } from './support.js';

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
    const { update } = await rebased([...sites, { edits: [['128Mi', '256Mi']] }]);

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
  }, 600_000);

  it('keeps together the sites whose functions put their own tags back', async () => {
    const pinned = [0, 1].map((site) => ({ image: `, newTag: pin-${site}`, edits: [] }));
    const { update } = await rebased([...pinned, { edits: [] }]);
    const [kept, moved] = await fleet.groups(update);
    expect([kept?.size, moved?.size]).toEqual([2, 1]);
    expect(kept?.findings).toMatchObject([{ message: expect.stringContaining('put ${kept.') }]);
    expect(Object.values(kept!.examples[1]!.values)).toContain('"mirror-1.example.com/shop:pin-1"');
  });
}
