/** A wave and a track's stage have the same gate. */
import { DoorOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Gate, GateRule } from '#contract/bulk-updates.js';
import type { Input } from '#contract/operations.js';
import { optional, useFields, type Fields } from '../../data/form.js';
import { ActionDialog } from '../../ui/action-dialog.js';
import { Badge, toneOf } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { Checkbox, SelectField, TextField } from '../../ui/fields.js';

export interface GateForm {
  readonly manual: boolean;
  readonly checks: string;
  readonly healthyFor: string;
}

interface CheckProps<K extends 'postWaveCheck' | 'postStageCheck'> {
  readonly gate: Gate;
  /** It ends the dialog's title. */
  readonly of: string;
  readonly operation: K;
  readonly input: (result: Pick<Input<'postWaveCheck'>, 'name' | 'status' | 'message'>) => Input<K>;
}

export function CheckDialog<K extends 'postWaveCheck' | 'postStageCheck'>(
  props: CheckProps<K>,
): ReactNode {
  const {
    gate: { checks },
    of,
    operation,
    input,
  } = props;
  const name = (checks.find(({ status }) => status !== 'Passed') ?? checks[0])?.name;
  const { bind, values } = useFields({ name: name ?? '', status: 'Passed', message: '' });
  return (
    <ActionDialog
      title={`Post a check for ${of}`}
      description="In place of the system that would post it."
      submit="Post"
      done="Posted"
      operation={operation}
      input={() =>
        input({
          name: values.name,
          status: values.status as 'Passed' | 'Failed',
          message: optional(values.message),
        })
      }
    >
      <div className="columns">
        <SelectField label="Check" options={checks.map((it) => it.name)} {...bind('name')} />
        <SelectField label="Result" options={['Passed', 'Failed']} {...bind('status')} />
      </div>
      <TextField label="Message" {...bind('message')} />
    </ActionDialog>
  );
}

interface GateProps {
  readonly gate: Gate;
  readonly isStarted: boolean;
  /** Each is false where its step can't be taken. */
  readonly onCheck: (() => void) | false;
  readonly onOpen: (() => void) | false;
}

export function GateStanding({ gate, isStarted, onCheck, onOpen }: GateProps): ReactNode {
  const { manual, openedBy, checks, soak } = gate;
  return (
    <>
      <div className="row gate">
        {checks.map(({ name, status, by }) => (
          <Badge key={name} tone={isStarted ? toneOf(status) : 'neutral'} title={by ?? undefined}>
            {name}: {status.toLowerCase()}
          </Badge>
        ))}
        {soak && (
          <Badge tone={soak.passed ? 'success' : 'neutral'}>
            Healthy for {soak.seconds % 60 ? `${soak.seconds} s` : `${soak.seconds / 60} min`}
          </Badge>
        )}
        {onCheck && (
          <Button size="small" onClick={onCheck}>
            Post a check
          </Button>
        )}
        {onOpen ? (
          <Button size="small" icon={DoorOpen} onClick={onOpen}>
            Open the gate
          </Button>
        ) : (
          manual && (
            <Badge tone={openedBy ? 'success' : 'neutral'}>
              {openedBy ? `Opened by ${openedBy}` : 'Opens by hand'}
            </Badge>
          )
        )}
      </div>
      {soak?.message && <p className="hint">{soak.message}</p>}
      {checks.map(
        ({ name, message }) =>
          message && (
            <p key={name} className="hint">
              {name}: {message}
            </p>
          ),
      )}
    </>
  );
}

/** `path` is the gate's in the operation's input. */
export function gateForm({
  manual = false,
  checks = [],
  healthyFor = '',
}: GateRule = {}): GateForm {
  return { manual, checks: checks.join(', '), healthyFor };
}

export function GateFields({
  bind,
  path,
}: Pick<Fields<GateForm>, 'bind'> & { path: string }): ReactNode {
  return (
    <>
      <div className="columns narrow">
        <TextField
          label="Checks to pass"
          placeholder="smoke, load"
          {...bind('checks', `${path}.checks`)}
        />
        <TextField
          label="Rollouts healthy for"
          placeholder="10m"
          {...bind('healthyFor', `${path}.healthyFor`)}
        />
      </div>
      <Checkbox label="Someone must open its gate" {...bind('manual')} />
    </>
  );
}
