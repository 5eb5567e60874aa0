/** A freeze window is written in a time zone's wall-clock time, and stands for spans of real time. */
import { LRUCache } from 'lru-cache';

/** Both bounds are dates, times of the week (`Fri 16:00`) or times of the day. */
export interface WindowTimes {
  readonly from: string;
  readonly until: string;
  /** It may be absent only where both bounds are dates with an offset. */
  readonly timeZone: string | null;
}

/** Both are milliseconds since 1970. The end is not part of it. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export class WindowError extends Error {
  constructor(
    readonly field: keyof WindowTimes,
    message: string,
  ) {
    super(message);
  }
}

const DAY = 86_400_000;
/** The first day of 1970 was a Thursday. */
const DAYS = ['thursday', 'friday', 'saturday', 'sunday', 'monday', 'tuesday', 'wednesday'];

const RECURRING = /^(?:([a-z]{3,9}) +)?([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)$/i;
const DATED = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

type Side = 'from' | 'until';

interface Bound {
  /** It is what the clock shows, read as if in UTC. If it recurs, this is its first time in 1970. */
  readonly time: number;
  readonly period?: number;
  /** It came with an offset, so `time` is the instant itself. */
  readonly isExact?: boolean;
}

function readBound(times: WindowTimes, side: Side): Bound {
  const [, day, hours, minutes] = RECURRING.exec(times[side]) ?? [];
  const days = day ? DAYS.findIndex((name) => name.startsWith(day.toLowerCase())) : 0;
  if (hours && days >= 0) {
    const period = day ? 7 * DAY : DAY;
    return {
      time: (days * DAY + (Number(hours) * 60 + Number(minutes)) * 60_000) % period,
      period,
    };
  }
  const [, date = '', clock, offset] = DATED.exec(times[side]) ?? [];
  const time = Date.parse(`${date}T${clock ?? '00:00'}${offset ?? 'Z'}`);
  // The parser would take 30 February for a day in March.
  if (Number.isNaN(time) || !new Date(date).toISOString().startsWith(date)) {
    const forms = 'a date (2030-12-24, or 2030-12-24T16:00), a time of the week (Fri 16:00)';
    throw new WindowError(side, `must be ${forms} or a time of the day (22:00)`);
  }
  return { time: side === 'until' && !clock ? time + DAY : time, isExact: !!offset };
}

const offsetFormats = new LRUCache<string, Intl.DateTimeFormat>({
  max: 500,
  memoMethod: (timeZone) => new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' }),
});

function offsetAt(timeZone: string, instant: number): number {
  const [offset = '+00:00'] =
    /[+-]\d\d:\d\d/.exec(offsetFormats.memo(timeZone).format(instant)) ?? [];
  return -Date.parse(`1970-01-01T00:00${offset}`);
}

/** Each revision of a fleet asks about the same few times, and Intl is slow. */
const readings = new LRUCache<string, readonly number[]>({ max: 10_000 });

/** A time that the clocks skip or repeat has two readings: by the offset before, and after. */
function readingsOf(timeZone: string, time: number): readonly number[] {
  const key = `${timeZone} ${time}`;
  const known = readings.get(key);
  if (known) return known;
  const both = [time - DAY, time + DAY].map((near) => time - offsetAt(timeZone, near));
  const shown = both.filter((instant) => instant + offsetAt(timeZone, instant) === time);
  const found = shown.length > 0 ? shown : both;
  readings.set(key, found);
  return found;
}

/** Of two readings it takes the wider, so a change of the clocks never opens a window early. */
function spanOf({ timeZone }: WindowTimes, from: Bound, until: Bound): Span {
  const instants = ({ time, isExact }: Bound): readonly number[] =>
    isExact || timeZone === null ? [time] : readingsOf(timeZone, time);
  return { start: Math.min(...instants(from)), end: Math.max(...instants(until)) };
}

/** It gives the span that holds `now`, or else the next one. A window that is over has none. */
export function spanAt(times: WindowTimes, now: number): Span | undefined {
  const [from, until] = [readBound(times, 'from'), readBound(times, 'until')];
  const { period } = from;
  if (!period) return [spanOf(times, from, until)].find(({ end }) => end > now);
  const length = (until.time - from.time + period) % period;
  // No offset reaches a day, so a span that starts before this one has ended.
  const first = Math.floor((now - DAY - length - from.time) / period);
  for (let time = from.time + first * period; ; time += period) {
    const span = spanOf(times, { time }, { time: time + length });
    if (span.end > now) return span;
  }
}

function checkTimeZone(timeZone: string): void {
  try {
    offsetFormats.memo(timeZone);
  } catch {
    throw new WindowError('timeZone', 'must be an IANA time zone, such as Europe/Berlin or UTC');
  }
}

/** It refuses a window that would never freeze anything. */
export function checkWindow(times: WindowTimes, now: number): void {
  const [from, until] = [readBound(times, 'from'), readBound(times, 'until')];
  if (from.period !== until.period) {
    const forms = 'both dates, both times of the week, or both times of the day';
    throw new WindowError('until', `must be written like \`from\`: ${forms}`);
  }
  if (times.timeZone !== null) checkTimeZone(times.timeZone);
  else if (!from.isExact || !until.isExact) {
    throw new WindowError(
      'timeZone',
      'is needed to read these times, such as Europe/Berlin or UTC',
    );
  }
  if (from.period) {
    if (from.time === until.time) throw new WindowError('until', 'must differ from `from`');
    return;
  }
  const { start, end } = spanOf(times, from, until);
  if (end <= start) throw new WindowError('until', 'must be after `from`');
  if (end <= now) throw new WindowError('until', 'has passed already');
}

/** It gives, for example, `2030-12-24 16:00 Europe/Berlin`. */
export function describeInstant(instant: number, timeZone: string | null): string {
  const zone = timeZone ?? 'UTC';
  const shown = new Date(instant + offsetAt(zone, instant)).toISOString();
  return `${shown.replace(/(:00)?\.\d+Z$/, '').replace('T', ' ')} ${zone}`;
}
