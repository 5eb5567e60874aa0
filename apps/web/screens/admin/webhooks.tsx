import { Webhook as WebhookIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Webhook } from '#contract/webhooks.js';
import { usePage } from '../../data/paging.js';
import { Page } from '../../ui/page.js';
import { Empty } from '../../ui/states.js';
import { PagedTable, type Column } from '../../ui/table.js';
import { Named, NewButton } from './parts.js';
import { eventsOf, WebhookDialog } from './webhook-dialog.js';
import { troubleOf, webhookAddress, WebhookStatus } from './webhook-standing.js';

const COLUMNS: Column<Webhook>[] = [
  {
    header: 'Webhook',
    cell: (webhook) => (
      <>
        <Named
          name={<Link to={webhookAddress(webhook.name)}>{webhook.name}</Link>}
          about={webhook.url}
        />
        {troubleOf(webhook) && <p className="reason prose">{troubleOf(webhook)}</p>}
      </>
    ),
  },
  { header: 'Events', cell: eventsOf, secondary: true },
  { header: 'State', cell: (webhook) => <WebhookStatus {...webhook} /> },
];

export default function Webhooks(): ReactNode {
  // A delivery sends no event, so the screen polls.
  const page = usePage('listWebhooks', {}, { pollMs: 5000 });
  return (
    <Page
      title="Webhooks"
      description="Each event is posted in order, and signed."
      actions={<NewButton dialog={<WebhookDialog />}>New webhook</NewButton>}
    >
      <PagedTable
        label="Webhooks"
        page={page}
        columns={COLUMNS}
        rowKey={({ name }) => name}
        empty={<Empty icon={WebhookIcon} title="No webhooks" />}
      />
    </Page>
  );
}
