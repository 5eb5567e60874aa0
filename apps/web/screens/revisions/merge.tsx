import { useState, type ReactNode } from 'react';
import { sideName } from '#contract/phrases.js';
import type { MergeReport } from '#contract/merges.js';
import { useApi } from '../../data/hooks.js';
import { ChangeBox, ChangeRow } from '../../diff/changes.js';
import { Reveal } from '../../diff/reveal.js';
import { Badge, toneOf } from '../../ui/badge.js';
import { FindingsCard } from '../../ui/problem.js';
import { Loaded, Loading } from '../../ui/states.js';
import { count } from '../../ui/text.js';
import { Conflicts } from './conflicts.js';
import { OriginBadge } from './origins.js';
import { SummaryCard, useSummary } from './summary.js';
import { useViewing } from './viewing.js';

type Change = MergeReport['fromUpstream'][number] & { function?: string };

function Changes({
  title,
  changes,
  folded,
}: {
  title: string;
  changes: readonly Change[];
  folded?: boolean;
}): ReactNode {
  if (changes.length === 0) return null;
  return (
    <ChangeBox title={title} subtitle={count(changes.length, 'change')} folded={folded}>
      {changes.map(({ file, resource, path, change, before, after, function: name }, index) => (
        <ChangeRow
          key={index}
          {...{ path, before, after }}
          isText={resource === undefined}
          aside={
            <>
              <span className={path ? 'hint' : undefined}>{resource ?? file}</span>
              {!path && <Badge tone={toneOf(change)}>{change}</Badge>}
              {name && <OriginBadge kind="function" name={name} />}
            </>
          }
        />
      ))}
    </ChangeBox>
  );
}

function Taken({ changes, reveal }: { changes: readonly Change[]; reveal: boolean }): ReactNode {
  const summary = useSummary('merge', reveal);
  const { origin, conflicts } = useViewing().revision;
  const [conflict] = conflicts;
  const side = conflict?.merge ? `“${sideName(conflict, 'upstream')}”` : 'upstream';
  // A carry's report also holds the rebase that came before it.
  const title = origin === 'carry' ? 'Taken into this package' : `Taken from ${side}`;
  if (summary.page.query.isLoading) return <Loading />;
  return (
    <>
      <SummaryCard {...summary} />
      <Changes title={title} changes={changes} folded={summary.isShown} />
    </>
  );
}

export default function Merge(): ReactNode {
  const { id, version, origin } = useViewing().revision;
  const [reveal, setReveal] = useState(false);
  const report = useApi('getMergeReport', { id, reveal }, { fixedTo: version, keepPrevious: true });
  return (
    <>
      <div className="row">
        <Reveal of={report.data} value={reveal} onChange={setReveal} />
      </div>
      <Conflicts report={report} isRevealed={reveal} />
      <Loaded query={report}>
        {({ fromUpstream, fromFunctions, masked, notes }) => (
          <>
            <Changes
              title="Edits of the former upstream that this undoes"
              changes={fromUpstream.filter(({ undoesEdit }) => undoesEdit)}
            />
            <FindingsCard
              title={`${origin === 'carry' ? 'Changes' : 'Upstream changes'} that did not last`}
              findings={masked.map((remark) => ({ ...remark, severity: 'warning' }))}
            />
            <FindingsCard
              title="Notes"
              findings={notes.map((remark) => ({ ...remark, severity: 'info' }))}
            />
            <Taken changes={fromUpstream.filter(({ undoesEdit }) => !undoesEdit)} reveal={reveal} />
            <Changes title="Changed by functions" changes={fromFunctions} folded />
          </>
        )}
      </Loaded>
    </>
  );
}
