import { GitMerge } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { ownLocal, type BulkSummaryLine } from '#contract/bulk-groups.js';
import { ConflictCard, type Resolution } from '../../diff/conflict.js';
import { useOffers } from '../../data/caller.js';
import { Button } from '../../ui/button.js';
import { openDialog } from '../../ui/opened-dialog.js';
import { count, PackageLink } from '../../ui/text.js';
import { ResolveDialog } from './group-steps.js';
import { localText } from './groups.js';

/** A group's table has a long value whole. */
const MOST_CHARACTERS = 160;

const cut = (text: string): string =>
  text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text;

type OpenConflict = Pick<BulkSummaryLine, 'packages' | 'drafts' | 'examples'> & {
  readonly conflict: NonNullable<BulkSummaryLine['conflict']>;
};

function OwnValues({ examples, packages }: OpenConflict): ReactNode {
  const rest = packages - examples.length;
  return (
    <div className="grow own-values">
      {examples.map(({ package: ref, local }) => (
        <div key={ref}>
          <PackageLink to={ref} /> <code>{cut(localText(local))}</code>
        </div>
      ))}
      {rest > 0 && <p className="hint">And {rest} more, in each group's table.</p>}
    </div>
  );
}

interface Props {
  readonly id: string;
  /** With a group's key, they are settled for only its members. */
  readonly group?: string;
  readonly version: number;
  readonly conflicts: readonly OpenConflict[];
}

/** Each conflict is shown once, and settled for every package that has it. */
export function Conflicts({ id, group, version, conflicts }: Props): ReactNode {
  const [picks, setPicks] = useState<Record<string, Resolution>>({});
  const mayEdit = useOffers('resolveBulkConflicts');
  return conflicts.map((open, at) => {
    const { conflict, packages, drafts } = open;
    const pick = picks[conflict.id];
    const canResolve = mayEdit && drafts > 0;
    const onDone = (): void => setPicks(({ [conflict.id]: _, ...others }) => others);
    const resolve = (): void =>
      pick &&
      openDialog(
        <ResolveDialog {...{ id, group, version, conflict, drafts, onDone }} resolution={pick} />,
      );
    return (
      <ConflictCard
        key={`${conflict.id} ${conflicts.findIndex((it) => it.conflict.id === conflict.id) - at}`}
        conflict={conflict}
        picked={pick?.take}
        ownLocal={ownLocal(conflict) ? <OwnValues {...open} /> : undefined}
        onResolve={canResolve ? (made) => setPicks({ ...picks, [made.id]: made }) : undefined}
        footer={
          <>
            <span className="muted grow">In {count(packages, 'package')}</span>
            {canResolve && (
              <Button
                kind="primary"
                size="small"
                icon={GitMerge}
                disabled={!pick}
                onClick={resolve}
              >
                Resolve for {drafts.toLocaleString('en')}
              </Button>
            )}
          </>
        }
      />
    );
  });
}
