/** A waiver quotes a locked value and its replacement, so a purge goes through it too. */
import type { PackageKey } from '#core/lifecycle/refs.js';
import { spellingsOf } from '#core/secrets/copies.js';
import { SHORT } from '#core/secrets/messages.js';
import { scalarsIn } from '#core/secrets/values.js';
import { fromJson, type Json } from '#core/yaml/json.js';
import type { Transaction } from '#kernel/transaction.js';
import { endWaiver } from '../waivers/steps.js';
import { waiverStore } from '../waivers/store.js';
import { PURGED, type Rewrite } from './scrubbing.js';

/** `leaked` are the values that the purge looked for. An open waiver for one of them is revoked. */
export async function purgeWaivers(
  transaction: Transaction,
  packages: readonly PackageKey[],
  leaked: readonly string[],
  scrub: Rewrite,
): Promise<void> {
  const isLeaked = (text: string): boolean =>
    leaked.some((each) => (each.length < SHORT ? text === each : text.includes(each)));
  const scrubbed = (value: Json | undefined): Json | undefined => {
    const texts = value === undefined ? [] : scalarsIn(fromJson(value)).map(({ text }) => text);
    return texts.flatMap(spellingsOf).some(isLeaked) ? PURGED : value;
  };
  const waivers = waiverStore(transaction.db);
  for (const waiver of await waivers.concerning(packages)) {
    const { change: asked, standing, returnFailure } = waiver;
    const change = { ...asked, before: scrubbed(asked.before), value: scrubbed(asked.value) };
    const left = { ...waiver, change, returnFailure: scrub(returnFailure) };
    if ((standing === 'Requested' || standing === 'Granted') && change.value !== asked.value)
      await endWaiver(transaction, left, 'Revoked', 'Its value was purged.');
    else await waivers.update([left]);
  }
}
