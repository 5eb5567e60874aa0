import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { ACCEPTABLE_OBSTACLES, type PackageMove } from '#contract/moves.js';
import type { Package } from '#contract/packages.js';
import { packageAddress } from '#contract/web.js';
import { useFields } from '../../data/form.js';
import { useAction, useTask } from '../../data/hooks.js';
import { call } from '../../data/call.js';
import { FormDialog } from '../../ui/dialog.js';
import { Checkbox, TextField } from '../../ui/fields.js';
import { closeDialog } from '../../ui/opened-dialog.js';
import { Findings, Notice } from '../../ui/problem.js';
import { RepositoryField, useWritableRepositories } from '../../ui/repositories.js';
import { toast } from '../../ui/toast.js';

interface OutlookProps {
  readonly move: PackageMove;
  readonly accepted: readonly string[];
  readonly onAccept: (kinds: readonly string[]) => void;
}

function Outlook({ move: { obstacles, effects }, accepted, onAccept }: OutlookProps): ReactNode {
  return (
    <>
      {obstacles.map(({ kind, message, acceptable }) => (
        <Notice key={message} tone={acceptable ? 'warning' : 'danger'} title={message}>
          {acceptable && (
            <Checkbox
              label="Move it all the same"
              value={accepted.includes(kind)}
              onChange={(is) =>
                onAccept(is ? [...accepted, kind] : accepted.filter((it) => it !== kind))
              }
            />
          )}
        </Notice>
      ))}
      <Findings findings={effects.map((message) => ({ severity: 'info', message }))} />
    </>
  );
}

/** A new name is checked first, and the package moves once nothing stands in the way. */
export function MoveDialog({ pkg: { ref, repository, name } }: { pkg: Package }): ReactNode {
  const navigate = useNavigate();
  const { bind, values } = useFields({ repository, name });
  const [accepted, setAccepted] = useState<readonly string[]>([]);
  const to = `${values.repository.trim()}/${values.name.trim()}`;
  const check = useTask(() => call('previewMove', { ref, to }));
  const move = useAction('movePackage', async (moved) => {
    closeDialog();
    toast(`Moved to ${moved.to}`);
    await navigate(packageAddress(moved.to), { replace: true, flushSync: true });
  });
  const outlook = check.data?.to === to ? check.data : undefined;
  const isClear = outlook?.obstacles.every(({ kind }) => accepted.includes(kind));
  const accept = ACCEPTABLE_OBSTACLES.filter((kind) => accepted.includes(kind));
  return (
    <FormDialog
      title={`Move or rename ${ref}`}
      description="It keeps its revisions, labels, copies and live objects. The old name leads to the new one."
      submit={isClear ? 'Move' : 'Check'}
      action={isClear ? move : check}
      onSubmit={() =>
        isClear
          ? move.mutate({ ref, to, accept, digest: outlook?.digest ?? undefined })
          : check.mutate()
      }
      onClose={closeDialog}
    >
      <RepositoryField required suggestions={useWritableRepositories()} {...bind('repository')} />
      <TextField label="Name" required {...bind('name', 'to')} />
      {outlook && <Outlook move={outlook} accepted={accepted} onAccept={setAccepted} />}
    </FormDialog>
  );
}
