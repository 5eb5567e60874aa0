/** A summary's lines by topic. Each takes a row, and unfolds to its values and places. */
import './summary.css';
import { ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { Output } from '#client/client.js';
import { ownLocal } from '#contract/bulk-groups.js';
import {
  imageMove,
  isImportant,
  isOwnValue,
  OWN_VALUE,
  TOPIC_TITLES,
  sideName,
} from '#contract/phrases.js';
import type { SummaryLine, Topic } from '#contract/summaries.js';
import { printJson } from '#json/numbers.js';
import { Badge, toneOf, type Tone } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { Breakable, count } from '../ui/text.js';
import { ChangeRow } from './changes.js';

export type SummaryPage = Output<'summarizeChanges'>;

/** A topic starts with this many lines, and a value with this many characters. */
const ROOM = { important: { lines: 12, characters: 160 }, rest: { lines: 3, characters: 70 } };
const POD_SPEC = /^spec\.(jobTemplate\.spec\.)?template\.spec\./;

const TONES: Partial<Record<Topic, Tone>> = {
  conflict: 'warning',
  deletion: 'danger',
  image: 'info',
  privilege: 'violet',
  rbac: 'violet',
  exposure: 'violet',
};

const roomOf = (topic: Topic): typeof ROOM.rest => ROOM[isImportant(topic) ? 'important' : 'rest'];

/** A text has quotes only where it could be taken for another type. */
function brief(value: unknown, topic: Topic): string {
  if (value === undefined) return 'absent';
  if (isOwnValue(value)) return OWN_VALUE;
  const isBare = typeof value === 'string' && !/^(true|false|null|[-+]?\d*\.?\d*)$/.test(value);
  const text = isBare ? value : printJson(value);
  const { characters } = roomOf(topic);
  return text.length > characters ? `${text.slice(0, characters - 1)}…` : text;
}

function Values({ line }: { line: SummaryLine }): ReactNode {
  const { topic, change, before, after, long, conflict } = line;
  if (conflict) {
    const worded = (word: string): string =>
      ((word === 'upstream' || word === 'local') && sideName(conflict, word)?.toLowerCase()) ||
      word;
    return (
      <>
        {conflict.part}{' '}
        {conflict.resolution && <Badge>settled: {worded(conflict.resolution)}</Badge>}
        {(['upstream', 'local'] as const).map((side) => (
          <span key={side} className="contested">
            <span className="muted">{worded(side)}</span>{' '}
            {side === 'local' && ownLocal(conflict) ? (
              OWN_VALUE
            ) : (
              <code>{brief(conflict[side], topic)}</code>
            )}
          </span>
        ))}
      </>
    );
  }
  if (!change) return <span>{count(line.count, 'change')}</span>;
  const move = imageMove(line);
  const [old, now] = move
    ? [move.from, move.to]
    : [before, after].map((it) => (it === undefined ? it : brief(it, topic)));
  // Long values often start alike, so their starts would show no change.
  if (long || old === now) return <Badge tone={toneOf(change)}>{change}</Badge>;
  return (
    <>
      {move?.name && <code>{move.name}</code>}
      {old !== undefined && (
        <code className="old">{now === undefined ? `−\u00a0${old}` : old}</code>
      )}
      {old !== undefined && now !== undefined && ' → '}
      {now !== undefined && (
        <code className="new">{old === undefined ? `+\u00a0${now}` : now}</code>
      )}
    </>
  );
}

interface Links<Line> {
  readonly addressOf: (line: Line, file: string, resource?: string) => string;
  readonly asideOf?: (line: Line) => ReactNode;
}

function Details<Line extends SummaryLine>({
  line,
  addressOf,
}: Links<Line> & { line: Line }): ReactNode {
  const { change, path, before, after, conflict } = line;
  // Various changes to one resource have one place worth naming.
  const places = change ? line.places : line.places.slice(0, 1).map((it) => ({ ...it, path }));
  const rest = change ? line.count - places.length : 0;
  return (
    <div className="summary-details">
      {(before !== undefined || after !== undefined) && <ChangeRow {...{ before, after }} />}
      <ul>
        {conflict && <li className="muted">{conflict.reason}</li>}
        {places.map(({ file, resource, path }, index) => (
          <li key={index}>
            <Link to={addressOf(line, file, resource)}>{resource ?? file}</Link>{' '}
            <span className="muted">{path}</span>
          </li>
        ))}
        {rest > 0 && <li className="muted">and {count(rest, 'more place')}</li>}
      </ul>
    </div>
  );
}

function Row<Line extends SummaryLine>({
  line,
  addressOf,
  asideOf,
}: Links<Line> & { line: Line }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const { path, resources, places } = line;
  const one = places[0]?.resource ?? places[0]?.file ?? '';
  // An image's line is long, and its namespace decides nothing.
  const name = line.topic === 'image' ? one.replace(/\/.*\//, '/') : one;
  const where = resources > 1 ? count(resources, 'resource') : name;
  return (
    <li>
      <button
        type="button"
        className="fold"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      >
        <ChevronRight />
        <span className="where">
          <Breakable text={where} />
        </span>{' '}
        <span className="what">
          {path && !imageMove(line) && (
            <code className="muted">
              <Breakable text={path.replace(POD_SPEC, '')} />
            </code>
          )}{' '}
          <Values line={line} /> {line.function && <Badge tone="violet">{line.function}</Badge>}
          {asideOf?.(line)}
        </span>
      </button>
      {isOpen && <Details {...{ line, addressOf }} />}
    </li>
  );
}

function Section<Line extends SummaryLine>(
  props: Links<Line> & { topic: Topic; lines: readonly Line[] },
): ReactNode {
  const { topic, lines, ...links } = props;
  const [isOpen, setOpen] = useState(false);
  const first = roomOf(topic).lines;
  const rest = lines.length - first;
  const shown = rest > 1 && !isOpen ? lines.slice(0, first) : lines;
  return (
    <section className="summary-topic" data-tone={TONES[topic] ?? 'neutral'}>
      <h3>{TOPIC_TITLES[topic]}</h3>
      <ul>
        {shown.map((line, index) => (
          <Row key={index} line={line} {...links} />
        ))}
      </ul>
      {rest > 1 && (
        <Button kind="quiet" size="small" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Show fewer' : `Show ${rest} more`}
        </Button>
      )}
    </section>
  );
}

/** The totals tell of the topics on later pages, and below the first screen. */
export function TopicTotals({ totals }: Pick<SummaryPage, 'totals'>): ReactNode {
  const important = totals.filter(({ topic }) => isImportant(topic));
  if (important.length === 0) return null;
  return (
    <span className="row summary-totals">
      {important.map(({ topic, lines }) => (
        <Badge key={topic} tone={TONES[topic]}>
          {TOPIC_TITLES[topic]} {lines.toLocaleString('en')}
        </Badge>
      ))}
    </span>
  );
}

export function SummaryLines<Line extends SummaryLine>({
  lines,
  ...links
}: Links<Line> & { lines: readonly Line[] }): ReactNode {
  return [...new Set(lines.map(({ topic }) => topic))].map((topic) => (
    <Section
      key={topic}
      topic={topic}
      {...links}
      lines={lines.filter((line) => line.topic === topic)}
    />
  ));
}
