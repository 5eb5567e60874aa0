/** The buttons for the steps that the server offers. No rule about them is stated here. */
import {
  Check,
  Copy,
  Forward,
  GitPullRequestArrow,
  History,
  RefreshCw,
  Snowflake,
  Trash2,
  Undo2,
  X,
  type LucideIcon,
} from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { Revision } from '#contract/revisions.js';
import { packageAddress, revisionAddress } from '#contract/web.js';
import { call } from '../../data/call.js';
import { useOffers } from '../../data/caller.js';
import { fieldsOf, optional } from '../../data/form.js';
import { useTask } from '../../data/hooks.js';
import { useKept } from '../../data/kept.js';
import { Button, LinkButton } from '../../ui/button.js';
import { FormDialog } from '../../ui/dialog.js';
import { TextArea, TextField } from '../../ui/fields.js';
import { Menu, MenuItem } from '../../ui/menu.js';
import { Notice } from '../../ui/problem.js';
import { count, splitRef } from '../../ui/text.js';
import { toast } from '../../ui/toast.js';
import { useEdits } from '../editor/edits.js';
import { CloneDialog } from '../packages/clone.js';
import { EditButton } from '../packages/edit.js';
import { useMayDraft } from '../packages/open-drafts.js';
import type { Viewing } from './viewing.js';

interface Given {
  readonly id: string;
  readonly digest: string;
  readonly comment?: string;
}

interface Step {
  readonly label: string;
  readonly icon: LucideIcon;
  readonly place: 'primary' | 'plain' | 'menu';
  readonly explanation: string;
  readonly done: string;
  readonly danger?: boolean;
  readonly comment?: 'Comment' | 'Reason';
  readonly take: (
    given: Given,
    proposal: { title?: string; reviewers?: string[] },
  ) => Promise<Revision>;
}

/** The buttons stand in this order. */
const STEPS: Record<string, Step> = {
  refresh: {
    label: 'Refresh',
    icon: RefreshCw,
    place: 'plain',
    explanation: "Merges the package's latest revision into this one, as a draft.",
    done: 'Refreshed',
    take: ({ id }) => call('refreshRevision', { id }),
  },
  reject: {
    label: 'Reject',
    icon: X,
    place: 'plain',
    explanation: 'It goes back to its authors, with your reason.',
    done: 'Rejected',
    danger: true,
    comment: 'Reason',
    take: ({ comment = '', ...given }) => call('rejectRevision', { ...given, comment }),
  },
  propose: {
    label: 'Propose',
    icon: GitPullRequestArrow,
    place: 'primary',
    explanation: 'It goes to review, and can be withdrawn until it is published.',
    done: 'Proposed',
    comment: 'Comment',
    take: (given, proposal) => call('proposeRevision', { ...given, ...proposal }),
  },
  approve: {
    label: 'Approve',
    icon: Check,
    place: 'primary',
    explanation:
      'You approve the content that this page shows. The approval that meets the rule publishes it.',
    done: 'Approved',
    comment: 'Comment',
    take: (given) => call('approveRevision', given),
  },
  'approve-deletion': {
    label: 'Approve deletion',
    icon: Trash2,
    place: 'plain',
    explanation: 'The approval that meets the rule carries out the deletion, for good.',
    done: 'Approved the deletion of',
    danger: true,
    comment: 'Comment',
    take: (given) => call('approveDeletion', given),
  },
  'pass-freeze': {
    label: 'Pass the freeze',
    icon: Snowflake,
    place: 'plain',
    explanation: 'This one proposal goes through now. Your reason is kept in the audit log.',
    done: 'Passed the freeze for',
    danger: true,
    comment: 'Reason',
    take: ({ comment: reason = '', ...given }) => call('passFreeze', { ...given, reason }),
  },
  withdraw: {
    label: 'Withdraw',
    icon: Undo2,
    place: 'menu',
    explanation: 'Takes the proposal back from review.',
    done: 'Withdrew',
    take: (given) => call('withdrawRevision', given),
  },
  rollback: {
    label: 'Roll back to this',
    icon: History,
    place: 'menu',
    explanation:
      'Proposes a copy of it as a new revision, and publishes that if your approval meets the rule.',
    done: 'Proposed',
    comment: 'Comment',
    take: ({ id, comment }) => call('rollbackRevision', { id, comment }),
  },
  'propose-deletion': {
    label: 'Propose deletion',
    icon: Trash2,
    place: 'menu',
    explanation: 'It is deleted once that is approved.',
    done: 'Proposed deleting',
    danger: true,
    comment: 'Comment',
    take: (given) => call('proposeDeletion', given),
  },
  discard: {
    label: 'Discard',
    icon: Trash2,
    place: 'menu',
    explanation: "Deletes this draft. It can't be brought back.",
    done: 'Discarded',
    danger: true,
    take: (given) => call('discardRevision', given),
  },
};

/** A step carries the digest of the diff on the screen. A published revision's own never changes. */
function seenDigest({ revision, diff }: Viewing): string {
  return !revision.publishedAt && diff.data ? diff.data.reviewDigest : revision.reviewDigest;
}

