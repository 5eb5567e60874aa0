import { Check, DoorOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { BulkUpdate, Wave } from '#contract/bulk-updates.js';
import { updateAddress } from '#contract/web.js';
import { optional, useFields } from '../../data/form.js';
import { ActionDialog, confirmAction } from '../../ui/action-dialog.js';
import { Badge, toneOf } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { SelectField, TextField } from '../../ui/fields.js';
import { tally } from '../../ui/meter.js';
import { openDialog } from '../../ui/opened-dialog.js';
import { count } from '../../ui/text.js';
import { revisionParts } from './standing.js';

interface Props {
  readonly update: BulkUpdate;
  readonly wave: Wave;
}

function CheckDialog({ update, wave }: Props): ReactNode {
  const name = (wave.checks.find(({ status }) => status !== 'Passed') ?? wave.checks[0])?.name;
  const { bind, values } = useFields({ name: name ?? '', status: 'Passed', message: '' });
  return (
    <ActionDialog
      title={`Post a check for wave ${wave.number}`}
      description="In place of the system that would post it."
      submit="Post"
      done="Posted"
      operation="postWaveCheck"
      input={() => ({
        id: update.id,
        wave: wave.number,
        name: values.name,
        status: values.status as 'Passed' | 'Failed',
        message: optional(values.message),
      })}
    >
      <div className="columns">
        <SelectField label="Check" options={wave.checks.map((it) => it.name)} {...bind('name')} />
        <SelectField label="Result" options={['Passed', 'Failed']} {...bind('status')} />
      </div>
      <TextField label="Message" {...bind('message')} />
    </ActionDialog>
  );
}

function confirmOpening({ update, wave }: Props): void {
  confirmAction({
    title: `Open the gate of wave ${wave.number}?`,
    description: 'The next wave starts once this one is published, and nothing else holds it.',
    submit: 'Open',
    done: 'The gate is open',
    operation: 'openWaveGate',
    input: () => ({ id: update.id, wave: wave.number }),
  });
}

function Gate(props: Props & { isCurrent: boolean }): ReactNode {
  const { update, wave, isCurrent } = props;
  const { manual, openedBy, checks, soak } = wave;
  const actions = isCurrent ? update.actions : [];
  return (
    <>
      <div className="row gate">
        {checks.map(({ name, status, by }) => (
          <Badge
            key={name}
            tone={wave.started ? toneOf(status) : 'neutral'}
            title={by ?? undefined}
          >
            {name}: {status.toLowerCase()}
          </Badge>
        ))}
        {soak && (
          <Badge tone={soak.passed ? 'success' : 'neutral'}>
            Healthy for {soak.seconds % 60 ? `${soak.seconds} s` : `${soak.seconds / 60} min`}
          </Badge>
        )}
        {actions.includes('postCheck') && (
          <Button size="small" onClick={() => openDialog(<CheckDialog {...props} />)}>
            Post a check
          </Button>
        )}
        {actions.includes('openGate') ? (
          <Button size="small" icon={DoorOpen} onClick={() => confirmOpening(props)}>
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

/** Packages that needed no change count too, but those that failed don't. */
function isWhollyPublished({ revisions, size }: Wave): boolean {
  return !!revisions && revisions.published + revisions.unchanged === size;
}

export function Waves({ update }: { update: BulkUpdate }): ReactNode {
  const { id, state, until } = update;
  // A preview passes every gate, so its waves are shown as they would be at the start.
  const waves = update.waves.map((it) => ({ ...it, started: it.started && until !== 'Preview' }));
  const current = state === 'Done' ? undefined : waves.findLast(({ started }) => started);
  return (
    <ol className="waves" aria-label="Waves">
      {waves.map((wave) => {
        const { number, name, size, started } = wave;
        const isCurrent = wave === current;
        const standing =
          started &&
          wave.revisions &&
          tally([
            ...revisionParts(wave.revisions),
            { name: 'unchanged', size: wave.revisions.unchanged },
            { name: 'failed', size: wave.revisions.failed },
          ]);
        const isOver = started && !isCurrent && isWhollyPublished(wave);
        return (
          <li key={number} aria-current={isCurrent && 'step'} data-over={isOver || undefined}>
            <span className="step" role="img" aria-label={isOver ? 'Published' : `Wave ${number}`}>
              {isOver ? <Check /> : number}
            </span>
            <div className="grow stack tight">
              <div>
                <Link className="name" to={`${updateAddress(id)}/packages?wave=${number}`}>
                  {name ?? `Wave ${number}`}
                </Link>{' '}
                <span className="muted whole">({count(size, 'package')})</span>
              </div>
              {standing && <p className="hint">{standing}</p>}
              <Gate {...{ update, wave, isCurrent }} />
            </div>
          </li>
        );
      })}
    </ol>
  );
}
