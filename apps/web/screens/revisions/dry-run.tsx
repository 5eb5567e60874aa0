import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { useOffers } from '../../data/caller.js';
import { useAction, useApi } from '../../data/hooks.js';
import { ChangeBox, ChangeRow } from '../../diff/changes.js';
import { TaskButton } from '../../ui/button.js';
import { Findings, Notice, Problem } from '../../ui/problem.js';
import { Loaded } from '../../ui/states.js';
import { capitalized } from '../../ui/text.js';
import { filesAddress } from './addresses.js';
import { Deletions } from './deletions.js';
import { useViewing } from './viewing.js';

const TONES = { Passed: 'success', Pending: 'info', Failed: 'danger' } as const;

/** What the repository's cluster said it would do with the revision. */
export default function DryRun(): ReactNode {
  const { id, ref, publishedAt } = useViewing().revision;
  const navigate = useNavigate();
  const query = useApi('getDryRunCheck', { id });
  const rerun = useAction('rerunDryRunCheck');
  const again = useOffers('rerunDryRunCheck', ref) && !publishedAt && (
    <TaskButton size="small" icon={RefreshCw} task={rerun} input={{ id }}>
      Run again
    </TaskButton>
  );
  return (
    <Loaded query={query}>
      {({ cluster, status, summary, results, resources }) => (
        <>
          <Problem error={rerun.error} />
          <Notice tone={TONES[status]} title={capitalized(summary)} action={again}>
            <Findings findings={results} onOpen={(at) => void navigate(filesAddress(id, at))} />
          </Notice>
          {!publishedAt && <Deletions {...{ id, cluster }} objects={resources} />}
          {resources.map(({ resource, file, outcome, fields, message }) => (
            <ChangeBox
              key={`${file} ${resource}`}
              title={resource}
              subtitle={file || message}
              change={outcome}
            >
              {fields.length > 0 &&
                fields.map(({ path, before, after }, index) => (
                  <ChangeRow key={index} {...{ path, before, after }} />
                ))}
            </ChangeBox>
          ))}
        </>
      )}
    </Loaded>
  );
}
