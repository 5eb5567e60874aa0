/** A repository's freezes say when nothing in it is published. */
import { describeInstant, spanAt, type WindowTimes } from './windows.js';

export interface FreezeWindow extends WindowTimes {
  readonly name: string;
  readonly reason: string | null;
}

/** A stop lasts until it is lifted, so no process's clock has a say in it. */
export interface Stop {
  readonly reason: string;
  readonly by: string;
  readonly at: string;
}

export interface Freezes {
  readonly stop: Stop | null;
  readonly windows: readonly FreezeWindow[];
}

export const NO_FREEZES: Freezes = { stop: null, windows: [] };

export interface Frozen {
  /** It is null for the stop. */
  readonly window: string | null;
  /** Publishing goes on at this time. It is null if no end is in sight. */
  readonly until: string | null;
  readonly message: string;
}

/** Windows that follow each other this often with no gap are taken to leave none. */
const MOST_IN_A_ROW = 200;

interface Cover {
  readonly window: FreezeWindow;
  readonly end: number;
}

/** Of the windows that hold this instant, it gives the one that ends last. */
function coverAt(windows: readonly FreezeWindow[], instant: number): Cover | undefined {
  const covers = windows.flatMap((window) => {
    const span = spanAt(window, instant);
    return span && span.start <= instant ? { window, end: span.end } : [];
  });
  return covers.sort((a, b) => b.end - a.end)[0];
}

function lastInRow(windows: readonly FreezeWindow[], first: Cover): Cover | undefined {
  let last = first;
  for (let count = 0; count < MOST_IN_A_ROW; count++) {
    const next = coverAt(windows, last.end);
    if (!next) return last;
    last = next;
  }
  return undefined;
}

export function frozenAt(repository: string, freezes: Freezes | null, now: Date): Frozen | null {
  const { stop, windows } = freezes ?? NO_FREEZES;
  if (stop) {
    const message = `${repository} is frozen until an admin lifts the stop that ${stop.by} set (${stop.reason}).`;
    return { window: null, until: null, message };
  }
  const first = coverAt(windows, now.getTime());
  if (!first) return null;
  const { name, reason } = first.window;
  const cause = `${repository} is frozen by the window ${name}${reason ? ` (${reason})` : ''}`;
  const last = lastInRow(windows, first);
  if (!last)
    return { window: name, until: null, message: `${cause}, and its windows leave no gap.` };
  const later = last.window === first.window ? '' : `, and then by ${last.window.name},`;
  const message = `${cause}${later} until ${describeInstant(last.end, last.window.timeZone)}.`;
  return { window: name, until: new Date(last.end).toISOString(), message };
}
