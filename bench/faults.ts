/**
 * Breaks a working installation again and again, and then proves that nothing was lost.
 *
 *   npm run test:faults -- [--rounds 26] [--editors 6] [--seed 1] [--promote]
 */
import { parseArgs } from 'node:util';
import { FAULTS } from './faults/installation.js';
import { MOMENTS, runPromotionFaults, type Moment } from './faults/promotions.js';
import { runFaults } from './faults/run.js';
import { randomFrom } from './support/random.js';
import { report, timed } from './support/timing.js';

const LATEST_KILL_MS = 2000;

const { values } = parseArgs({
  options: {
    rounds: { type: 'string', default: '26' },
    editors: { type: 'string', default: '6' },
    seed: { type: 'string', default: '1' },
    promote: { type: 'boolean', default: false },
  },
});

async function breakEverything(): Promise<void> {
  const { result, seconds } = await timed(() =>
    runFaults({
      rounds: Number(values.rounds),
      editors: Number(values.editors),
      seed: Number(values.seed),
      onRound: (round, writes) => console.error(`round ${round}: ${writes} writes so far`),
    }),
  );
  const { ledger, statuses } = result;
  report('Faults', `${result.faults} in ${Math.round(seconds)} s, ${values.rounds} of each kind`);
  report('Kinds', Object.keys(FAULTS).join('; '));
  report('Acknowledged writes', `${ledger.writes}, all there`);
  report('Writes that failed', String(ledger.failedWrites));
  report('Bulk updates', String(ledger.bulkUpdates.length));
  report('Revisions', `${result.revisions}, ${result.published} of them published`);
  report('Events, each watched once', String(result.events));
  report('Answers by status (0: none)', JSON.stringify(Object.fromEntries(statuses)));
}

async function killPromotions(): Promise<void> {
  const { below } = randomFrom(Number(values.seed));
  const named = Object.keys(MOMENTS) as Moment[];
  const momentOf = (round: number): Moment => named[round] ?? below(LATEST_KILL_MS);
  const rounds = Array.from({ length: Number(values.rounds) }, (_, round) => {
    return { manual: momentOf(round), automatic: momentOf(round) };
  });
  await runPromotionFaults(rounds, (stage, moment) => {
    const when = typeof moment === 'number' ? `after ${moment} ms` : moment;
    console.log(`The ${stage} stage was killed ${when}, and came out right`);
  });
}

await (values.promote ? killPromotions() : breakEverything());
