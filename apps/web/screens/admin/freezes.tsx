import { PencilLine, Play, Plus, Snowflake, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Freezes, FreezeWindow } from '#contract/freezes.js';
import { useOffers } from '../../data/caller.js';
import { optional, useFields } from '../../data/form.js';
import { useApi } from '../../data/hooks.js';
import { ActionDialog, confirmAction, confirmDeletion } from '../../ui/action-dialog.js';
import { Button } from '../../ui/button.js';
import { TextField } from '../../ui/fields.js';
import { MenuItem } from '../../ui/menu.js';
import { openDialog } from '../../ui/opened-dialog.js';
import { Card } from '../../ui/page.js';
import { Notice } from '../../ui/problem.js';
import { Loaded } from '../../ui/states.js';
import { Table, type Column } from '../../ui/table.js';
import { count, Time } from '../../ui/text.js';
import { menuColumn, Named } from './parts.js';

/** A window starts and ends with no event. */
const POLL_MS = 10_000;

function StopDialog({ name }: { name: string }): ReactNode {
  const { bind, values } = useFields({ reason: '' });
  return (
    <ActionDialog
      title={`Freeze ${name} now?`}
      description="Nothing is published until an admin lifts the stop. People can still propose and approve."
      submit="Freeze"
      danger
      operation="freezeRepository"
      input={() => ({ name, ...values })}
    >
      <TextField label="Reason" required {...bind('reason')} />
    </ActionDialog>
  );
}

function WindowDialog({ freezes, edited }: { freezes: Freezes; edited?: FreezeWindow }): ReactNode {
  const { name, version } = freezes;
  const { bind, values } = useFields({
    window: edited?.name ?? '',
    from: edited?.from ?? '',
    until: edited?.until ?? '',
    timeZone: edited?.timeZone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
    reason: edited?.reason ?? '',
  });
  const replaces = !edited && freezes.windows.some((each) => each.name === values.window);
  return (
    <ActionDialog
      title={edited ? `Edit the window ${edited.name}` : 'New window'}
      description="Give two dates (2030-12-24 16:00), two times of the week (Fri 16:00) or two times of the day (22:00)."
      submit={replaces ? 'Replace' : 'Save'}
      done="Saved"
      operation="saveFreezeWindow"
      input={() => ({ name, version, ...values, reason: optional(values.reason) })}
    >
      {!edited && (
        <TextField
          label="Name"
          required
          placeholder="weekend"
          hint={replaces ? 'A window has this name already.' : undefined}
          {...bind('window')}
        />
      )}
      <div className="columns">
        <TextField label="From" required placeholder="Fri 16:00" {...bind('from')} />
        <TextField label="Until" required placeholder="Mon 08:00" {...bind('until')} />
      </div>
      <TextField
        label="Time zone"
        required
        suggestions={Intl.supportedValuesOf('timeZone')}
        {...bind('timeZone')}
      />
      <TextField label="Reason" hint="Optional. Proposals show it." {...bind('reason')} />
    </ActionDialog>
  );
}

const confirmLifting = ({ name, version, held }: Freezes): void =>
  confirmAction({
    title: 'Lift the stop?',
    description:
      held > 0
        ? `${count(held, 'approved proposal')} will be published, unless a window is in force.`
        : 'Publishing goes on, unless a window is in force.',
    submit: 'Lift',
    done: 'Lifted',
    operation: 'liftFreeze',
    input: () => ({ name, version }),
  });

function Timing({ state, startsAt, endsAt }: FreezeWindow): ReactNode {
  if (!startsAt || !endsAt) return 'Over';
  return (
    <>
      {state === 'Active' ? 'In force, ends ' : 'Starts '}
      <Time at={state === 'Active' ? endsAt : startsAt} />
    </>
  );
}

const COLUMNS: Column<FreezeWindow>[] = [
  { header: 'Window', cell: ({ name, reason }) => <Named name={name} about={reason} /> },
  {
    header: 'When',
    cell: (window) => (
      <>
        {window.from} to {window.until} {window.timeZone}
        <p className="hint">
          <Timing {...window} />
        </p>
      </>
    ),
  },
];

function Standing({ freezes }: { freezes: Freezes }): ReactNode {
  const { name, version, frozen, stop, windows, held } = freezes;
  const mayEdit = useOffers('saveFreezeWindow', name);
  const edit = (edited?: FreezeWindow): void =>
    openDialog(<WindowDialog freezes={freezes} edited={edited} />);
  const remove = ({ name: window, state }: FreezeWindow): void =>
    confirmDeletion(`the window ${window}`, {
      description: state === 'Active' && 'What only this window holds is then published.',
      operation: 'deleteFreezeWindow',
      input: () => ({ name, version, window }),
    });
  const menu = menuColumn((window: FreezeWindow) => (
    <>
      <MenuItem icon={PencilLine} onSelect={() => edit(window)}>
        Edit
      </MenuItem>
      <MenuItem icon={Trash2} danger onSelect={() => remove(window)}>
        Delete
      </MenuItem>
    </>
  ));
  return (
    <>
      {frozen ? (
        <Notice tone="warning" title={frozen.message}>
          {held > 0 && <p>{count(held, 'approved proposal waits', 'approved proposals wait')}.</p>}
        </Notice>
      ) : (
        <p className="muted">It is not frozen.</p>
      )}
      {windows.length > 0 && (
        <Table
          label="Freeze windows"
          columns={mayEdit ? [...COLUMNS, menu] : COLUMNS}
          rows={windows}
          rowKey={(window) => window.name}
        />
      )}
      {mayEdit && (
        <div className="row">
          {stop ? (
            <Button icon={Play} onClick={() => confirmLifting(freezes)}>
              Lift the stop
            </Button>
          ) : (
            <Button icon={Snowflake} onClick={() => openDialog(<StopDialog name={name} />)}>
              Freeze now
            </Button>
          )}
          <Button icon={Plus} onClick={() => edit()}>
            New window
          </Button>
        </div>
      )}
    </>
  );
}

export function FreezesCard({ name }: { name: string }): ReactNode {
  const query = useApi('getFreezes', { name }, { pollMs: POLL_MS });
  return (
    <Card title="Freezes">
      <Loaded query={query}>{(freezes) => <Standing freezes={freezes} />}</Loaded>
    </Card>
  );
}
