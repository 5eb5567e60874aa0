/** Each dialog holds the group as it was shown, and sends that version. */
import type { ReactNode } from 'react';
import type { Input, Output } from '#client/client.js';
import { sleep } from '#client/transport.js';
import type { BulkGroup, GroupResult } from '#contract/bulk-groups.js';
import type { Outcome } from '#contract/bulk-updates.js';
import { ProblemError } from '#contract/errors.js';
import { call } from '../../data/call.js';
import { optional, useFields } from '../../data/form.js';
import { useTask } from '../../data/hooks.js';
import { FieldPath } from '../../diff/changes.js';
import type { Resolution } from '../../diff/conflict.js';
import { yamlOf } from '../../diff/lines.js';
import { ActionDialog, InfoDialog } from '../../ui/action-dialog.js';
import { FormDialog } from '../../ui/dialog.js';
import { TextArea } from '../../ui/fields.js';
import { tally } from '../../ui/meter.js';
import { closeDialog, openDialog } from '../../ui/opened-dialog.js';
import { Reason } from '../../ui/reason.js';
import { capitalized, count, PackageLink } from '../../ui/text.js';
import { toast } from '../../ui/toast.js';
import { shortKey } from './groups.js';

interface Shown {
  readonly id: string;
  readonly group: BulkGroup;
}

function report(taken: string, { accepted, published, refused, refusals }: GroupResult): void {
  const outcome = tally([
    { name: taken, size: accepted },
    { name: 'published', size: published },
    { name: 'refused', size: refused },
  ]);
  if (refused === 0) return toast(outcome);
  openDialog(
    <InfoDialog title="Some packages were refused" description={`${outcome}.`} wide>
      <ul className="stack">
        {refusals.map(({ package: ref, reason }) => (
          <li key={ref}>
            <PackageLink to={ref} />
            <Reason {...reason} />
          </li>
        ))}
      </ul>
      {refused > refusals.length && <p className="muted">And {refused - refusals.length} more.</p>}
    </InfoDialog>,
  );
}

const STEPS = {
  Propose: {
    operation: 'proposeBulkGroup',
    members: 'draft',
    taken: 'proposed',
    effect: 'Their drafts go to review.',
  },
  Approve: {
    operation: 'approveBulkGroup',
    members: 'proposed',
    taken: 'approved',
    effect: "Each gets your approval, and is published once it meets its repository's rule.",
  },
  Reject: {
    operation: 'rejectBulkGroup',
    members: 'proposed',
    taken: 'rejected',
    effect: 'Their proposals go back to draft.',
  },
} as const;
export type Step = keyof typeof STEPS;

export function StepDialog({ id, group, step }: Shown & { step: Step }): ReactNode {
  const { operation, members, taken, effect } = STEPS[step];
  const { key, version, counts } = group;
  const { bind, values } = useFields({ comment: '' });
  const isRejection = step === 'Reject';
  return (
    <ActionDialog
      title={`${step} ${count(counts[members], 'package')}?`}
      description={`${effect} None that joins group ${shortKey(key)} from now on is covered.`}
      submit={step}
      danger={isRejection}
      operation={operation}
      input={() => ({ id, key, version, comment: optional(values.comment) })}
      onDone={(result) => report(taken, result)}
    >
      <TextArea
        label={isRejection ? 'Reason' : 'Comment'}
        required={isRejection}
        {...bind('comment')}
      />
    </ActionDialog>
  );
}

const POLL_MS = 300;

/** Workers judge the values after the call has answered, so this waits for their verdict. */
async function resolve(input: Input<'resolveBulkGroup'>): Promise<GroupResult> {
  const begun = await call('resolveBulkGroup', input);
  const members = (outcome: Outcome): Promise<Output<'listBulkTargets'>> =>
    call('listBulkTargets', { id: input.id, group: input.key, outcome });
  while ((await members('pending')).items.length > 0) await sleep(POLL_MS);
  const [stayed] = (await members('conflicted')).items.flatMap(({ package: ref, reason }) =>
    reason ? [{ ref, reason }] : [],
  );
  if (!stayed) return begun;
  const { code, message, results } = stayed.reason;
  throw new ProblemError(code, `Not resolved in ${stayed.ref}. ${capitalized(message)}`, results);
}

export function ResolveDialog(
  props: Shown & { resolutions: Resolution[]; onDone: () => void },
): ReactNode {
  const { id, group, resolutions, onDone } = props;
  const { key, version, counts, conflicts } = group;
  const action = useTask(
    () => resolve({ id, key, version, resolutions }),
    (result) => {
      closeDialog();
      onDone();
      report('resolved', result);
    },
  );
  return (
    <FormDialog
      title={`Resolve for ${count(counts.draft, 'package')}?`}
      description="They then go on as the update does, and join the group of their new change."
      submit="Resolve"
      action={action}
      onSubmit={() => action.mutate()}
      onClose={closeDialog}
    >
      {resolutions.map(({ id: conflictId, take, value }) => {
        const conflict = conflicts.find((each) => each.id === conflictId);
        const result = take === 'value' ? value : conflict?.[take];
        return (
          <div key={conflictId} className="well stack tight">
            <strong>{conflict?.resource ?? conflict?.file}</strong>
            {conflict?.path && <FieldPath path={conflict.path} />}
            {result === undefined ? <p>It is removed.</p> : <pre>{yamlOf(result)}</pre>}
          </div>
        );
      })}
    </FormDialog>
  );
}
