import type { ReactNode } from 'react';
import { usePage } from '../../data/paging.js';
import { Card } from '../../ui/page.js';
import { Empty } from '../../ui/states.js';
import { PagedList } from '../../ui/table.js';
import { Avatar, RevisionRef, sentence, Time } from '../../ui/text.js';

const DEEDS: Partial<Record<string, string>> = {
  'package.moved-away': 'moved away an earlier holder of the name of',
  'package.purged': 'purged a file of',
  'revision.checked': 'reported a check on',
  'revision.commented': 'commented on',
  'revision.conflicts-accepted': 'accepted the conflicts of',
  'revision.created': 'started',
  'revision.deletion-approved': 'approved deleting',
  'revision.deletion-proposed': 'proposed deleting',
  'revision.objects-removed': 'took out the objects of',
  'revision.purged': 'purged a file from',
  'revision.removal-started': 'started taking out the objects of',
  'revision.resolved': 'resolved conflicts of',
  'revision.reviews-lapsed': 'took away the access of a reviewer of',
  'revision.rules-lifted': 'lifted inherited rules from',
  'revision.withdrawn': 'withdrew',
};

function deedOf(action: string): string {
  return DEEDS[action] ?? sentence(action.replace(/^\w+\./, '')).toLowerCase();
}

export function History({ packageRef }: { packageRef: string }): ReactNode {
  const page = usePage('listPackageHistory', { ref: packageRef });
  return (
    <Card flush>
      <PagedList page={page} empty={<Empty title="Nothing is on record" />}>
        {(entries) => (
          <ol className="list">
            {entries.map(({ id, at, actor, action, target, revisionId, carriedFrom }) => (
              <li key={id} data-row>
                <Avatar name={actor} />
                <p className="grow">
                  <strong>{actor}</strong> {deedOf(action)}{' '}
                  {revisionId ? (
                    <RevisionRef to={{ id: revisionId, ref: target }} short />
                  ) : (
                    `the package${action === 'package.moved' ? ` to ${target}` : ''}`
                  )}
                  {carriedFrom && (
                    <>
                      , carried from <RevisionRef to={carriedFrom} />
                    </>
                  )}
                </p>
                <span className="hint">
                  <Time at={at} />
                </span>
              </li>
            ))}
          </ol>
        )}
      </PagedList>
    </Card>
  );
}
