import './diff.css';
import { Check, PencilLine } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Input } from '#client/client.js';
import { sideName } from '#contract/phrases.js';
import type { Conflict } from '#contract/conflicts.js';
import type { Finding } from '#contract/common.js';
import type { MergeReport } from '#contract/merges.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Form, TextArea } from '../ui/fields.js';
import { Findings } from '../ui/problem.js';
import { capitalized, sentence } from '../ui/text.js';
import { FieldPath } from './changes.js';
import { valueOf, yamlOf } from './lines.js';

export type Resolution = Input<'resolveConflicts'>['resolutions'][number];

export type DraftValue = NonNullable<MergeReport['inDraft']>[number];

const SETTLED = {
  local: 'Kept local',
  upstream: 'Took upstream',
  value: 'Set to another value',
  accepted: 'Accepted as it stood',
  policy: 'Settled by the policy',
};

function settledAs(conflict: Conflict, resolution: keyof typeof SETTLED): string {
  const isSide = resolution === 'local' || resolution === 'upstream';
  const name = isSide && sideName(conflict, resolution);
  return name ? `Took “${name}”` : SETTLED[resolution];
}

/** Whether the conflict is over a file's own text, or over whole lines of a string. */
function isText({ resource, path, part, base, upstream, local }: Conflict): boolean {
  const values = [base, upstream, local].filter((value) => value !== undefined);
  if (!values.every((value) => typeof value === 'string')) return false;
  if (resource === undefined && path === undefined) return true;
  return part !== undefined && values.every((value) => value.endsWith('\n'));
}

function textOf(conflict: Conflict, value: unknown): string {
  return isText(conflict) && typeof value === 'string' ? value : yamlOf(value);
}

interface Props {
  readonly conflict: Conflict;
  /** Someone who may only look has none. */
  readonly onResolve?: (resolution: Resolution) => void;
  readonly busy?: boolean;
  /** This side is picked but not yet sent, where several are sent together. */
  readonly picked?: Resolution['take'];
  /** The draft holds this, where that is not the side which the conflict took. */
  readonly held?: DraftValue;
  /** Settles the conflict with what the draft holds. */
  readonly onKeep?: () => void;
  /** These errors of the draft's render lie at the conflict. */
  readonly faults?: readonly Finding[];
  /** Where many packages have the conflict, this shows their various local sides. */
  readonly ownLocal?: ReactNode;
  readonly footer?: ReactNode;
}

function OtherValue({
  conflict,
  held,
  ownLocal,
  onResolve,
  busy,
  onCancel,
}: Props & { onCancel: () => void }): ReactNode {
  const { id, took, part } = conflict;
  const typedAs = (value: unknown): string => (value === undefined ? '' : textOf(conflict, value));
  // For a part, the draft's value may be the whole list or text, which must not be put in its place.
  const [text, setText] = useState(
    typedAs(
      held && !held.side && !part
        ? held.value
        : conflict[ownLocal ? 'upstream' : (held?.side ?? took)],
    ),
  );
  const [error, setError] = useState<string>();
  const submit = (): void => {
    try {
      const value: unknown = text === '' ? undefined : isText(conflict) ? text : valueOf(text);
      setError(undefined);
      const side = (['local', 'upstream'] as const).find(
        (each) => typedAs(conflict[each]) === text,
      );
      onResolve?.(side && held ? { id, take: side } : { id, take: 'value', value });
    } catch (fault) {
      setError((fault as Error).message);
    }
  };
  const hint = `${isText(conflict) ? 'As text' : 'As YAML'}. Leave it empty to remove it.`;
  return (
    <Form onSubmit={submit}>
      <TextArea label="Value" code autoFocus value={text} onChange={setText} {...{ hint, error }} />
      <div className="row">
        <Button type="submit" kind="primary" size="small" busy={busy}>
          Use this value
        </Button>
        <Button size="small" onClick={onCancel}>
          Cancel
        </Button>
      </div>
    </Form>
  );
}

