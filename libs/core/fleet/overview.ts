/** A whole update as one summary: each distinct difference once, with the groups that have it. */
import { printJson } from '#json/numbers.js';
import { groupBy } from '../group-by.js';
import type { Change, Conflict } from '../merge/outcome.js';
import { KPTFILE } from '../package/files.js';
import { summaryLines, type SummaryLine } from '../summary/lines.js';
import { isPointer, TOPICS } from '../summary/summary.js';
import type { Json } from '../yaml/json.js';
import type { Difference } from './differences.js';
import type { GroupChange } from './distinct-change.js';
import { localPlaceholder } from './local-sides.js';
import { maskDifference, maskSharedConflict } from './masks.js';

export interface OverviewLine<Group> extends SummaryLine {
  readonly groups: readonly Group[];
  /** Its groups have different values behind the same masks. */
  readonly varies?: boolean;
}

interface Held<Item, Group> {
  item: Item;
  readonly groups: Group[];
}

interface HeldDifference<Group> extends Held<Difference, Group> {
  /** The difference takes away this conflict's local side. */
  contested?: Conflict;
}

interface Shown<Group> {
  readonly change: Change;
  readonly groups: Group[];
  readonly isMasked: boolean;
  varies?: boolean;
}

/** Two groups' forms of one conflict keep their local side only if it is the same. */
function joined(a: Conflict, b: Conflict): Conflict {
  return printJson([a.local]) === printJson([b.local]) ? a : { ...a, local: localPlaceholder(a) };
}

function changeOf({ kind, file, resource, path, removed, added }: Difference): Change {
  const isText = kind === 'lines' || kind === 'comments' || kind === 'order';
  const [before, after] = [removed, added].map((side): Json | undefined =>
    isText && Array.isArray(side)
      ? side.length > 0
        ? (side as string[]).join('\n')
        : undefined
      : side,
  );
  // With no path, only a whole resource or file comes or goes.
  const isPart = path === undefined && kind !== 'resource' && kind !== 'file';
  const isChanged = isPart || (before !== undefined && after !== undefined);
  const change = isChanged ? 'changed' : before === undefined ? 'added' : 'removed';
  return {
    file: file ?? (resource === KPTFILE ? KPTFILE : ''),
    resource,
    path,
    change,
    before,
    after,
  };
}

/** Changes that differ only behind their masks would read as one line said twice. */
function withoutTwins<Group>(all: readonly Shown<Group>[]): Shown<Group>[] {
  const masked = new Map<string, Shown<Group>[]>();
  return all.filter((shown) => {
    if (!shown.isMasked) return true;
    const text = printJson(shown.change);
    const alike = masked.get(text) ?? [];
    const twin = alike.find(({ groups }) => !shown.groups.some((it) => groups.includes(it)));
    if (twin) {
      twin.groups.push(...shown.groups);
      twin.varies = true;
    } else masked.set(text, [...alike, shown]);
    return !twin;
  });
}

function rankOf({ topic, conflict, places }: SummaryLine): number {
  if (topic === 'conflict') return conflict?.resolution ? -1 : -2;
  return TOPICS.indexOf(topic) + (places.every(isPointer) ? 0.5 : 0);
}

/** Groups are added one by one, the largest first, so that their changes need not all be in memory. */
export class Overview<Group extends { readonly key: string }> {
  private readonly differences = new Map<string, HeldDifference<Group>>();
  private readonly conflicts = new Map<string, Held<Conflict, Group>>();
  private readonly texts = new WeakMap<object, number>();
  private readonly numbers = new Map<string, number>();

  constructor(private readonly reveal = false) {}

  /** Groups share their long values as objects, so each of those is printed once. */
  private idOf(value: Json | undefined): unknown {
    if (typeof value !== 'object' || value === null) return { value };
    let number = this.texts.get(value);
    if (number === undefined) {
      const text = printJson(value);
      this.numbers.set(text, (number = this.numbers.get(text) ?? this.numbers.size));
      this.texts.set(value, number);
    }
    return number;
  }

  add(group: Group, { differences, conflicts }: Omit<GroupChange, 'findings'>): void {
    const repeats = new Map<string, number>();
    const locals = new Map<unknown, Conflict>(conflicts.map((it) => [localPlaceholder(it), it]));
    for (const item of differences) {
      const { kind, file, resource, path, removed, added } = item;
      const text = JSON.stringify([
        kind,
        file,
        resource,
        path,
        this.idOf(removed),
        this.idOf(added),
      ]);
      // One text may get the same lines twice.
      repeats.set(text, (repeats.get(text) ?? 0) + 1);
      const id = `${repeats.get(text)} ${text}`;
      const contested = locals.get(
        kind === 'lines' && Array.isArray(removed) ? removed[0] : removed,
      );
      const held = this.differences.get(id);
      if (!held) this.differences.set(id, { item, contested, groups: [group] });
      else if (held.contested && contested) held.contested = joined(held.contested, contested);
      held?.groups.push(group);
    }
    for (const item of conflicts) {
      const id = printJson({ ...item, local: item.local !== undefined });
      const held = this.conflicts.get(id);
      if (!held) this.conflicts.set(id, { item, groups: [group] });
      else held.item = joined(held.item, item);
      held?.groups.push(group);
    }
  }

  private shown({ item, contested, groups }: HeldDifference<Group>): Shown<Group> {
    const visible = this.reveal ? item : maskDifference(item);
    const before = contested && (visible === item ? contested.local : localPlaceholder(contested));
    const change = { ...changeOf(visible), ...(contested && { before }) };
    return { change, groups: [...groups], isMasked: visible !== item };
  }

  /** Only what the same groups have is folded, so that each line's groups have all of it. */
  lines(isWanted: (groups: readonly Group[]) => boolean = () => true): OverviewLine<Group>[] {
    const { reveal } = this;
    const contested = [...this.conflicts.values()]
      .filter(({ groups }) => isWanted(groups))
      .flatMap(({ item, groups }) =>
        summaryLines([], [reveal ? item : maskSharedConflict(item)]).map((line) => ({
          ...line,
          groups,
        })),
      );
    const wanted = [...this.differences.values()].filter(({ groups }) => isWanted(groups));
    const shown = withoutTwins(wanted.map((held) => this.shown(held)));
    const sets = groupBy(shown, ({ groups, varies }) =>
      [varies, ...groups.map(({ key }) => key)].join(),
    );
    const changed = [...sets.values()].flatMap((set) => {
      const [{ groups, varies }] = set;
      const lines = summaryLines(set.map(({ change }) => change));
      return lines.map((line) => ({ ...line, groups, ...(varies && { varies }) }));
    });
    return [...contested, ...changed].sort((a, b) => rankOf(a) - rankOf(b));
  }
}
