/** Identity marks and overrides sit in a resource, but are never a change and never a conflict. */
import { memoise, memoiseAll } from '../memoise.js';
import { hasMarkComment, IDENTIFIER, OLDER_IDENTIFIER } from '../package/marks.js';
import { OVERRIDES } from '../package/overrides.js';
import { putEntry, setKey, withComments, withEntries, withValue } from '../yaml/edit.js';
import { entryAt, isNull, type Entry, type MapNode } from '../yaml/node.js';

const KEYS = [IDENTIFIER, OLDER_IDENTIFIER, OVERRIDES];
const isBookkeeping = ({ key }: Entry): boolean => KEYS.includes(key);

function strip(root: MapNode): MapNode {
  const metadata = entryAt(root, 'metadata');
  if (metadata?.value.kind !== 'map') return root;
  const annotations = entryAt(metadata.value, 'annotations');
  let { value } = metadata;
  if (annotations?.value.kind === 'map' || isNull(annotations?.value)) {
    const map = annotations?.value.kind === 'map' ? annotations.value : undefined;
    const kept = map?.entries.filter((each) => !isBookkeeping(each)) ?? [];
    value = setKey(
      value,
      'annotations',
      map && kept.length > 0 ? withEntries(map, kept) : undefined,
    );
  }
  const plain = withValue(metadata, value);
  return putEntry(root, hasMarkComment(root) ? withComments(plain, { inline: '' }) : plain);
}

/** An empty `annotations` goes too, since marks would have filled it. */
export const withoutBookkeeping = memoise(strip);

/** Puts `added` into `map` after the nearest entry that stood before it in `original`. */
function reinsert(map: MapNode, added: Entry, original: MapNode): MapNode {
  const earlier = original.entries.slice(
    0,
    original.entries.findIndex(({ key }) => key === added.key),
  );
  const before = earlier.map(({ key }) => entryAt(map, key)).findLast((each) => each !== undefined);
  return withEntries(
    map,
    map.entries.toSpliced(before ? map.entries.indexOf(before) + 1 : 0, 0, added),
  );
}

/** Gives an edited copy of `withoutBookkeeping(original)` what was taken out, in its old places. */
export function withBookkeepingOf(original: MapNode, root: MapNode): MapNode {
  return root === withoutBookkeeping(original) ? original : restored(root, original);
}

const restored = memoiseAll(restore);

function restore(root: MapNode, original: MapNode): MapNode {
  const plain = withoutBookkeeping(original);
  const [old, metadata] = [entryAt(original, 'metadata'), entryAt(root, 'metadata')];
  if (plain === original || old?.value.kind !== 'map' || metadata?.value.kind !== 'map')
    return root;
  if (metadata === entryAt(plain, 'metadata')) return putEntry(root, old);

  let { value } = metadata;
  const [before, now] = [entryAt(old.value, 'annotations'), entryAt(value, 'annotations')];
  if (before?.value.kind === 'map' && now?.value.kind === 'map') {
    let map = now.value;
    for (const each of before.value.entries.filter(isBookkeeping))
      map = reinsert(map, each, before.value);
    value = putEntry(value, withValue(now, map));
  } else if (before && !now) {
    const kept = before.value.kind === 'map' ? before.value.entries.filter(isBookkeeping) : [];
    const wasEmptied =
      kept.length === 0 && entryAt(entryAt(plain, 'metadata')?.value, 'annotations');
    const map = before.value.kind === 'map' ? withEntries(before.value, kept) : before.value;
    if (!wasEmptied) value = reinsert(value, withValue(before, map), old.value);
  }
  const inline = metadata.inline === '' && hasMarkComment(original) ? old.inline : metadata.inline;
  return putEntry(root, withComments(withValue(metadata, value), { inline }));
}
