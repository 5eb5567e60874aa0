/** Each dialog holds the group as it was shown, and sends that version. */
import type { ReactNode } from 'react';
import { sleep } from '#client/transport.js';
import { ownLocal, type BulkGroup, type GroupResult } from '#contract/bulk-groups.js';
import type { Conflict } from '#contract/conflicts.js';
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

function report(
  taken: string,
  { accepted, published, held, refused, refusals }: GroupResult,
): void {
  const outcome = tally([
    { name: taken, size: accepted },
    { name: 'published', size: published },
    { name: 'held by a freeze', size: held },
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

export function PassDialog({ id, group: { key, version, held } }: Shown): ReactNode {
  const { bind, values } = useFields({ reason: '' });
  return (
    <ActionDialog
      title={`Publish ${count(held, 'package')} in spite of the freeze?`}
      description={`It covers only the approved proposals of group ${shortKey(key)}. Your reason is kept in the audit log.`}
      submit="Pass the freeze"
      danger
      operation="passBulkGroupFreeze"
      input={() => ({ id, key, version, ...values })}
      onDone={(result) => report('passed', result)}
    >
      <TextArea label="Reason" required {...bind('reason')} />
    </ActionDialog>
  );
}

const POLL_MS = 300;

interface Resolving {
  readonly id: string;
  /** Without a group's key, it is settled in every package that has it open. */
  readonly group?: string;
  readonly version: number;
  readonly resolution: Resolution;
}

/** Workers judge the value after the call has answered, so this waits for their verdict. */
async function resolve({ id, group, version, resolution }: Resolving): Promise<GroupResult> {
  const input = { id, version, resolutions: [resolution] };
  const begun = await (group
    ? call('resolveBulkGroup', { ...input, key: group })
    : call('resolveBulkConflicts', input));
  const holders = async (): Promise<BulkGroup[]> =>
    (await call('listBulkGroups', { id, brief: true })).items.filter(
      ({ key, conflicts }) =>
        key === (group ?? key) && conflicts.some((it) => it.id === resolution.id && !it.resolution),
    );
  let left = await holders();
  for (; left.some(({ counts }) => counts.resolving > 0); left = await holders())
    await sleep(POLL_MS);
  for (const { key } of left) {
    const { items } = await call('listBulkTargets', { id, group: key, outcome: 'conflicted' });
    const stayed = items.find(({ reason }) => reason);
    if (!stayed?.reason) continue;
    const { code, message, results } = stayed.reason;
    const told = `Not resolved in ${stayed.package}. ${capitalized(message)}`;
    throw new ProblemError(code, told, results);
  }
  return begun;
}

export function ResolveDialog(
  props: Resolving & { conflict: Conflict; drafts: number; onDone: () => void },
): ReactNode {
  const { conflict, drafts, resolution, onDone } = props;
  const action = useTask(
    () => resolve(props),
    (result) => {
      closeDialog();
      onDone();
      report('resolved', result);
    },
  );
  const { take, value } = resolution;
  const result = take === 'value' ? value : conflict[take];
  return (
    <FormDialog
      title={`Resolve for ${count(drafts, 'package')}?`}
      description="They then go on as the update does, and join the group of their new change."
      submit="Resolve"
      action={action}
      onSubmit={() => action.mutate()}
      onClose={closeDialog}
    >
      <div className="well stack tight">
        <strong>{conflict.resource ?? conflict.file}</strong>
        {conflict.path && <FieldPath path={conflict.path} />}
        {take === 'local' && ownLocal(conflict) ? (
          <p>Each site keeps its own.</p>
        ) : result === undefined ? (
          <p>It is removed.</p>
        ) : (
          <>
            <p>It becomes:</p>
            <pre>{yamlOf(result)}</pre>
          </>
        )}
      </div>
    </FormDialog>
  );
}
