import { useState, type ReactNode } from 'react';
import type { Package } from '#contract/packages.js';
import type { Revision } from '#contract/revisions.js';
import { useApi } from '../../data/hooks.js';
import { Badge } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { SearchFilter } from '../../ui/fields.js';
import { Card } from '../../ui/page.js';
import { Empty, Loaded } from '../../ui/states.js';
import { PackageLink, splitRef } from '../../ui/text.js';
import { useMayDraft } from '../packages/open-drafts.js';

const MOST_OF_A_KIND = 12;

interface Props {
  readonly source: Revision;
  readonly onChoose: (ref: string) => void;
}

export function blueprintOf({ upstream }: Pick<Package, 'upstream'>): string | undefined {
  return upstream ? splitRef(upstream.ref)[0] : undefined;
}

function relationOf(target: Package, source: Revision): string | undefined {
  const blueprint = blueprintOf(source);
  if (target.ref === blueprint) return 'Blueprint';
  if (blueprintOf(target) === splitRef(source.ref)[0]) return 'Copy';
  return blueprint && blueprintOf(target) === blueprint ? 'Sibling' : undefined;
}

function Target({ target, source, onChoose }: Props & { target: Package }): ReactNode {
  const { ref } = target;
  const relation = relationOf(target, source);
  return (
    <li data-row>
      <div className="grow row">
        <PackageLink to={ref} />
        {relation && <Badge>{relation}</Badge>}
      </div>
      {useMayDraft(ref) ? (
        <Button size="small" aria-label={`Choose ${ref}`} onClick={() => onChoose(ref)}>
          Choose
        </Button>
      ) : (
        <span className="hint">Read only</span>
      )}
    </li>
  );
}

/** Lists the source's siblings, its blueprint and its copies, and then any other package. */
export function Targets({ source, onChoose }: Props): ReactNode {
  const [search, setSearch] = useState('');
  const [own, blueprint] = [splitRef(source.ref)[0], blueprintOf(source)];
  const input = { search: search || undefined, limit: MOST_OF_A_KIND };
  const kept = { keepPrevious: true };
  const siblings = useApi(
    'listPackages',
    blueprint ? { ...input, upstream: blueprint } : undefined,
    kept,
  );
  const above = useApi('getPackage', blueprint ? { ref: blueprint } : undefined);
  const copies = useApi('listPackages', { ...input, upstream: own }, kept);
  const others = useApi('listPackages', input, kept);
  const found = [
    ...(siblings.data?.items ?? []),
    ...(above.data?.ref.toLowerCase().includes(search.toLowerCase()) ? [above.data] : []),
    ...(copies.data?.items ?? []),
    ...(others.data?.items ?? []),
  ].filter(({ ref, latest }) => latest && ref !== own);
  const targets = [...new Map(found.map((each) => [each.ref, each])).values()];
  return (
    <Card flush title="Into which package?">
      <div className="padded">
        <SearchFilter label="Search packages" value={search} onChange={setSearch} />
      </div>
      <Loaded<unknown>
        query={[siblings, above, copies].find(({ isLoading }) => isLoading) ?? others}
      >
        {() =>
          targets.length > 0 ? (
            <ul className="list">
              {targets.map((target) => (
                <Target key={target.ref} {...{ target, source, onChoose }} />
              ))}
              {others.data?.next && (
                <li className="hint">There are more. Search for one by name.</li>
              )}
            </ul>
          ) : (
            <Empty title="No other published package matches" />
          )
        }
      </Loaded>
    </Card>
  );
}
