import { EVENTS } from '#contract/actions.js';
import type { Event } from '#contract/events.js';
import { invalidInput } from '#platform/input.js';
import type { EventRecord } from '../storage/events.js';

export interface EventFilter {
  readonly repository?: string;
  readonly package?: string;
  /** An empty list takes all actions. */
  readonly action?: readonly string[];
}

function checkAction(action: string, field: string): void {
  const [kind, event = ''] = action.split('.');
  const events: readonly string[] | undefined = Object.entries(EVENTS).find(
    ([each]) => each === kind,
  )?.[1];
  if (events && (event === '*' || events.includes(event))) return;
  const known = events
    ? `A ${kind} has ${events.join(', ')}`
    : `The kinds are ${Object.keys(EVENTS).join(', ')}`;
  throw invalidInput(field, `there is no action ${action}. ${known}`);
}

/** `at` leads to the filter in its operation's input. */
export function checkFilter({ repository, package: name, action }: EventFilter, at = ''): void {
  for (const each of action ?? []) checkAction(each, `${at}action`);
  if (name && !repository) throw invalidInput(`${at}package`, 'needs a repository as well');
}

/** The kind of `revision.published` is `revision`. */
export function kindOf({ action }: EventRecord): string {
  return action.slice(0, action.indexOf('.'));
}

export function matches(filter: EventFilter, event: EventRecord): boolean {
  const { repository = event.repository, package: name = event.package, action = [] } = filter;
  if (repository !== event.repository || name !== event.package) return false;
  return (
    action.length === 0 || action.includes(event.action) || action.includes(`${kindOf(event)}.*`)
  );
}

export function eventView({ number, at, ...event }: EventRecord): Event {
  return { resourceVersion: String(number), at: at.toISOString(), ...event };
}
