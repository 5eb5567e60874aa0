/** A lineage is a tree, so it is drawn as nested lists, which a keyboard and a screen reader can walk. */
import './lineage.css';
import type { UseQueryResult } from '@tanstack/react-query';
import { Layers, Minus, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { Output } from '#client/client.js';
import type { Package } from '#contract/packages.js';
import type { RevisionLink } from '#contract/revisions.js';
import type { UpstreamUse } from '#contract/search.js';
import { packageAddress } from '#contract/web.js';
import { useOffers } from '../../data/caller.js';
import { useApi } from '../../data/hooks.js';
import { Badge } from '../../ui/badge.js';
import { Button, LinkButton } from '../../ui/button.js';
import { Card } from '../../ui/page.js';
import { Problem } from '../../ui/problem.js';
import { Loaded } from '../../ui/states.js';
import { Breakable, count, keyOf, RevisionRef, splitRef } from '../../ui/text.js';
import { newUpdateAddress } from '../updates/address.js';

/** A revision shows this many copies. A list with a search serves better for the rest. */
const COPIES = { folded: 3, unfolded: 20 };
/** Older revisions in use start with their copies folded, and the oldest fold into one node. */
const REVISIONS = { open: 2, shown: 5 };

type RevisionUse = UpstreamUse['revisions'][number];

const number = (value: number): string => value.toLocaleString('en');

/** Only a published package can have copies. */
function useCopiesOf({ ref, latest }: Package): UseQueryResult<Output<'summarizeUpstreams'>> {
  const input = { upstream: ref, unpublished: true, limit: 1 };
  return useApi('summarizeUpstreams', latest ? input : undefined);
}

interface BranchProps {
  readonly node: ReactNode;
  /** This colours the edge that leads to the node. */
  readonly isBehind?: boolean;
  /** What the fold's button hides and shows. Without it, there is no button. */
  readonly folds?: string;
  readonly folded?: boolean;
  readonly children?: ReactNode;
}

function Branch({ node, isBehind, folds, folded = false, children }: BranchProps): ReactNode {
  const [isOpen, setOpen] = useState(!folded);
  return (
    <li data-behind={isBehind || undefined}>
      <div className="joint">
        {node}
        {folds && (
          <Button
            size="small"
            icon={isOpen ? Minus : Plus}
            aria-label={folds}
            aria-expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
          />
        )}
      </div>
      {isOpen && children}
    </li>
  );
}

interface NodeProps {
  readonly packageRef: string;
  readonly detail: string;
  readonly isBehind?: boolean;
  readonly isUnpublished?: boolean;
  readonly isCurrent?: boolean;
}

function PackageNode(props: NodeProps): ReactNode {
  const { packageRef, detail, isBehind, isUnpublished, isCurrent } = props;
  const { repository, package: name } = keyOf(packageRef);
  return (
    <Link
      className={isUnpublished ? 'node unpublished' : 'node'}
      to={`${packageAddress(packageRef)}?tab=lineage`}
      aria-current={isCurrent}
    >
      <strong>
        <Breakable text={name} />
      </strong>{' '}
      <span className="row">
        <span className="hint grow">
          {repository} · {detail}
        </span>{' '}
        {isBehind && <Badge tone="warning">Behind</Badge>}
      </span>
    </Link>
  );
}

function Copies({ use }: { use: RevisionUse }): ReactNode {
  const { revision, downstreams, latest } = use;
  const [isUnfolded, setUnfolded] = useState(false);
  // A pile of one would take the room of the copy that it hides.
  const isPiled = downstreams > COPIES.folded + 1;
  const limit = isUnfolded || !isPiled ? COPIES.unfolded : COPIES.folded;
  const query = useApi('listPackages', { upstream: revision.ref, limit }, { keepPrevious: true });
  const pile = (rest: number): ReactNode => (
    <span className="node pile">
      <strong>{rest > 0 ? `${number(rest)} more` : `${downstreams} in all`}</strong>
      <span className="row">
        <button type="button" aria-expanded={isUnfolded} onClick={() => setUnfolded(!isUnfolded)}>
          {isUnfolded ? 'Fold' : `Show ${Math.min(downstreams, COPIES.unfolded) - COPIES.folded}`}
          <span className="unseen"> copies of {revision.ref}</span>
        </button>
        <Link to={`/packages?upstream=${revision.ref}`}>
          List all<span className="unseen"> copies of {revision.ref}</span>
        </Link>
      </span>
    </span>
  );
  return (
    <Loaded query={query}>
      {({ items }) => (
        <ul
          aria-label={`Copies of ${revision.ref}`}
          aria-busy={query.isPlaceholderData || undefined}
          data-behind={!latest || undefined}
        >
          {items.map((copy) => (
            <PackageBranch key={copy.ref} pkg={copy} />
          ))}
          {isPiled && <Branch node={pile(downstreams - items.length)} isBehind={!latest} />}
        </ul>
      )}
    </Loaded>
  );
}

function RevisionBranch({ use, folded }: { use: RevisionUse; folded: boolean }): ReactNode {
  const { revision, downstreams, unpublished = 0, latest } = use;
  const node = (
    <span className="node revision" data-tone={latest ? 'success' : 'warning'}>
      <RevisionRef to={revision} short />{' '}
      <span>
        {number(downstreams)} {latest ? 'up to date' : 'behind'}{' '}
        {unpublished > 0 && <small>{number(unpublished)} unpublished</small>}
      </span>
    </span>
  );
  return (
    <Branch {...{ node, folded }} folds={`Copies of ${revision.ref}`} isBehind={!latest}>
      <Copies use={use} />
    </Branch>
  );
}

function RevisionsInUse({ use }: { use: UpstreamUse }): ReactNode {
  const [isUnfolded, setUnfolded] = useState(false);
  const oldest = use.revisions.slice(REVISIONS.shown);
  const isPiled = oldest.length > 1;
  const shown = isPiled && !isUnfolded ? use.revisions.slice(0, REVISIONS.shown) : use.revisions;
  const behind = oldest.reduce((sum, { downstreams }) => sum + downstreams, 0);
  const pile = (
    <span className="node pile revisions">
      <button type="button" aria-expanded={isUnfolded} onClick={() => setUnfolded(!isUnfolded)}>
        {isUnfolded ? 'Fold' : 'Show'} {number(oldest.length)} older
        <span className="unseen"> revisions</span>
      </button>
      <span className="hint">{number(behind)} behind</span>
    </span>
  );
  return (
    <ul aria-label={`Revisions of ${use.package} that have copies`}>
      {shown.map((each, index) => (
        <RevisionBranch key={each.revision.id} use={each} folded={index >= REVISIONS.open} />
      ))}
      {isPiled && <Branch node={pile} isBehind />}
    </ul>
  );
}

function PackageBranch({ pkg, isCurrent }: { pkg: Package; isCurrent?: boolean }): ReactNode {
  const { ref, latest, outdated } = pkg;
  const use = useCopiesOf(pkg).data?.items[0];
  const detail = [
    latest ? splitRef(latest.ref)[1] : 'unpublished',
    use && !isCurrent && count(use.downstreams, 'copy', 'copies'),
  ];
  return (
    <Branch
      node={
        <PackageNode
          packageRef={ref}
          detail={detail.filter(Boolean).join(' · ')}
          isBehind={outdated}
          isUnpublished={!latest}
          isCurrent={isCurrent}
        />
      }
      isBehind={outdated}
      folds={use && !isCurrent ? `Copies of ${ref}` : undefined}
      folded={!isCurrent}
    >
      {use && <RevisionsInUse use={use} />}
    </Branch>
  );
}

function Ancestor({ revision }: { revision: RevisionLink }): ReactNode {
  const [ref, name] = splitRef(revision.ref);
  const pkg = useApi('getPackage', { ref }).data;
  const newer = pkg?.latest && pkg.latest.id !== revision.id && splitRef(pkg.latest.ref)[1];
  const detail = newer ? `${name}, now at ${newer}` : name;
  return (
    <li data-behind={Boolean(newer) || undefined}>
      <PackageNode packageRef={ref} detail={detail} isBehind={pkg?.outdated} />
    </li>
  );
}

function Ancestors({ upstream }: { upstream: RevisionLink }): ReactNode {
  const further = useApi('listUpstreams', { id: upstream.id, limit: 20 });
  return (
    <Loaded query={further}>
      {({ items }) => (
        <ol aria-label="Upstreams, the oldest first">
          {[upstream, ...items].toReversed().map((revision) => (
            <Ancestor key={revision.id} revision={revision} />
          ))}
        </ol>
      )}
    </Loaded>
  );
}

function titleOf(use: UpstreamUse | undefined): string {
  if (!use) return 'No copies';
  const { downstreams, behind, unpublished } = use;
  const parts = [
    count(downstreams, 'copy', 'copies'),
    behind > 0 ? `${number(behind)} behind` : 'none behind',
    unpublished && `${number(unpublished)} unpublished`,
  ];
  return parts.filter(Boolean).join(', ');
}

export function Lineage({ pkg }: { pkg: Package }): ReactNode {
  const copies = useCopiesOf(pkg);
  const use = copies.data?.items[0];
  // A bulk update rebases only what is published.
  const hasWork = use?.revisions.some((it) => !it.latest && it.downstreams !== it.unpublished);
  const rebase = useOffers('startBulkUpdate') && hasWork && (
    <LinkButton size="small" icon={Layers} to={newUpdateAddress({ upstream: pkg.ref })}>
      Rebase the copies
    </LinkButton>
  );
  return (
    <>
      <Problem error={copies.error} title="The copies could not be read" onRetry={copies.refetch} />
      <Card flush title={copies.data || !pkg.latest ? titleOf(use) : 'Copies'} actions={rebase}>
        <div
          className="lineage"
          tabIndex={0}
          role="group"
          aria-label="Lineage, from the oldest upstream to the copies"
          aria-busy={copies.isLoading || undefined}
        >
          <div>
            {pkg.upstream && <Ancestors upstream={pkg.upstream} />}
            <ul>
              <PackageBranch pkg={pkg} isCurrent />
            </ul>
          </div>
        </div>
      </Card>
    </>
  );
}
