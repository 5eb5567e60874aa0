import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { Finding } from '#contract/common.js';
import { sideName } from '#contract/phrases.js';
import type { Conflict } from '#contract/conflicts.js';
import type { MergeReport } from '#contract/merges.js';
import type { Revision } from '#contract/revisions.js';
import { revisionAddress } from '#contract/web.js';
import { useAction } from '../../data/hooks.js';
import { ConflictCard, type Resolution } from '../../diff/conflict.js';
import { Button, LinkButton, TaskButton } from '../../ui/button.js';
import { Findings, Notice, Problem } from '../../ui/problem.js';
import { openConflicts } from '../../ui/revisions.js';
import { count } from '../../ui/text.js';
import { filesAddress } from './addresses.js';
import { isWithin } from './origins.js';
import { useViewing } from './viewing.js';

function sidesOf(conflict: Conflict | undefined): Partial<Conflict> {
  if (!conflict) return {};
  const { base, upstream, local } = conflict;
  return { base, upstream, local };
}

function errorsOf({ render }: Revision): Finding[] {
  return render.status === 'Failed'
    ? render.results.filter(({ severity }) => severity === 'error')
    : [];
}

function liesAt(finding: Finding, { file, resource, path }: Conflict): boolean {
  const isInResource = resource === undefined || finding.resource === resource;
  return finding.file === file && isInResource && isWithin(finding.path, path);
}

/** With no conflict open, a draft may still not be fit to propose. */
function Outcome({ revision }: { revision: Revision }): ReactNode {
  const { id, conflicts, render } = revision;
  const navigate = useNavigate();
  const title = conflicts.length > 0 ? 'Every conflict is settled' : 'It merged with no conflicts';
  const hasFailed = render.status === 'Failed';
  if (hasFailed || render.blockers.length > 0) {
    return (
      <Notice
        tone={hasFailed ? 'danger' : 'warning'}
        title={`${title}, but ${hasFailed ? 'its render fails' : "it can't be proposed yet"}`}
      >
        <Findings
          findings={[...errorsOf(revision), ...render.blockers]}
          onOpen={(at) => void navigate(filesAddress(id, at))}
        />
      </Notice>
    );
  }
  const review = (
    <LinkButton size="small" to={revisionAddress(id)}>
      Review the changes
    </LinkButton>
  );
  return <Notice tone="success" title={title} action={review} />;
}

interface Props {
  readonly report: UseQueryResult<MergeReport>;
  readonly isRevealed: boolean;
}

export function Conflicts({ report, isRevealed }: Props): ReactNode {
  const { revision, catchUp } = useViewing();
  const { id, version, conflicts, actions } = revision;
  const open = openConflicts(revision);
  const mayResolve = actions.includes('edit');
  const resolve = useAction('resolveConflicts', catchUp);
  const accept = useAction('acceptConflicts', catchUp);
  // A side is chosen only with the draft's present values in sight.
  const busy = resolve.isPending || accept.isPending || !report.data || report.isPlaceholderData;
  const held = new Map(report.data?.inDraft?.map((each) => [each.id, each]));
  const revealed = isRevealed ? report.data?.conflicts : undefined;
  const send = (resolutions: Resolution[]): void => resolve.mutate({ id, version, resolutions });
  const untouched = open.filter((conflict) => !held.has(conflict.id));
  const edited = open.length - untouched.length;
  // A carry that followed an upgrade has the conflicts of two merges, whose sides differ.
  const labelOf = (take: 'local' | 'upstream'): string => {
    const [name, ...others] = new Set(untouched.map((conflict) => sideName(conflict, take)));
    if (name && others.length === 0) return `Take “${name}”`;
    if (take === 'local') return 'Keep local';
    return others.length > 0 ? 'Take the incoming side' : 'Take upstream';
  };
  const takeAll = (take: 'local' | 'upstream'): ReactNode =>
    untouched.length > 1 && (
      <Button
        size="small"
        disabled={busy}
        onClick={() => send(untouched.map(({ id }) => ({ id, take })))}
      >
        {labelOf(take)} for {edited > 0 ? `the other ${untouched.length}` : 'all'}
      </Button>
    );
  const lastId = resolve.variables?.resolutions[0]?.id;
  if (report.isLoading) return null;
  return (
    <>
      {open.length > 0 ? (
        <Notice
          tone="warning"
          title={`${count(open.length, 'conflict')} to resolve`}
          action={
            mayResolve && (
              <>
                {takeAll('upstream')}
                {takeAll('local')}
                <TaskButton size="small" task={accept} input={{ id, version }}>
                  Accept the draft as it is
                </TaskButton>
              </>
            )
          }
        >
          {edited > 0
            ? `The draft has changed at ${edited} of them since the merge.`
            : mayResolve &&
              'Pick a side for each. Or edit the files by hand, and then accept the draft as it is.'}
        </Notice>
      ) : (
        <Outcome revision={revision} />
      )}
      <Problem error={accept.error} />
      {conflicts.map((conflict) => (
        <div key={conflict.id} className="stack tight">
          {conflict.id === lastId && <Problem error={resolve.error} />}
          <ConflictCard
            conflict={{ ...conflict, ...sidesOf(revealed?.find(({ id }) => id === conflict.id)) }}
            held={held.get(conflict.id)}
            faults={errorsOf(revision).filter((finding) => liesAt(finding, conflict))}
            busy={busy}
            {...(mayResolve && {
              onResolve: (resolution) => send([resolution]),
              onKeep: () => accept.mutate({ id, version, conflicts: [conflict.id] }),
            })}
          />
        </div>
      ))}
    </>
  );
}
