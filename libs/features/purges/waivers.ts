/** A waiver quotes a locked value and its replacement, so a purge goes through it too. */
import type { PackageKey } from '#core/lifecycle/refs.js';
import { printJson } from '#json/numbers.js';
import type { Transaction } from '#kernel/transaction.js';
import { endWaiver } from '../waivers/steps.js';
import { waiverStore } from '../waivers/store.js';
import type { Rewrite } from './scrubbing.js';

/** `leaked` takes out the values that were looked for, and `scrub` what a finding says of the files. */
export async function purgeWaivers(
  transaction: Transaction,
  packages: readonly PackageKey[],
  { leaked, scrub }: { readonly leaked: Rewrite; readonly scrub: Rewrite },
): Promise<void> {
  const waivers = waiverStore(transaction.db);
  for (const waiver of await waivers.concerning(packages)) {
    const { before, value } = waiver.change;
    const left = leaked({ before, value });
    const change = { ...waiver.change, ...left };
    const scrubbed = { ...waiver, change, returnFailure: scrub(waiver.returnFailure) };
    const isOpen = waiver.standing === 'Requested' || waiver.standing === 'Granted';
    if (isOpen && printJson([left.value]) !== printJson([value]))
      await endWaiver(transaction, scrubbed, 'Revoked', 'Its value was purged.');
    else await waivers.update([scrubbed]);
  }
}