function StepDialog({
  step,
  viewing,
  onClose,
}: {
  step: Step;
  viewing: Viewing;
  onClose: () => void;
}): ReactNode {
  const { revision, catchUp } = viewing;
  const { id, ref } = revision;
  const navigate = useNavigate();
  const [digest] = useState(seenDigest(viewing));
  const isDeleting = [
    STEPS['propose-deletion'],
    STEPS['approve-deletion'],
    STEPS['pass-freeze'],
  ].includes(step);
  const [effect] = useState(isDeleting ? revision.deletion?.message : undefined);
  const fresh = {
    comment: '',
    title: revision.title ?? '',
    reviewers: revision.reviewers.join(', '),
  };
  const [typed = fresh, keep] = useKept<typeof fresh>(`step.${id}.${step.label}`);
  const { bind, values } = fieldsOf(typed, keep);
  const close = (): void => {
    keep(undefined);
    onClose();
  };
  const showLatest = (): void => {
    onClose();
    catchUp();
    void navigate(revisionAddress(id));
  };
  const unsaved = useEdits(id).size;
  const proposal = {
    title: optional(values.title),
    reviewers: values.reviewers.split(/[\s,]+/).filter(Boolean),
  };
  const task = useTask(
    () => step.take({ id, digest, comment: optional(values.comment) }, proposal),
    async (result) => {
      const isNewlyPublished = result.publishedAt && result.publishedAt !== revision.publishedAt;
      toast(`${isNewlyPublished ? 'Published' : step.done} ${result.ref}`);
      close();
      if (result.lifecycle === 'Deleted') {
        // With its only revision, or in a retirement, the package goes too.
        return navigate(
          revision.parent && !revision.deletion?.retirement
            ? packageAddress(splitRef(ref)[0])
            : '/packages',
          {
            flushSync: true,
          },
        );
      }
      if (result.digest !== revision.digest || step === STEPS.refresh) catchUp();
      if (result.id !== id || step === STEPS.propose) await navigate(revisionAddress(result.id));
    },
  );
  const isOvertaken = !task.isPending && (viewing.hasChanged || digest !== seenDigest(viewing));
  return (
    <FormDialog
      title={`${step.label.replace(/ this$/, '')}: ${ref}`}
      description={step.explanation}
      submit={step.label}
      danger={step.danger}
      action={task}
      onSubmit={() => task.mutate()}
      onClose={close}
    >
      {isOvertaken && (
        <Notice
          tone="warning"
          title="It has changed since you saw it"
          action={
            <Button size="small" onClick={showLatest}>
              Show the latest
            </Button>
          }
        >
          {step.comment && 'What you have typed here is kept.'}
        </Notice>
      )}
      {effect && <Notice tone="warning" title={effect} />}
      {step === STEPS.propose && (
        <>
          {unsaved > 0 && (
            <Notice
              tone="warning"
              title={`Your unsaved edits to ${count(unsaved, 'file')} are not part of it`}
            />
          )}
          <TextField label="Title" {...bind('title')} hint="What reviewers see first" />
          <TextField
            label="Reviewers"
            {...bind('reviewers')}
            hint="Optional: users, and groups as group:NAME"
          />
        </>
      )}
      {step.comment && (
        <TextArea label={step.comment} required={step.comment === 'Reason'} {...bind('comment')} />
      )}
    </FormDialog>
  );
}

export function Steps(viewing: Viewing): ReactNode {
  const { revision, diff } = viewing;
  const [open, setOpen] = useState<Step | 'clone'>();
  const [shown, setShown] = useState<Step | 'clone'>();
  const close = (): void => {
    setOpen(undefined);
    setShown(undefined);
  };
  // A dialog keeps the digest that it opens with. Just after a write, only the diff will have it.
  const isDigestKnown = diff.isFetched || revision.publishedAt !== null;
  if (isDigestKnown && shown !== open) setShown(open);
  const offered = Object.entries(STEPS).flatMap(([name, step]) =>
    revision.actions.includes(name) ? step : [],
  );
  const inMenu = offered.filter(({ place }) => place === 'menu');
  const mayEdit = useMayDraft(splitRef(revision.ref)[0]) && revision.lifecycle === 'Published';
  const mayClone = useOffers('createRevision') && revision.publishedAt !== null;
  return (
    <>
      {mayClone && (
        <Button icon={Copy} onClick={() => setOpen('clone')}>
          Clone
        </Button>
      )}
      {mayClone && revision.parent && (
        <LinkButton icon={Forward} to={`/carry?to=${revision.id}`}>
          Carry
        </LinkButton>
      )}
      {mayEdit && <EditButton source={revision} />}
      {offered.map(
        (step) =>
          step.place !== 'menu' && (
            <Button
              key={step.label}
              kind={step.place}
              icon={step.icon}
              // Nobody approves what they have not been shown.
              disabled={(step === STEPS.approve || step === STEPS['pass-freeze']) && !diff.data}
              busy={open === step && shown !== step}
              onClick={() => setOpen(step)}
            >
              {step.label}
            </Button>
          ),
      )}
      {inMenu.length > 0 && (
        <Menu>
          {inMenu.map((step) => (
            <MenuItem
              key={step.label}
              icon={step.icon}
              danger={step.danger}
              onSelect={() => setOpen(step)}
            >
              {step.label}
            </MenuItem>
          ))}
        </Menu>
      )}
      {shown === 'clone' ? (
        <CloneDialog upstream={revision} onClose={close} />
      ) : (
        shown && <StepDialog step={shown} viewing={viewing} onClose={close} />
      )}
    </>
  );
}
