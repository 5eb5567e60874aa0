import type { ReactNode } from 'react';
import type { Revision } from '#contract/revisions.js';
import { useApi } from '../../data/hooks.js';
import { RevisionRef } from '../../ui/text.js';

/** Says where a carry took the revision's change from. Any other revision has nothing to say. */
export function CarriedFrom({ revision }: { revision: Revision }): ReactNode {
  const { carried, parent, upstream } = revision;
  const before = useApi('getRevision', carried && parent ? { id: parent.id } : undefined).data;
  if (!carried) return null;
  const { from, to } = carried;
  return (
    <p>
      Carried from {to ? <RevisionRef to={to} /> : 'a revision that is gone or hidden from you'}
      {from && (
        <>
          , with the changes since <RevisionRef to={from} short={!!to} />
        </>
      )}
      .{' '}
      {before && upstream && before.upstream?.id !== upstream.id && (
        <>
          It was rebased onto <RevisionRef to={upstream} /> first.
        </>
      )}
    </p>
  );
}
