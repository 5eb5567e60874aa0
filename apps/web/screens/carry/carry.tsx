import '../../diff/diff.css';
import './carry.css';
import { Layers } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Revision } from '#contract/revisions.js';
import { packageAddress, revisionAddress } from '#contract/web.js';
import { useOffers } from '../../data/caller.js';
import { useFilters } from '../../data/filters.js';
import { useApi } from '../../data/hooks.js';
import { Button, LinkButton } from '../../ui/button.js';
import { Page } from '../../ui/page.js';
import { Empty, Loaded, LoadedPage } from '../../ui/states.js';
import { PackageLink, RevisionRef, splitRef } from '../../ui/text.js';
import { newUpdateAddress } from '../updates/address.js';
import { Choice } from './choice.js';
import { StartField } from './start.js';
import { blueprintOf, Targets } from './targets.js';

const TITLE = 'Carry a change';

function CarryPage({ source }: { source: Revision }): ReactNode {
  const [{ from = source.parent?.id, into }, , set] = useFilters('from', 'into');
  const start = useApi('getRevision', from ? { id: from } : undefined);
  const target = useApi('getPackage', into ? { ref: into } : undefined);
  const [own, name] = splitRef(source.ref);
  const toMany = useOffers('startBulkUpdate') && start.data && (
    <LinkButton
      icon={Layers}
      to={newUpdateAddress({
        upstream: blueprintOf(source),
        carryFrom: start.data.ref,
        carryTo: source.ref,
      })}
    >
      Carry all of it to many
    </LinkButton>
  );
  return (
    <Page
      title={TITLE}
      crumbs={[
        ['Packages', '/packages'],
        [own, packageAddress(own)],
        [name, revisionAddress(source.id)],
      ]}
      description={
        <>
          The edits up to <RevisionRef to={source} /> become a draft of another package, which keeps
          its own.
        </>
      }
      actions={toMany}
    >
      {from ? (
        <>
          <div className="card padded columns">
            <StartField source={source} value={start.data} onChange={(id) => set('from', id)} />
            {into && (
              <div className="field">
                <strong>Into</strong>
                <div className="row">
                  <PackageLink to={into} />
                  <Button size="small" onClick={() => set('into')}>
                    Choose another
                  </Button>
                </div>
              </div>
            )}
          </div>
          <Loaded query={start}>
            {({ id }) =>
              into ? (
                <Loaded query={target}>
                  {(pkg) => <Choice key={`${id} ${into}`} from={id} to={source.id} target={pkg} />}
                </Loaded>
              ) : (
                <Targets source={source} onChoose={(ref) => set('into', ref)} />
              )
            }
          </Loaded>
        </>
      ) : (
        <Empty title={`No revision came before ${source.ref}`}>It has no change to carry.</Empty>
      )}
    </Page>
  );
}

export default function Carry(): ReactNode {
  const [{ to }] = useFilters('to');
  const source = useApi('getRevision', to ? { id: to } : undefined);
  if (!to) {
    return (
      <Page title={TITLE}>
        <Empty title="No revision is chosen">Open a published revision, and choose “Carry”.</Empty>
      </Page>
    );
  }
  return (
    <LoadedPage query={source} title={TITLE}>
      {(revision) => <CarryPage key={revision.id} source={revision} />}
    </LoadedPage>
  );
}
