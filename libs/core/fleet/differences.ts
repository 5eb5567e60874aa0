/** Describes a change so that it reads the same in every copy that underwent it. */
import { stepSchema } from '../fields/access.js';
import { pairEqual } from '../fields/align.js';
import { placedComments } from '../fields/comments.js';
import { diffFields, type FieldChange } from '../fields/diff.js';
import { keyedItems } from '../fields/lists.js';
import { formatPath } from '../fields/path.js';
import { Memo } from '../memoise.js';
import { withoutBookkeeping } from '../merge/bookkeeping.js';
import { fileValue } from '../merge/other-files.js';
import type { PackageFile } from '../package/files.js';
import { outerTexts } from '../package/package.js';
import type { Resource } from '../package/resource.js';
import type { Schema } from '../schema/schema.js';
import type { Json } from '../yaml/json.js';
import { isNull, isString, listOf, mapOf, type Node } from '../yaml/node.js';
import type { Masked, Placeholders, ReplaceableNodes } from './placeholders.js';

export interface Difference {
  readonly kind:
    | 'resource'
    | 'field'
    | 'item'
    | 'lines'
    | 'order'
    | 'comments'
    | 'location'
    | 'file'
    | 'executable';
  /** The file is named only where the change is to no one resource. */
  readonly file?: string;
  /** The resource is named as its blueprint knows it. */
  readonly resource?: string;
  readonly path?: string;
  readonly removed?: Json;
  readonly added?: Json;
  /** The values are a Secret's, though their place doesn't say so. */
  readonly isSecret?: boolean;
}

/** A difference, and where its placeholders stand. */
export interface MarkedDifference extends Difference {
  readonly marks?: readonly (readonly string[] | undefined)[];
}

type Hunk = Record<'removed' | 'added', string[]>;

/** Each run of lines that went or came. Where it stands is left out: a copy's own lines shift it. */
function hunks(olds: readonly string[], news: readonly string[]): Hunk[] {
  const found: Hunk[] = [];
  if (olds.length + news.length === 0) return found;
  let [oldStart, newStart] = [0, 0];
  [...pairEqual(olds, news), news.length].forEach((partner, index) => {
    if (partner < 0) return;
    if (index > oldStart || partner > newStart) {
      found.push({ removed: olds.slice(oldStart, index), added: news.slice(newStart, partner) });
    }
    [oldStart, newStart] = [index + 1, partner + 1];
  });
  return found;
}

function lineDifferences(before: string, after: string): Difference[] {
  return hunks(before.split('\n'), after.split('\n')).map((hunk) => ({ kind: 'lines', ...hunk }));
}

function orderOf(list: Node | undefined, schema: Schema | undefined): string[] {
  const items = list?.kind === 'list' ? keyedItems(list, schema) : undefined;
  return items?.map(({ id }) => id) ?? [];
}

export function valueDifference(
  kind: Difference['kind'],
  removed: Masked | undefined,
  added: Masked | undefined,
): MarkedDifference {
  const marks = [removed?.marks, added?.marks];
  return { kind, removed: removed?.value, added: added?.value, marks };
}

/** Gives the empty form of a list, or of a map of plain values. */
function emptied(node: Node | undefined): Node | undefined {
  if (node?.kind === 'list' && node.items.length > 0) return listOf([]);
  if (node?.kind !== 'map' || node.entries.length === 0) return undefined;
  const isFlat = node.entries.every(({ value }) => value.kind === 'scalar');
  return isFlat ? mapOf([]) : undefined;
}

const isNothing = (node: Node | undefined): boolean => !node || isNull(node);

/**
 * One site has members of its own in a map or list that another site lacks. So one that comes or
 * goes changes member by member, as it does where it stays.
 */
function byMember(change: FieldChange, schema: Schema | undefined): readonly FieldChange[] {
  const { path, before, after } = change;
  const isNew = isNothing(before);
  const empty = isNew !== isNothing(after) && emptied(isNew ? after : before);
  if (!empty || typeof path.at(-1) !== 'string') return [change];
  const [old, now] = isNew ? [empty, after] : [before, empty];
  return diffFields(old, now, path.reduce(stepSchema, schema), path);
}

