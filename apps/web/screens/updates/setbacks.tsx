import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { updateAddress } from '#contract/web.js';
import { useApi } from '../../data/hooks.js';
import { Notice } from '../../ui/problem.js';
import { Reason } from '../../ui/reason.js';
import { PackageLink } from '../../ui/text.js';

/** Why a member of a group is still unresolved, or went less far than was asked. */
export function Setbacks({ id, group }: { id: string; group: string }): ReactNode {
  const members = useApi('listBulkTargets', { id, group }).data?.items ?? [];
  const first = members.find(
    ({ reason, lifecycle }) => reason && (lifecycle === 'Draft' || lifecycle === 'Proposed'),
  );
  if (!first?.reason) return null;
  const what = first.outcome === 'conflicted' ? 'could not be resolved' : 'needs a look';
  return (
    <Notice
      tone="warning"
      title={
        <>
          <PackageLink to={first.package} /> {what}
        </>
      }
      action={<Link to={`${updateAddress(id)}/packages?group=${group}`}>See each member</Link>}
    >
      <Reason {...first.reason} />
    </Notice>
  );
}
