/** How sources stand against their vendors, for the screens that tell of it. */
import type { ReactNode } from 'react';
import type { Source, SourceSpec } from '#contract/sources.js';
import { useApi, type QueryOptions } from '../../data/hooks.js';
import { Badge, Status } from '../../ui/badge.js';
import { keyOf, None } from '../../ui/text.js';
import { Entry, Panel, ROWS_SHOWN } from '../home/panel.js';
import { sourceAddress } from './address.js';

export const KINDS = { helm: 'Helm chart', git: 'Git release', image: 'Image' } as const;

/** A check that takes no version sends no event. */
export const SOURCE_POLLING: QueryOptions = { pollMs: 15_000 };

/** A moving tag's versions differ only in their digests. */
export function Version({ source: { kind, current } }: { source: Source }): ReactNode {
  if (!current) return <None />;
  const digest = kind === 'image' && current.digest?.replace(/^\w+:/, '').slice(0, 12);
  return digest ? `${current.version} (${digest})` : current.version;
}

export function whyBehind({ newest, newestInRange, range, current, error, spec }: Source): string {
  if (newest !== newestInRange && newestInRange === (current?.version ?? null))
    return `${newest} is outside the range ${range}.`;
  if (!newestInRange) return `No version is in the range ${range}.`;
  if (error) return `${newestInRange} could not be taken.`;
  const { minimumAge } = spec as SourceSpec;
  return `${newestInRange} is ${minimumAge ? `not ${minimumAge} old` : 'not taken'} yet.`;
}

/** Gives the source that writes the package, if it is among the repository's first. */
export function useSourceOf(packageRef: string): { source?: Source; isKnown: boolean } {
  const { repository } = keyOf(packageRef);
  const { data, isFetched } = useApi('listSources', { repository, limit: 100 });
  const source = data?.items.find(({ ref, kind }) => ref === packageRef && kind !== 'image');
  return { source, isKnown: isFetched };
}

export function BehindVendors(): ReactNode {
  return (
    <Panel
      title="Behind their vendor"
      all="/sources?behind=true"
      query={useApi('listSources', { behind: true, limit: ROWS_SHOWN }, SOURCE_POLLING)}
      rows={(sources) =>
        sources.map((source) => (
          <>
            <Entry to={sourceAddress(source)} name={source.ref} about={whyBehind(source)} />
            <Badge tone="warning">
              {source.current?.version ?? 'None'} → {source.newest}
            </Badge>
          </>
        ))
      }
    />
  );
}

export function FailedSources(): ReactNode {
  return (
    <Panel
      title="Sources that fail"
      all="/sources"
      query={useApi('listSources', { limit: 100 }, SOURCE_POLLING)}
      keep={({ error }) => error !== null}
      rows={(sources) =>
        sources.map((source) => (
          <>
            <Entry to={sourceAddress(source)} name={source.ref} about={source.error?.message} />
            <Status state={source.state} />
          </>
        ))
      }
    />
  );
}
