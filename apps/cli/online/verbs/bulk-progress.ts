import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '#client/client.js';
import type { BulkUpdate } from '#contract/bulk-updates.js';
import { finishedTally } from '../views/bulk.js';

const POLL_MS = 200;

/** Waits while workers have something to do. The bar goes to standard error, at a terminal only. */
export async function followed(client: Client, started: BulkUpdate): Promise<BulkUpdate> {
  const { SingleBar } = await import('cli-progress');
  const bar = new SingleBar({
    format: '{bar} {value}/{total} {outcomes}',
    barCompleteChar: '█',
    barIncompleteChar: '░',
    // Leaves room in 80 columns for the failures, which come last.
    barsize: 16,
    clearOnComplete: true,
    // It then leaves the terminal's modes alone, so an interrupt has nothing to restore.
    linewrap: true,
  });
  let update = started;
  bar.start(update.counts.total, 0, { outcomes: '' });
  try {
    while (update.state === 'Running' && !update.waiting) {
      const { total, pending } = update.counts;
      bar.setTotal(total);
      bar.update(total - pending, { outcomes: finishedTally(update) });
      await sleep(POLL_MS);
      update = await client.call('getBulkUpdate', { id: update.id });
    }
  } finally {
    bar.stop();
  }
  return update;
}
