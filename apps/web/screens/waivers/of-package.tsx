import { LockOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Package } from '#contract/packages.js';
import { useOffers } from '../../data/caller.js';
import { Button } from '../../ui/button.js';
import { openDialog } from '../../ui/opened-dialog.js';
import { RequestDialog } from './request.js';
import { WaiverTable } from './table.js';

/** A package may hold waivers, and own the rules that its downstreams' waivers pass. */
export function PackageWaivers({ pkg: { ref, latest, upstream } }: { pkg: Package }): ReactNode {
  const mayAsk = useOffers('requestWaiver', ref);
  return (
    <>
      {mayAsk && latest && upstream && (
        <div className="toolbar">
          <Button icon={LockOpen} onClick={() => openDialog(<RequestDialog id={latest.id} />)}>
            Ask for a waiver
          </Button>
        </div>
      )}
      <WaiverTable title="Its waivers" filter={{ package: ref }} empty="It has asked for none" />
      <WaiverTable
        title="Open waivers of its rules"
        filter={{ blueprint: ref, open: true }}
        parameter="rulesCursor"
        empty="No downstream that you can see has one"
      />
    </>
  );
}
