import type { ReactNode } from 'react';
import { usePage } from '../../data/paging.js';
import { Card, Page } from '../../ui/page.js';
import { Empty } from '../../ui/states.js';
import { PagedTable } from '../../ui/table.js';
import { RevisionRef } from '../../ui/text.js';

export default function Home(): ReactNode {
  const page = usePage('listInbox', {});
  return (
    <Page title="Home">
      <Card title="Waiting for you" flush>
        <PagedTable
          label="Proposals"
          page={page}
          rowKey={({ id }) => id}
          columns={[{ header: 'Revision', cell: (revision) => <RevisionRef to={revision} /> }]}
          empty={<Empty title="Nothing waits for you" />}
        />
      </Card>
    </Page>
  );
}
