import { describe, expect, it } from 'vitest';
import { verify } from '#infra/maintenance/maintenance.js';
import { packageAt, type Remotes } from './support.js';

/** Last, so that it also reads all that the other suites have left. */
export function verifySuite(remotes: Remotes): void {
  const { stemma } = remotes;

  describe('verify', () => {
    it('finds no fault in a deleted mirror, nor in a number that a tag took', async () => {
      const remote = await remotes.create();
      await remote.commit(packageAt('app', { a: 'one' }));
      await remote.git('tag', 'app/v1');
      await remote.commit(packageAt('app', { a: '[' }));
      await remote.git('tag', 'app/v2');
      await remote.push();
      await stemma.call('deleteRepository', { name: await remotes.tie(remote) });
      const name = await remotes.tie(remote);
      await stemma.call('untieRepository', { name });
      expect(await remotes.publish(name, 'app', { a: 'three' })).toMatchObject({ number: 3 });

      const { checks } = await verify(stemma.settings);
      expect(checks.flatMap(({ faults }) => faults)).toEqual([]);
    });
  });
}
