/** The fields that say which package this is. In a rebase they are local's. */
import { KPTFILE } from '../package/files.js';
import { isKptfile, isPackageContext, type Resource } from '../package/resource.js';
import { putEntry, setKey, updateAt } from '../yaml/edit.js';
import { sameSlotContent } from '../yaml/equality.js';
import { entryAt, mapOf, nodeAt, type MapNode } from '../yaml/node.js';
import type { MergeOptions } from './options.js';

type Keys = readonly [string] | readonly [string, string];

export const POINTER_KEYS: readonly string[] = ['upstream', 'upstreamLock'];
const NAME: Keys = ['metadata', 'name'];
const CONTEXT: readonly Keys[] = [
  ['data', 'name'],
  ['data', 'package-path'],
];

function ownedBy(local: Resource, mode: MergeOptions['mode']): readonly Keys[] {
  // A subpackage's pointer says what its files came from, so in a rebase it follows them.
  if (mode === 'folders' ? isKptfile(local) : local.file === KPTFILE)
    return [NAME, ...POINTER_KEYS.map((key): Keys => [key])];
  if (isKptfile(local)) return [NAME];
  return isPackageContext(local.root) ? CONTEXT : [];
}

function copyEntry(to: MapNode, from: MapNode | undefined, key: string): MapNode {
  const own = entryAt(from, key);
  if (sameSlotContent(own, entryAt(to, key))) return to;
  return own ? putEntry(to, own) : setKey(to, key, undefined);
}

/** Another side's resource, holding local's values for the fields that are local's. */
export function withOwnedFields(
  root: MapNode,
  local: Resource,
  mode: MergeOptions['mode'],
): MapNode {
  let result = root;
  for (const [first, second] of ownedBy(local, mode)) {
    const own = nodeAt(local.root, first);
    result =
      second === undefined
        ? copyEntry(result, local.root, first)
        : updateAt(result, [first], (current) => {
            const map = current?.kind === 'map' ? current : mapOf([]);
            const copied = copyEntry(map, own?.kind === 'map' ? own : undefined, second);
            return copied === map ? current : copied;
          });
  }
  return result;
}
