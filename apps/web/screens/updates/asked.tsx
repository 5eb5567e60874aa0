import type { ReactNode } from 'react';
import { useOutletContext } from 'react-router';
import type { BulkUpdate } from '#contract/bulk-updates.js';
import { yamlOf } from '../../diff/lines.js';
import { Card, Facts } from '../../ui/page.js';
import { Copyable, Time } from '../../ui/text.js';

export default function Asked(): ReactNode {
  const update = useOutletContext<BulkUpdate>();
  const { id, select, operation, expect, until, workspace, maxFailures, finishedAt } = update;
  return (
    <div className="with-aside">
      <Card title="What was asked">
        <pre>{yamlOf({ select, operation, expect: expect ?? undefined })}</pre>
      </Card>
      <Card title="Details">
        <Facts
          facts={{
            Id: <Copyable text={id} shown={id.slice(0, 8)} />,
            Until: until,
            Workspace: <code>{workspace}</code>,
            'Most failures': maxFailures ?? 'No limit',
            Finished: finishedAt && <Time at={finishedAt} />,
          }}
        />
      </Card>
    </div>
  );
}
