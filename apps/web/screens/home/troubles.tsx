/** What is stuck or broken besides revisions. Each panel shows only when it has something. */
import type { ReactNode } from 'react';
import type { BulkUpdate } from '#contract/bulk-updates.js';
import { updateAddress } from '#contract/web.js';
import { useApi } from '../../data/hooks.js';
import { Status, toneOf } from '../../ui/badge.js';
import { useRepositories } from '../../ui/repositories.js';
import { Breakable } from '../../ui/text.js';
import { repositoryAddress } from '../admin/address.js';
import { rolloutAddress } from '../rollouts/address.js';
import { UpdateStatus } from '../updates/standing.js';
import { Entry, Panel, ROWS_SHOWN } from './panel.js';

/** It can't go on alone, or it left packages behind. A preview leaves nothing behind. */
function isStuck({ state, waiting, until, counts, undoneBy }: BulkUpdate): boolean {
  if (until === 'Preview' || state === 'Cancelled' || undoneBy) return false;
  return state === 'Paused' || waiting || counts.failed > 0;
}

export const RECENT_UPDATES = { limit: 20 };

export function StuckUpdates(): ReactNode {
  return (
    <Panel
      title="Bulk updates that need attention"
      all="/updates"
      query={useApi('listBulkUpdates', RECENT_UPDATES)}
      keep={isStuck}
      rows={(updates) =>
        updates.map((update) => (
          <>
            <Entry
              to={updateAddress(update.id)}
              name={<Breakable text={update.title || 'Untitled'} />}
              about={update.message}
            />
            <UpdateStatus update={update} />
          </>
        ))
      }
    />
  );
}

export function Rollouts({ state }: { state: 'Failed' | 'Waiting' }): ReactNode {
  return (
    <Panel
      title={`${state} rollouts`}
      all={`/rollouts?state=${state}`}
      query={useApi('listRollouts', { state, latest: true, limit: ROWS_SHOWN })}
      rows={(rollouts) =>
        rollouts.map(({ id, revision, message }) => (
          <Entry to={rolloutAddress(id)} name={revision} about={message} />
        ))
      }
    />
  );
}

export function BrokenBindings(): ReactNode {
  return (
    <Panel
      title="Broken bindings"
      all="/bindings?ready=false"
      query={useApi('listBindings', { ready: false, limit: 50 })}
      keep={({ reason }) => toneOf(reason) === 'danger'}
      rows={(bindings) =>
        bindings.map(({ package: ref, reason, message }) => (
          <>
            <Entry to="/bindings?ready=false" name={ref} about={message} />
            <Status state={reason} />
          </>
        ))
      }
    />
  );
}

export function FailedRemotes(): ReactNode {
  return (
    <Panel
      title="Git remotes that fail to sync"
      all="/admin/repositories"
      query={useRepositories()}
      keep={({ git }) => git?.state === 'Failed'}
      rows={(repositories) =>
        repositories.map(({ name, git }) => (
          <Entry to={repositoryAddress(name)} name={name} about={git?.url} />
        ))
      }
    />
  );
}
