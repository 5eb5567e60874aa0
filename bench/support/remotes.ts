import { setTimeout as sleep } from 'node:timers/promises';
import type { Input, OperationName, Output } from '#contract/operations.js';
import type { Remote } from '#contract/remotes.js';

interface Caller {
  call<K extends OperationName>(name: K, input: Input<K>): Promise<Output<K>>;
}

/** A repository's remote, once no sync is due. */
export async function settled(stemma: Caller, name: string): Promise<Remote> {
  for (;;) {
    const { git } = await stemma.call('getRepository', { name });
    if (!git) throw new Error(`${name} has no remote`);
    if (git.state !== 'Syncing') return git;
    await sleep(25);
  }
}
