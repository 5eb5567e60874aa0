/** A whole update as one summary: each distinct difference once, with the groups that have it. */
import { printJson } from '#json/numbers.js';
import { groupBy } from '../group-by.js';
import type { Change, Conflict } from '../merge/outcome.js';
import { KPTFILE } from '../package/files.js';
import { summaryLines, type SummaryLine } from '../summary/lines.js';
import { TOPICS } from '../summary/summary.js';
import type { Json } from '../yaml/json.js';
import type { Difference } from './differences.js';
import type { GroupChange } from './distinct-change.js';
import { localPlaceholder } from './local-sides.js';
import { maskDifference, maskSharedConflict } from './masks.js';

export interface OverviewLine<Group> extends SummaryLine {
  readonly groups: readonly Group[];
}

interface Held<Item, Group> {
  item: Item;
  readonly groups: Group[];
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

const rankOf = ({ topic, conflict }: SummaryLine): number =>
  topic === 'conflict' ? (conflict?.resolution ? -1 : -2) : TOPICS.indexOf(topic);

/** Groups are added one by one, the largest first, so that their changes need not all be in memory. */
export class Overview<Group extends { readonly key: string }> {
  private readonly differences = new Map<string, Held<Difference, Group>>();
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
      if (!this.differences.get(id)?.groups.push(group))
        this.differences.set(id, { item, groups: [group] });
    }
    for (const item of conflicts) {
      const id = printJson({ ...item, local: item.local !== undefined });
      const held = this.conflicts.get(id);
      if (!held) this.conflicts.set(id, { item, groups: [group] });
      else if (printJson([held.item.local]) !== printJson([item.local]))
        held.item = { ...item, local: localPlaceholder(item) };
      held?.groups.push(group);
    }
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
    const sets = groupBy(wanted, ({ groups }) => groups.map(({ key }) => key).join());
    const changed = [...sets.values()].flatMap((held) => {
      const changes = held.map(({ item }) => changeOf(reveal ? item : maskDifference(item)));
      return summaryLines(changes).map((line) => ({ ...line, groups: held[0].groups }));
    });
    return [...contested, ...changed].sort((a, b) => rankOf(a) - rankOf(b));
  }
}
