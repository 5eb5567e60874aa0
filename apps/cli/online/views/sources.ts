import type { Release, Source, SourceSpec } from '#contract/sources.js';
import { printAsSpelt } from '#json/numbers.js';
import { listLines, recordLines, section } from './values.js';

export function madeUpLines(madeUp: Release['madeUp']): string[] {
  return section(
    'The chart makes these up. They are kept from version to version, and all copies share them',
    madeUp.map(({ resource, path }) => `${resource}: ${path}`),
  );
}

export function sourceLines(source: Source): string[] {
  const { ref, kind, address, range, state, current, revision, newest, update, error } = source;
  const values = (source.spec as SourceSpec).helm?.values;
  return [
    ...recordLines({
      source: ref,
      [kind]: address,
      ...{ range, state, version: current?.version, digest: current?.digest, revision, newest },
      ...{ checked: source.checkedAt, update, error: error && `${error.code}: ${error.message}` },
    }),
    ...section('Values', values ? [printAsSpelt(values)] : []),
    ...madeUpLines(current?.madeUp ?? []),
    ...section('Notes', current?.notes ?? []),
  ];
}

export function sourceTable(sources: readonly Source[]): string[] {
  return listLines(
    sources.map(({ ref, kind, range, current, newest, state, checkedAt, error }) => {
      return {
        ref,
        kind,
        range,
        version: current?.version,
        newest,
        state,
        checkedAt,
        error: error?.code,
      };
    }),
  );
}
