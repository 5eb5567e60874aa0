import type { ReactNode } from 'react';
import { ChangeBox, ChangeRow } from '../../diff/changes.js';
import { count } from '../../ui/text.js';
import { byPlace, type Difference } from './groups.js';

/** Boxes after these start folded, so that a huge change opens quickly. */
const OPEN_PLACES = 40;

/** `isText` marks a kind whose values are a text or its lines, and not YAML. */
const KINDS: Record<Difference['kind'], { note?: string; isText?: boolean }> = {
  field: {},
  resource: { note: 'The whole resource' },
  item: { note: 'An item of the list' },
  lines: { note: 'Lines of the text', isText: true },
  order: { note: 'The order of its items', isText: true },
  comments: { note: 'Comments', isText: true },
  location: { note: 'The file that holds it' },
  file: { note: 'The whole file', isText: true },
  executable: { note: 'Whether it is executable' },
};

function shown({ kind }: Difference, value: unknown): unknown {
  if (kind === 'item' && value !== undefined) return [value];
  if (!KINDS[kind].isText || !Array.isArray(value)) return value;
  // A row drops one line break at the end, and an empty last line must stay.
  return value.length > 0 ? `${value.join('\n')}\n` : undefined;
}

function changeOf([first]: readonly Difference[]): string | undefined {
  if (first?.kind !== 'resource' && first?.kind !== 'file') return undefined;
  if (first.removed === undefined) return 'added';
  return first.added === undefined ? 'removed' : undefined;
}

export function Differences({ differences }: { differences: readonly Difference[] }): ReactNode {
  return byPlace(differences).map(([place, rows], at) => (
    <ChangeBox
      key={place}
      title={place}
      subtitle={rows.length > 1 ? count(rows.length, 'edit') : undefined}
      change={changeOf(rows)}
      folded={at >= OPEN_PLACES}
    >
      {rows.map((row, index) => {
        const { note, isText } = KINDS[row.kind];
        const aside = note && <span className="hint">{note}</span>;
        return (
          <ChangeRow
            key={index}
            path={row.path}
            before={shown(row, row.removed)}
            after={shown(row, row.added)}
            {...{ isText, aside }}
          />
        );
      })}
    </ChangeBox>
  ));
}
