import type { ReactNode } from 'react';
import type { BulkRequest, BulkUpdate } from '#contract/bulk-updates.js';
import { HIDDEN_REF } from '#contract/phrases.js';
import { useApi } from '../../data/hooks.js';
import { PackageLink, RevisionRef } from '../../ui/text.js';

/** A bare package stood for its latest revision at the time, so it leads to no revision. */
function Source({ asked }: { asked: string }): ReactNode {
  const isHidden = asked === HIDDEN_REF;
  const isPackage = asked.includes('/') && !asked.includes('@');
  const { data } = useApi('getRevision', isHidden || isPackage ? undefined : { id: asked });
  if (isHidden) return 'a package that is hidden from you';
  if (isPackage) return <PackageLink to={asked} />;
  return data ? <RevisionRef to={data} /> : asked;
}

/** Says which change an update carries. Any other update has nothing to say. */
export function CarriedChange({ update }: { update: BulkUpdate }): ReactNode {
  const carry = (update.operation as BulkRequest['operation'] | null)?.carry;
  if (!carry || update.undoes) return null;
  const { from, to } = carry;
  return (
    <p>
      It carries from <Source asked={to} />
      {from && from !== HIDDEN_REF && (
        <>
          , with the changes since <Source asked={from} />
        </>
      )}
      .
    </p>
  );
}
