import { expect, it } from 'vitest';
import { checkNothingIsLost } from '../../bench/crowd/checker.js';
import { runPromotionFaults } from '../../bench/faults/promotions.js';
import { runFaults } from '../../bench/faults/run.js';
import { describeWith } from '../support/components.js';

describeWith(['postgres', 'git'], 'two API processes and two workers', () => {
  it('lose nothing through one fault of each kind', async () => {
    const outcome = await runFaults({ rounds: 1, editors: 3, seed: 1 }, async (evidence) => {
      const [id] = [...evidence.ledger.notes.keys()];
      evidence.ledger.notes.get(id).push('note-0');
      await expect(checkNothingIsLost(evidence)).rejects.toThrow('lost note-0');
    });
    expect(outcome.faults).toBe(8);
    expect(outcome.published).toBeGreaterThan(3);
    expect(outcome.statuses.get(0)).toBeGreaterThan(0);
    expect(outcome.statuses.has(500)).toBe(false);
  });

  it('finish a promotion once after kill -9, in a manual stage and an automatic one', () =>
    runPromotionFaults([
      {
        manual: 'between a publication and its receipt',
        automatic: 'with only some packages done',
      },
    ]));
});
