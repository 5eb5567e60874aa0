import { KeyRound, Pause, PencilLine, Play, RotateCw, Send, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate, useParams, useSearchParams } from 'react-router';
import { Delivery, type Webhook } from '#contract/webhooks.js';
import { printJson } from '#json/numbers.js';
import { useFilters } from '../../data/filters.js';
import { useAction, useApi } from '../../data/hooks.js';
import { usePage } from '../../data/paging.js';
import { confirmAction, confirmDeletion, showSecret } from '../../ui/action-dialog.js';
import { Status } from '../../ui/badge.js';
import { TaskButton } from '../../ui/button.js';
import { Dialog } from '../../ui/dialog.js';
import { SelectFilter } from '../../ui/fields.js';
import { Menu, MenuItem } from '../../ui/menu.js';
import { openDialog } from '../../ui/opened-dialog.js';
import { Facts, Page, type Crumb } from '../../ui/page.js';
import { Notice, Problem } from '../../ui/problem.js';
import { Empty, Loaded, LoadedPage } from '../../ui/states.js';
import { PagedTable, type Column } from '../../ui/table.js';
import { None, Time } from '../../ui/text.js';
import { toast } from '../../ui/toast.js';
import { eventsOf, WebhookDialog } from './webhook-dialog.js';
import { troubleOf, WebhookStatus } from './webhook-standing.js';

const CRUMBS: Crumb[] = [['Webhooks', '/admin/webhooks']];
const STATES = Delivery.shape.state.options;
/** A delivery sends no event, so the screen polls. */
const POLLED = { pollMs: 2000 };

function answerOf({ status, error, durationMs }: Delivery['attempts'][number]): string {
  return error ?? `HTTP ${status} in ${durationMs} ms`;
}

function DeliveryDialog(props: { name: string; id: string; onClose: () => void }): ReactNode {
  const { name, id, onClose } = props;
  const query = useApi('getWebhookDelivery', { name, id }, POLLED);
  const redeliver = useAction('redeliverWebhook', () => {
    onClose();
    toast('Queued again');
  });
  return (
    <Dialog title={`Delivery ${id}`} wide onClose={onClose}>
      <Problem error={redeliver.error} />
      <Loaded query={query}>
        {({ state, messageId, nextAttemptAt, attempts, payload }) => (
          <>
            <Facts
              facts={{
                State: <Status state={state} />,
                'Message id': <code>{messageId}</code>,
                'Next attempt': nextAttemptAt && new Date(nextAttemptAt).toLocaleString(),
                ...Object.fromEntries(
                  attempts.map((attempt, index) => [
                    `Attempt ${index + 1}`,
                    <>
                      {answerOf(attempt)}, <Time at={attempt.at} />
                      {attempt.response && <pre className="muted">{attempt.response}</pre>}
                    </>,
                  ]),
                ),
              }}
            />
            <pre className="well scrolled" tabIndex={0}>
              {printJson(payload, 2)}
            </pre>
            <div className="row end">
              <TaskButton icon={RotateCw} task={redeliver} input={{ name, id }}>
                Deliver again
              </TaskButton>
            </div>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

function Deliveries({ name }: { name: string }): ReactNode {
  const [filters, bind] = useFilters('state');
  const state = STATES.find((each) => each === filters.state);
  const page = usePage('listWebhookDeliveries', { name, state }, POLLED);
  // Not a filter: opening one leaves the list on its page.
  const [search, setSearch] = useSearchParams();
  const { delivery: opened, ...rest } = Object.fromEntries(search);
  const columns: Column<Delivery>[] = [
    {
      header: 'Event',
      cell: ({ id, action }) => (
        <Link
          className="name"
          to={`?${new URLSearchParams({ ...rest, delivery: id })}`}
          preventScrollReset
        >
          {action}
        </Link>
      ),
    },
    { header: 'State', cell: (delivery) => <Status state={delivery.state} /> },
    {
      header: 'Last answer',
      cell: ({ attempts }) => attempts.slice(-1).map(answerOf)[0] ?? <None />,
      secondary: true,
    },
    { header: 'Queued', cell: ({ createdAt }) => <Time at={createdAt} /> },
  ];
  return (
    <>
      <div className="toolbar">
        <SelectFilter label="All deliveries" options={STATES} {...bind('state')} value={state} />
      </div>
      <PagedTable
        label="Deliveries"
        page={page}
        columns={columns}
        rowKey={({ id }) => id}
        empty={<Empty icon={Send} title="No deliveries" />}
      />
      {opened && (
        <DeliveryDialog
          name={name}
          id={opened}
          onClose={() => setSearch(rest, { replace: true, preventScrollReset: true })}
        />
      )}
    </>
  );
}

function WebhookPage({ webhook }: { webhook: Webhook }): ReactNode {
  const { name, version, url, paused } = webhook;
  const navigate = useNavigate();
  const ping = useAction('pingWebhook', () => toast('A ping is queued'));
  const update = useAction('updateWebhook');
  const rotate = (): void =>
    confirmAction({
      title: 'Replace the secret?',
      description: 'Messages are signed with the new one at once.',
      submit: 'Replace',
      danger: true,
      operation: 'rotateWebhookSecret',
      input: () => ({ name, version }),
      onDone: ({ secret }) => showSecret('The signing secret', secret),
    });
  const remove = (): void =>
    confirmDeletion(name, {
      description: 'Its deliveries go with it, those that wait too.',
      operation: 'deleteWebhook',
      input: () => ({ name, version }),
      onDone: () => navigate('/admin/webhooks'),
    });
  const actions = (
    <>
      <TaskButton icon={Send} task={ping} input={{ name }}>
        Ping
      </TaskButton>
      <TaskButton
        icon={paused ? Play : Pause}
        task={update}
        input={{ name, version, paused: !paused }}
      >
        {paused ? 'Resume' : 'Pause'}
      </TaskButton>
      <Menu>
        <MenuItem
          icon={PencilLine}
          onSelect={() => openDialog(<WebhookDialog webhook={webhook} />)}
        >
          Edit
        </MenuItem>
        <MenuItem icon={KeyRound} onSelect={rotate}>
          Replace the secret
        </MenuItem>
        <MenuItem icon={Trash2} danger onSelect={remove}>
          Delete
        </MenuItem>
      </Menu>
    </>
  );
  return (
    <Page
      title={name}
      crumbs={CRUMBS}
      badges={<WebhookStatus {...webhook} />}
      description={`${eventsOf(webhook)}, to ${url}`}
      actions={actions}
    >
      <Problem error={ping.error ?? update.error} />
      {troubleOf(webhook) && <Notice tone="warning" title={troubleOf(webhook)} />}
      <Deliveries name={name} />
    </Page>
  );
}

export default function WebhookScreen(): ReactNode {
  const { name = '' } = useParams();
  return (
    <LoadedPage query={useApi('getWebhook', { name }, POLLED)} title={name} crumbs={CRUMBS}>
      {(webhook) => <WebhookPage webhook={webhook} />}
    </LoadedPage>
  );
}
