import type { Revision } from '#contract/revisions.js';
import { RevisionState, RevisionSummary } from '../../ui/revisions.js';
import type { Column } from '../../ui/table.js';
import { Time } from '../../ui/text.js';

export function revisionColumns({ short = false } = {}): Column<Revision>[] {
  return [
    { header: 'Revision', cell: (revision) => <RevisionSummary {...{ revision, short }} /> },
    { header: 'State', cell: (revision) => <RevisionState revision={revision} /> },
    { header: 'Authors', cell: ({ authors }) => authors.join(', '), secondary: true },
    {
      header: 'Updated',
      cell: ({ updatedAt }) => (
        <span className="muted">
          <Time at={updatedAt} />
        </span>
      ),
      secondary: true,
      align: 'end',
    },
  ];
}