function Value({ conflict, value }: { conflict: Conflict; value: unknown }): ReactNode {
  if (value === undefined) return <p className="muted grow">Absent</p>;
  return (
    <pre tabIndex={0} className="grow">
      {textOf(conflict, value)}
    </pre>
  );
}

function Standing({ conflict, held, faults }: Props): ReactNode {
  const { resolution } = conflict;
  if (!resolution) return <Badge tone="warning">Open</Badge>;
  if (faults?.length) return <Badge tone="danger">Fails the render</Badge>;
  const isChanged = held && (resolution === 'local' || resolution === 'upstream');
  return (
    <Badge tone="success" icon={Check}>
      {isChanged ? 'Settled, then changed' : settledAs(conflict, resolution)}
    </Badge>
  );
}

export function ConflictCard(props: Props): ReactNode {
  const { conflict, busy, picked, held, onKeep, ownLocal, footer, faults = [] } = props;
  const { id, file, resource, path, part, reason, took, resolution } = conflict;
  const onResolve = resolution === 'policy' ? undefined : props.onResolve;
  // The form closes once its value is in the draft.
  const state = `${resolution} ${yamlOf(held ?? null)}`;
  const [typingAt, setTypingAt] = useState<string>();
  const inDraft = held ? held.side : resolution === 'value' ? null : took;
  const isOther = held?.side === null;
  const stands = picked ?? (resolution && faults.length === 0 ? inDraft : undefined);
  return (
    <section
      className="card conflict"
      aria-label={`Conflict at ${path ?? resource ?? file}${part ? `, ${part}` : ''}`}
    >
      <div className="card-head">
        <div className="grow row">
          <strong>{resource ?? file}</strong>
          {resource && <span className="muted">{file}</span>}
        </div>
        <Standing {...props} />
      </div>
      <div className="padded stack">
        <div>
          {path && <FieldPath path={path} />}
          {part && (
            <p>
              Only <code>{part}</code>; the other changes are merged.
            </p>
          )}
          <p className="muted">{capitalized(reason)}</p>
        </div>
        {isOther && (
          <div className="side" data-stands={stands === null || undefined}>
            <strong>In the draft now</strong>
            <Value conflict={conflict} value={held.value} />
            {onKeep && !resolution && (
              <div>
                <Button size="small" kind="primary" disabled={busy} onClick={onKeep}>
                  Keep this
                </Button>
              </div>
            )}
          </div>
        )}
        <Findings findings={faults} />
        <div className="sides">
          {(['base', 'upstream', 'local'] as const).map((side) => (
            <div key={side} className="side" data-stands={stands === side || undefined}>
              <div className="row">
                <strong className="grow">{sideName(conflict, side) ?? sentence(side)}</strong>
                {side === inDraft && <span className="hint">in the draft now</span>}
              </div>
              {side === 'local' && ownLocal ? (
                ownLocal
              ) : (
                <Value conflict={conflict} value={conflict[side]} />
              )}
              {onResolve && side !== 'base' && !(resolution && side === inDraft) && (
                <Button
                  size="small"
                  disabled={busy}
                  icon={picked === side ? Check : undefined}
                  onClick={() => onResolve({ id, take: side })}
                >
                  {side === 'local' && ownLocal
                    ? "Keep each site's own"
                    : conflict.merge
                      ? `${isOther ? 'Replace with' : 'Take'} this`
                      : isOther
                        ? `Replace with ${side}`
                        : side === 'upstream'
                          ? 'Take upstream'
                          : inDraft === side
                            ? 'Keep local'
                            : 'Take local'}
                </Button>
              )}
            </div>
          ))}
        </div>
        {onResolve &&
          (typingAt === state ? (
            <OtherValue {...props} onCancel={() => setTypingAt(undefined)} />
          ) : (
            <div>
              <Button
                kind="quiet"
                size="small"
                icon={PencilLine}
                onClick={() => setTypingAt(state)}
              >
                Use another value
              </Button>
            </div>
          ))}
        {footer && <div className="row">{footer}</div>}
      </div>
    </section>
  );
}
