import type { Client } from '#client/client.js';
import type { Revision } from '#contract/revisions.js';

/** Proposes a draft, and approves it if the caller may. The approval rule still holds. */
export async function publishDraft(
  client: Client,
  draft: Revision,
  title?: string,
): Promise<Revision> {
  const step = { id: draft.id, digest: draft.digest };
  const proposal =
    draft.lifecycle === 'Draft'
      ? await client.call('proposeRevision', { ...step, title: title?.slice(0, 200) })
      : draft;
  return proposal.actions.includes('approve') ? client.call('approveRevision', step) : proposal;
}
