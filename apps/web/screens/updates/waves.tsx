import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { BulkUpdate, Wave } from '#contract/bulk-updates.js';
import { updateAddress } from '#contract/web.js';
import { confirmAction } from '../../ui/action-dialog.js';
import { tally } from '../../ui/meter.js';
import { openDialog } from '../../ui/opened-dialog.js';
import { count } from '../../ui/text.js';
import { CheckDialog, GateStanding } from './gate.js';
import { revisionParts } from './standing.js';

interface Props {
  readonly update: BulkUpdate;
  readonly wave: Wave;
}

function WaveCheckDialog({ update, wave }: Props): ReactNode {
  return (
    <CheckDialog
      gate={wave}
      of={`wave ${wave.number}`}
      operation="postWaveCheck"
      input={(result) => ({ id: update.id, wave: wave.number, ...result })}
    />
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

function WaveGate(props: Props & { isCurrent: boolean }): ReactNode {
  const actions = props.isCurrent ? props.update.actions : [];
  return (
    <GateStanding
      gate={props.wave}
      isStarted={props.wave.started}
      onCheck={actions.includes('postCheck') && (() => openDialog(<WaveCheckDialog {...props} />))}
      onOpen={actions.includes('openGate') && (() => confirmOpening(props))}
    />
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
              <WaveGate {...{ update, wave, isCurrent }} />
            </div>
          </li>
        );
      })}
    </ol>
  );
}
