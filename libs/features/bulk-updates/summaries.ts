/** An update's summary is worked out from its groups when it is read, so it costs the update nothing. */
import type { BulkSummaryLine } from '#contract/bulk-groups.js';
import type { Output, ParsedInput } from '#contract/operations.js';
import { localName } from '#core/fleet/local-sides.js';
import { Overview, type OverviewLine } from '#core/fleet/overview.js';
import type { Db } from '#kernel/db.js';
import type { QueryContext } from '#kernel/operations/handlers.js';
import { eventStore } from '#kernel/storage/events.js';
import { pageOfLines } from '#revisions/views/line-pages.js';
import { getUpdate } from './lookup.js';
import type { BulkGroupRecord, UpdateRecord } from './records.js';
import { bulkStore } from './store.js';
import { conflictView } from './views.js';

const GROUPS_AT_ONCE = 50;
const MOST_GROUPS = 50;
const MOST_EXAMPLES = 5;

type Group = Omit<BulkGroupRecord, 'change'>;

/** It gives the groups within the caller's reach, the largest first. */
export async function* groupsOf(db: Db, id: string): AsyncGenerator<BulkGroupRecord> {
  const seen = new Set<string>();
  let cursor: string | undefined;
  do {
    const request = { limit: GROUPS_AT_ONCE, cursor };
    const page = await bulkStore(db).listGroups(id, { within: db.readable }, request);
    // A group that shrinks meanwhile comes again.
    for (const group of page.items) if (seen.size < seen.add(group.key).size) yield group;
    cursor = page.next ?? undefined;
  } while (cursor);
}

const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

function lineView(update: UpdateRecord, { groups, ...line }: OverviewLine<Group>): BulkSummaryLine {
  const { conflict } = line;
  const name = conflict && localName(conflict);
  const examples = groups.flatMap((group) => group.examples).slice(0, MOST_EXAMPLES);
  return {
    ...line,
    conflict: conflict && conflictView(update, conflict),
    packages: sum(groups.map(({ size }) => size)),
    drafts: sum(groups.map(({ counts }) => counts.draft)),
    groups: groups.slice(0, MOST_GROUPS).map(({ key }) => key),
    examples: examples.map((it) => ({ package: it.package, local: name && it.values[name] })),
  };
}

export async function summarizeUpdate(
  { id, group: key, topics, reveal, ...page }: ParsedInput<'summarizeBulkUpdate'>,
  context: QueryContext,
): Promise<Output<'summarizeBulkUpdate'>> {
  const { db } = context;
  const update = await getUpdate(context, id);
  const resourceVersion = String((await eventStore(db).range()).last);
  const overview = new Overview<Group>(reveal);
  const onlyConflicts = topics?.every((topic) => topic === 'conflict');
  const groups: Group[] = [];
  const add = ({ change, ...group }: BulkGroupRecord): void => {
    groups.push(group);
    overview.add(group, onlyConflicts ? { ...change, differences: [] } : change);
  };
  if (key === undefined) for await (const group of groupsOf(db, id)) add(group);
  else {
    const first = async (group?: string): Promise<BulkGroupRecord[]> =>
      (await bulkStore(db).listGroups(id, { group, within: db.readable }, { limit: 1 })).items;
    // A group may lose its last member while it is being read, and then departs in nothing.
    const [asked] = await first(key);
    for (const group of asked ? [...(await first()), asked] : []) add(group);
  }
  const lines = overview
    .lines((holders) => key === undefined || holders.length === 1)
    .filter(({ topic }) => topics?.includes(topic) ?? true);
  const { items, ...rest } = pageOfLines(lines, page, { subject: 'the bulk update' });
  return {
    ...rest,
    resourceVersion,
    items: items.map((line) => ({
      ...lineView(update, line),
      lacking: key === undefined ? undefined : !line.groups.some((it) => it.key === key),
    })),
    version: groups.reduce((latest, { version }) => Math.max(latest, version), 0),
    packages: sum((key === undefined ? groups : groups.slice(-1)).map(({ size }) => size)),
  };
}
