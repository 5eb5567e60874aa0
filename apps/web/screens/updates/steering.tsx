import { Ban, Pause, PencilLine, Play, RotateCw, Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { BulkAction, BulkUpdate } from '#contract/bulk-updates.js';
import { updateAddress } from '#contract/web.js';
import { numberOf } from '../../data/form.js';
import { ActionDialog, confirmAction } from '../../ui/action-dialog.js';
import { Button, LinkButton } from '../../ui/button.js';
import { TextField } from '../../ui/fields.js';
import { openDialog } from '../../ui/opened-dialog.js';
import { Notice } from '../../ui/problem.js';
import { count } from '../../ui/text.js';
import { UntilField, type Until } from '../../ui/until.js';
import { keptForm } from './request.js';

interface Props {
  readonly update: BulkUpdate;
}

function StartDialog({ update }: Props): ReactNode {
  const navigate = useNavigate();
  const [until, setUntil] = useState<Until>('Proposed');
  const { total, failed } = update.counts;
  return (
    <ActionDialog
      title="Start the update"
      description={`It makes the changes that the preview shows for ${count(total, 'package')}. One whose result would differ by then fails.`}
      submit="Start"
      operation="startPreviewedUpdate"
      input={() => ({ id: update.id, until })}
      onDone={({ id }) => navigate(updateAddress(id))}
    >
      {failed > 0 && <Notice tone="warning" title={`${count(failed, 'package')} failed in it`} />}
      <UntilField value={until} onChange={setUntil} />
    </ActionDialog>
  );
}

function ResumeDialog({ update }: Props): ReactNode {
  const [most, setMost] = useState(`${update.maxFailures ?? ''}`);
  return (
    <ActionDialog
      title="Resume the update"
      description="It goes on in spite of what has failed, conflicted or been discarded so far."
      submit="Resume"
      done="Resumed"
      operation="resumeBulkUpdate"
      input={() => ({ id: update.id, maxFailures: numberOf(most) })}
    >
      <TextField
        label="Most failures"
        name="maxFailures"
        type="number"
        hint="It pauses again when more fail or conflict."
        value={most}
        onChange={setMost}
      />
    </ActionDialog>
  );
}

function UndoDialog({ update }: Props): ReactNode {
  const navigate = useNavigate();
  const [until, setUntil] = useState<Until>('Proposed');
  return (
    <ActionDialog
      title="Undo the update?"
      description="It stops, and its unpublished revisions are discarded, but one that someone has edited stays as a draft. A new update reverses each published one, and keeps later edits."
      submit="Undo"
      danger
      operation="undoBulkUpdate"
      input={() => ({ id: update.id, until })}
      onDone={({ id }) => navigate(updateAddress(id))}
    >
      <UntilField value={until} onChange={setUntil} />
    </ActionDialog>
  );
}

function confirmCancel(id: string): void {
  confirmAction({
    title: 'Stop the update for good?',
    description: "It can't be resumed. The revisions that it made stay, and can still be reviewed.",
    submit: 'Stop for good',
    danger: true,
    done: 'Cancelled',
    operation: 'cancelBulkUpdate',
    input: () => ({ id }),
  });
}

/** These steps need no dialog. */
export type QuickStep = 'pauseBulkUpdate' | 'retryBulkUpdate';

export function Steering(
  props: Props & { running?: QuickStep; onStep: (step: QuickStep) => void },
): ReactNode {
  const { update, running, onStep } = props;
  const offers = (action: BulkAction): boolean => update.actions.includes(action);
  const quick = (step: QuickStep): { busy: boolean; onClick: () => void } => ({
    busy: running === step,
    onClick: () => onStep(step),
  });
  return (
    <>
      {offers('retry') && (
        <Button icon={RotateCw} {...quick('retryBulkUpdate')}>
          Retry failed
        </Button>
      )}
      {offers('pause') && (
        <Button icon={Pause} {...quick('pauseBulkUpdate')}>
          Pause
        </Button>
      )}
      {offers('resume') && (
        <Button icon={Play} onClick={() => openDialog(<ResumeDialog update={update} />)}>
          Resume
        </Button>
      )}
      {offers('cancel') && (
        <Button icon={Ban} onClick={() => confirmCancel(update.id)}>
          Cancel update
        </Button>
      )}
      {offers('undo') && (
        <Button icon={Undo2} onClick={() => openDialog(<UndoDialog update={update} />)}>
          Undo
        </Button>
      )}
      {keptForm(update.id) && (
        <LinkButton icon={PencilLine} to={`/updates/new?preview=${update.id}`}>
          Edit
        </LinkButton>
      )}
      {offers('start') && (
        <Button
          kind="primary"
          icon={Play}
          onClick={() => openDialog(<StartDialog update={update} />)}
        >
          Start update
        </Button>
      )}
    </>
  );
}
