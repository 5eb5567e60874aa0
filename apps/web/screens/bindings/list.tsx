import { Cable } from 'lucide-react';
import type { ReactNode } from 'react';
import { useFilters } from '../../data/filters.js';
import { usePage } from '../../data/paging.js';
import { Segments } from '../../ui/button.js';
import { Page } from '../../ui/page.js';
import { RepositoryFilter } from '../../ui/repositories.js';
import { Empty } from '../../ui/states.js';
import { PagedTable } from '../../ui/table.js';
import { BINDING_COLUMNS, bindingKey } from './columns.js';

export default function BindingList(): ReactNode {
  const [{ repository, ready }, bind] = useFilters('repository', 'ready');
  const input = { repository, ready: ready ? ready === 'true' : undefined, values: true };
  const page = usePage('listBindings', input, { pollMs: 10_000 });
  return (
    <Page
      title="Bindings"
      description="A binding keeps a field at a value from another package, or from a cluster."
    >
      <div className="toolbar">
        <Segments<string | undefined>
          label="Readiness"
          options={[
            [undefined, 'All'],
            ['false', 'Not ready'],
            ['true', 'Ready'],
          ]}
          {...bind('ready')}
        />
        <RepositoryFilter {...bind('repository')} />
      </div>
      <PagedTable
        label="Bindings"
        page={page}
        columns={BINDING_COLUMNS}
        rowKey={bindingKey}
        stacks
        empty={
          <Empty icon={Cable} title="No bindings">
            Publish a package that holds a resource of the kind Binding.
          </Empty>
        }
      />
    </Page>
  );
}
