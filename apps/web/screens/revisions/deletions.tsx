/** What a revision deletes in its cluster, and the explicit yes that some of that needs. */
import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useApi } from '../../data/hooks.js';
import { confirmAction } from '../../ui/action-dialog.js';
import { Button } from '../../ui/button.js';
import { Notice } from '../../ui/problem.js';
import { count } from '../../ui/text.js';

interface Affected {
  readonly resource: string;
  readonly outcome: string;
  readonly message?: string;
  readonly unconfirmed?: string;
}

interface DeletionsProps {
  /** This is the revision's id or ref. */
  readonly id: string;
  readonly cluster: string | null;
  readonly objects: readonly Affected[];
  /** By default the title counts the objects. */
  readonly title?: string;
  readonly onConfirmed?: () => unknown;
}

function Objects({ objects }: { objects: readonly Affected[] }): ReactNode {
  return (
    <ul>
      {objects.map(({ resource, message, unconfirmed }, index) => (
        <li key={index}>
          <code>{resource}</code>
          {unconfirmed && ` needs an explicit yes: ${message}`}
        </li>
      ))}
    </ul>
  );
}

export function Deletions(props: DeletionsProps): ReactNode {
  const { id, cluster, objects, onConfirmed } = props;
  const deleted = objects.filter(
    ({ outcome, unconfirmed }) => unconfirmed ?? ['pruned', 'replaced'].includes(outcome),
  );
  const awaited = deleted.filter(({ unconfirmed }) => unconfirmed);
  const mayConfirm = useApi('getRevision', awaited.length > 0 ? { id } : undefined).data?.mayVouch;
  if (deleted.length === 0) return null;
  const confirm = (): void =>
    confirmAction({
      title: `Delete ${count(awaited.length, 'object')} in ${cluster}?`,
      description: "The revision's rollout deletes them, and nothing brings back what they hold.",
      children: <Objects objects={awaited} />,
      submit: 'Confirm deletion',
      danger: true,
      done: 'Confirmed',
      operation: 'confirmDeletions',
      input: () => ({ id, uids: awaited.flatMap(({ unconfirmed }) => unconfirmed ?? []) }),
      onDone: onConfirmed,
    });
  return (
    <Notice
      tone={awaited.length > 0 ? 'danger' : 'warning'}
      title={`${props.title ?? `It deletes ${count(deleted.length, 'object')}`} in ${cluster}`}
      action={
        awaited.length > 0 &&
        mayConfirm && (
          <Button size="small" icon={Trash2} onClick={confirm}>
            Confirm deletions
          </Button>
        )
      }
    >
      <Objects objects={deleted} />
    </Notice>
  );
}
