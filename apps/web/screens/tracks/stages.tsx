import { ArrowRight, LockOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import {
  MemberState,
  SOURCE_STAGE,
  type Track,
  type TrackSpec,
  type TrackStage,
} from '#contract/tracks.js';
import { updateAddress } from '#contract/web.js';
import { useFields } from '../../data/form.js';
import { ActionDialog, confirmAction } from '../../ui/action-dialog.js';
import { Badge, toneOf } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { Checkbox } from '../../ui/fields.js';
import { MeterWithTally, type Part } from '../../ui/meter.js';
import { openDialog } from '../../ui/opened-dialog.js';
import { count, PackageLink } from '../../ui/text.js';
import { UntilField } from '../../ui/until.js';
import { CheckDialog, GateStanding } from '../updates/gate.js';
import { trackAddress } from './address.js';

interface Props {
  readonly track: Track;
  readonly stage: TrackStage;
}

function stateParts({ counts }: TrackStage): Part[] {
  return MemberState.options.flatMap((name) => {
    const size = counts[name];
    const isToCome = name === 'Behind' || name === 'Updating';
    return size ? { name, size, tone: isToCome ? undefined : toneOf(name) } : [];
  });
}

function PromoteDialog({ track, stage }: Props): ReactNode {
  const navigate = useNavigate();
  const rule = (track.spec as TrackSpec).stages.find(({ name }) => name === stage.name);
  const { bind, values } = useFields({ until: rule?.until ?? 'Proposed', isPreview: false });
  return (
    <ActionDialog
      title={`Promote ${stage.next} to ${stage.name}?`}
      description="It starts a bulk update, and discards what earlier promotions left unpublished."
      submit={values.isPreview ? 'Preview' : 'Promote'}
      operation="promoteStage"
      input={() => ({
        name: track.name,
        stage: stage.name,
        revision: stage.next ?? undefined,
        until: values.isPreview ? 'Preview' : values.until,
      })}
      onDone={({ update }) => update && navigate(updateAddress(update.id))}
    >
      <Checkbox label="Only preview it" {...bind('isPreview')} />
      {!values.isPreview && <UntilField {...bind('until')} />}
    </ActionDialog>
  );
}

function confirmRelease({ track, stage }: Props): void {
  const again = stage.automatic ? ' It then promotes by itself again, even the same version.' : '';
  confirmAction({
    title: `Release ${stage.name}?`,
    description: `What was withdrawn may be promoted again, and must pass the stage anew.${again}`,
    submit: 'Release',
    done: 'Released',
    operation: 'releaseStage',
    input: () => ({ name: track.name, stage: stage.name }),
  });
}

function StageGate({ track, stage }: Props): ReactNode {
  const { gate, actions } = stage;
  if (!gate) return null;
  const at = { name: track.name, stage: stage.name, revision: gate.revision };
  const postCheck = (): void =>
    openDialog(
      <CheckDialog
        gate={gate}
        of={`${gate.revision} in ${stage.name}`}
        operation="postStageCheck"
        input={({ name: check, ...result }) => ({ ...at, check, ...result })}
      />,
    );
  const open = (): void =>
    confirmAction({
      title: `Open the gate of ${stage.name} for ${gate.revision}?`,
      description: 'That version may then go on to the next stage, if nothing else holds it.',
      submit: 'Open',
      done: 'The gate is open',
      operation: 'openStageGate',
      input: () => at,
    });
  // The stage's own list of what waits tells how the soak stands.
  const soak = gate.soak && { ...gate.soak, message: null };
  return (
    <GateStanding
      gate={{ ...gate, soak }}
      isStarted
      onCheck={actions.includes('postCheck') && postCheck}
      onOpen={actions.includes('openGate') && open}
    />
  );
}

function Stage(props: Props): ReactNode {
  const { track, stage } = props;
  const { name, holds, passed, next, packages, hold, automatic, update, waits, actions } = stage;
  const isSource = name === SOURCE_STAGE;
  return (
    <li className="card padded stack tight" aria-label={name}>
      <div className="row">
        <h2 className="anywhere">{name}</h2>
        {automatic && <Badge>Automatic</Badge>}
        {hold && <Badge tone="warning">Held</Badge>}
      </div>
      <div className="row">
        <strong className="stage-version">{holds ?? '—'}</strong>
        {passed && (
          <Badge tone={passed === holds ? 'success' : 'neutral'}>
            {passed === holds ? 'Passed' : `${passed} passed`}
          </Badge>
        )}
      </div>
      <p>
        {isSource ? (
          <PackageLink to={track.source} />
        ) : (
          <Link to={`${trackAddress(track.name, 'packages')}?stage=${name}`}>
            {count(packages, 'package')}
          </Link>
        )}
        {update && (
          <>
            {' · '}
            <Link to={updateAddress(update)}>Last promotion</Link>
          </>
        )}
      </p>
      {!isSource && packages > 0 && <MeterWithTally parts={stateParts(stage)} />}
      <StageGate {...props} />
      {waits.length > 0 && (
        <ul className="stage-waits" aria-label="What waits">
          {waits.map((wait) => (
            <li key={wait}>{wait}</li>
          ))}
        </ul>
      )}
      <div className="row stage-steps">
        {actions.includes('promote') && (
          <Button
            kind="primary"
            icon={ArrowRight}
            onClick={() => openDialog(<PromoteDialog {...props} />)}
          >
            Promote {next}
          </Button>
        )}
        {actions.includes('release') && (
          <Button icon={LockOpen} onClick={() => confirmRelease(props)}>
            Release
          </Button>
        )}
      </div>
    </li>
  );
}

export function Stages({ track }: { track: Track }): ReactNode {
  return (
    <ol className="stages" aria-label="Stages">
      {track.stages.map((stage) => (
        <Stage key={stage.name} {...{ track, stage }} />
      ))}
    </ol>
  );
}
