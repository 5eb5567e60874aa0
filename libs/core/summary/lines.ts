/** A summary as it is served and printed. */
import { printJson } from '#json/numbers.js';
import type { Change, Conflict, Place } from '../merge/outcome.js';
import { resourceOf, summarize, type Fold, type Summarized, type Topic } from './summary.js';

export interface SummaryLine extends Partial<Omit<Summarized, 'file' | 'resource' | 'undoesEdit'>> {
  readonly topic: Topic | 'conflict';
  readonly count: number;
  readonly resources: number;
  readonly places: Place[];
  readonly long?: boolean;
  readonly conflict?: Conflict;
}

const MOST_PLACES = 50;
/** A dashboard or a script is better read in the diff. */
const MOST_CHARACTERS = 8000;

const placeOf = ({ file, resource, path }: Place): Place => ({ file, resource, path });

function valuesOf({ change, before, after, function: name }: Summarized): Partial<SummaryLine> {
  const isLong = printJson([before, after]).length > MOST_CHARACTERS;
  return { change, function: name, ...(isLong ? { long: true } : { before, after }) };
}

function lineOf({ topic, isAlike, path, changes }: Fold): SummaryLine {
  return {
    topic,
    count: changes.length,
    resources: new Set(changes.map(resourceOf)).size,
    places: changes.slice(0, MOST_PLACES).map(placeOf),
    path,
    ...(isAlike && valuesOf(changes[0])),
  };
}

/** The conflicts come before all else, the open ones first. */
export function summaryLines(
  changes: readonly Change[],
  conflicts: readonly Conflict[] = [],
): SummaryLine[] {
  const contested = conflicts
    .toSorted((a, b) => Number(Boolean(a.resolution)) - Number(Boolean(b.resolution)))
    .map((conflict): SummaryLine => {
      const places = [placeOf(conflict)];
      return { topic: 'conflict', count: 1, resources: 1, places, path: conflict.path, conflict };
    });
  return [...contested, ...summarize(changes).map(lineOf)];
}
