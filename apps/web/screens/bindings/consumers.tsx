/** A package's part in bindings: who reads from it, and what it reads. */
import { Cable } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Revision } from '#contract/revisions.js';
import { useApi } from '../../data/hooks.js';
import { usePage } from '../../data/paging.js';
import { LinkButton } from '../../ui/button.js';
import { Notice } from '../../ui/problem.js';
import { Empty } from '../../ui/states.js';
import { PagedTable } from '../../ui/table.js';
import { keyOf, PackageLink, splitRef } from '../../ui/text.js';
import { bindingsAddress } from './address.js';
import { BINDING_COLUMNS, bindingKey } from './columns.js';

const MOST_NAMED = 5;

export function PackageBindings({ packageRef }: { packageRef: string }): ReactNode {
  const consumers = usePage('listBindings', { source: packageRef, values: true });
  const own = usePage(
    'listBindings',
    { ...keyOf(packageRef), values: true },
    { parameter: 'ownCursor' },
  );
  const table = { columns: BINDING_COLUMNS, rowKey: bindingKey, stacks: true };
  return (
    <>
      <PagedTable
        {...table}
        title="Its consumers"
        label="Consumers"
        page={consumers}
        empty={<Empty icon={Cable} title="No package that you can see reads from it" />}
      />
      <PagedTable
        {...table}
        title="What it reads"
        label="Bindings"
        page={own}
        empty={<Empty icon={Cable} title="It has no bindings" />}
      />
    </>
  );
}

/** A reviewer's yes reaches further than the package, where others follow its values. */
export function ConsumersNotice({ revision }: { revision: Revision }): ReactNode {
  const { ref, lifecycle, deletion } = revision;
  const [source] = splitRef(ref);
  const becomesLatest = lifecycle !== 'Published' && deletion?.effect !== 'none';
  const { data } = useApi(
    'listBindings',
    becomesLatest ? { source, limit: MOST_NAMED } : undefined,
  );
  if (!becomesLatest || !data?.items.length) return null;
  const paths = [...new Set(data.items.map((binding) => binding.package))];
  return (
    <Notice
      title="Other packages read values from this one"
      action={
        <LinkButton size="small" to={bindingsAddress(source)}>
          See the consumers
        </LinkButton>
      }
    >
      <p className="row">
        {paths.map((path) => (
          <PackageLink key={path} to={path} />
        ))}
        {data.next && 'and more'}
      </p>
      <p>Each gets a proposal if a value that it reads changes.</p>
    </Notice>
  );
}