function describeField(
  { path, before, after, isReorder }: FieldChange,
  schema: Schema | undefined,
  placeholders: Placeholders,
  open: ReplaceableNodes,
): MarkedDifference[] {
  const { site } = placeholders;
  const last = path.at(-1);
  const isItem = typeof last === 'object' && last.kind === 'index';
  const at = { path: site.text(formatPath(isItem ? path.slice(0, -1) : path)) };
  if (isReorder) {
    const list = path.reduce(stepSchema, schema);
    const [olds = [], news = []] = [before, after].map((side) =>
      orderOf(side, list).map((id) => site.text(id)),
    );
    return hunks(olds, news).map((hunk) => ({ kind: 'order', ...at, ...hunk }));
  }
  // That a function now writes the site's labels here, or no longer does, is a change to be seen.
  const own = before && after ? undefined : site.takeEntry(path.at(-2), last, before ?? after);
  if (own) {
    const side = { [before ? 'removed' : 'added']: `\${${own}}`, marks: [[own]] };
    return [{ kind: 'field', path: site.text(formatPath(path.slice(0, -1))), ...side }];
  }
  const [old, now] = [before, after].map((node) => (isString(node) ? node.value : undefined));
  if (old !== undefined && now !== undefined && (old + now).includes('\n')) {
    const shared = lineDifferences(site.text(old), site.text(now));
    const lines = shared.length > 0 ? shared : lineDifferences(old, now);
    return lines.map((each) => ({ ...each, path: site.text(formatPath(path)) }));
  }
  const kind = isItem ? 'item' : 'field';
  const [removed, added] = [before, after].map((it) => it && placeholders.mask(it, open, last));
  // Where a site's own value is all that changes, it is shown.
  if (old !== undefined && now !== undefined && removed?.value === added?.value)
    return [{ kind, removed: old, added: now, ...at }];
  return [{ ...valueDifference(kind, removed, added), ...at }];
}

/** A change that holds none of a package's own values reads the same in every package that has it. */
const sharedDescriptions = new Memo<FieldChange, MarkedDifference[]>();

export function fieldDifferences(
  before: Resource,
  after: Resource,
  schema: Schema | undefined,
  placeholders: Placeholders,
  open: ReplaceableNodes,
): MarkedDifference[] {
  const describe = (change: FieldChange): MarkedDifference[] =>
    byMember(change, schema).flatMap((each) => describeField(each, schema, placeholders, open));
  const told = new Set<string>();
  /** However many labels a site has, they take one line. */
  const isNew = ({ path, marks, removed, added }: MarkedDifference): boolean =>
    marks?.length !== 1 || told.size < told.add(JSON.stringify([path, removed, added])).size;
  return diffFields(before.root, after.root, schema).flatMap((change) => {
    const isOwn =
      placeholders.areIn(change.before) ||
      placeholders.areIn(change.after) ||
      placeholders.site.isInPath(change.path);
    if (isOwn) return describe(change).filter(isNew);
    let described = sharedDescriptions.get(change);
    if (!described) sharedDescriptions.set(change, (described = describe(change)));
    return described;
  });
}

function commentsOf(resource: Resource | undefined): string[] {
  return resource ? placedComments(withoutBookkeeping(resource.root), resource.frame) : [];
}

export function commentDifferences(before: Resource | undefined, after: Resource): Difference[] {
  return hunks(commentsOf(before), commentsOf(after)).map((hunk) => ({
    kind: 'comments',
    ...hunk,
  }));
}

/** Compares the text outside a file's resources. */
export function outerDifferences(
  path: string,
  before: PackageFile | undefined,
  after: PackageFile,
): Difference[] {
  const [olds = [], news = []] = [before, after].map((file) =>
    outerTexts(path, file).filter(Boolean),
  );
  return hunks(olds, news).map((hunk) => ({ kind: 'comments', ...hunk }));
}

/** Compares a file as plain text. */
export function textDifferences(
  before: PackageFile | undefined,
  after: PackageFile | undefined,
): Difference[] {
  const [removed, added] = [fileValue(before), fileValue(after)];
  if (removed === undefined || added === undefined) return [{ kind: 'file', removed, added }];
  return lineDifferences(removed, added);
}
