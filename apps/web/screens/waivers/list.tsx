import type { ReactNode } from 'react';
import { useFilters } from '../../data/filters.js';
import { Segments } from '../../ui/button.js';
import { Page } from '../../ui/page.js';
import { WaiverTable } from './table.js';

export default function WaiverList(): ReactNode {
  const [{ show }, bind] = useFilters('show');
  const filter = show === 'waiting' ? { waiting: true } : { open: show !== 'ended' };
  return (
    <Page
      title="Waivers"
      description="A waiver lets one package hold one value in a locked field, until it expires. Ask for one in a draft's Files tab, or on the package's page."
    >
      <div className="toolbar">
        <Segments<string | undefined>
          label="Which waivers"
          options={[
            [undefined, 'Open'],
            ['waiting', 'Waiting for you'],
            ['ended', 'Ended'],
          ]}
          {...bind('show')}
        />
      </div>
      <WaiverTable filter={filter} empty="No such waivers" />
    </Page>
  );
}
