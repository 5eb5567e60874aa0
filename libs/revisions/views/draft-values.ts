/** What a draft holds at its conflicts, which an edit or a resolution may have changed since the merge. */
import type { MergeReport } from '#contract/merges.js';
import { unlessRefused } from '#core/errors.js';
import { valueAt } from '#core/fields/access.js';
import { parsePath } from '#core/fields/path.js';
import { fileValue } from '#core/merge/other-files.js';
import { OTHER_SIDE, type Conflict, type Side } from '#core/merge/outcome.js';
import type { FileTree } from '#core/package/files.js';
import { readPackage } from '#core/package/package.js';
import { describeResource, nameOf, type Resource } from '#core/package/resource.js';
import { PackageSecrets } from '#core/secrets/package.js';
import { maskConflict } from '#core/secrets/places.js';
import { sameValue } from '#core/yaml/equality.js';
import { fromJson, toJson, type Json } from '#core/yaml/json.js';
import { scalar, type Node } from '#core/yaml/node.js';
import { parseYaml } from '#core/yaml/parse.js';

/** Where a function gives none of these, it can't tell what the draft holds. */
interface Held {
  readonly side?: Side;
  readonly node?: Node;
}

function sidesOf(conflict: Conflict): (readonly [Side, Json | undefined])[] {
  return [conflict.took, OTHER_SIDE[conflict.took]].map((side) => [side, conflict[side]]);
}

function whole(conflict: Conflict, node: Node | undefined): Held {
  const isHeld = (value: Json | undefined): boolean =>
    sameValue(node, value === undefined ? undefined : fromJson(value));
  return { side: sidesOf(conflict).find(([, value]) => isHeld(value))?.[0], node };
}

function contains(node: Node | undefined, part: Json): boolean {
  if (node?.kind === 'scalar')
    return (
      typeof part === 'string' && `\n${node.text}\n`.includes(`\n${part.replace(/\n?$/, '\n')}`)
    );
  return (
    node?.kind === 'list' &&
    Array.isArray(part) &&
    part.every((each) => node.items.some(({ value }) => sameValue(value, fromJson(each))))
  );
}

/** One side's items or lines may be among the other's, so the longer side is tried first. */
function partly(conflict: Conflict, node: Node | undefined): Held {
  const size = (value: Json | undefined): number => JSON.stringify(value)?.length ?? 0;
  const sides = sidesOf(conflict).sort(([, a], [, b]) => size(b) - size(a));
  return {
    side: sides.find(([, value]) => value === undefined || contains(node, value))?.[0],
    node,
  };
}

/** Reads a field of the JSON or YAML in a text. */
function inData(text: string, path: string): { node?: Node } | undefined {
  return unlessRefused(() => {
    const [only, ...more] = parseYaml(text, '').documents;
    const steps = parsePath(path);
    const isData = only?.root && only.root.kind !== 'scalar' && more.length === 0;
    return isData ? { node: valueAt(only.root, steps, undefined) } : undefined;
  });
}

function heldIn(conflict: Conflict, node: Node | undefined): Held | undefined {
  const { part } = conflict;
  if (part === undefined) return whole(conflict, node);
  const isLines = /\blines? \d/.test(part) && !part.includes(', ');
  if (node?.kind !== 'scalar' || isLines) return partly(conflict, node);
  const inner = /[\s,]/.test(part) ? undefined : inData(node.text, part);
  return inner && whole(conflict, inner.node);
}

/** A function may have given the resource a namespace, a prefix or a suffix since the merge. */
function resourcesLike(name: string, files: FileTree): Resource[] {
  const { resources } = readPackage(files);
  const same = resources.filter(({ root }) => describeResource(root) === name);
  if (same.length > 0) return same;
  const [kind, own] = [name.split('/')[0], name.slice(name.lastIndexOf('/') + 1)];
  return resources.filter(
    ({ root }) => nameOf(root).kind === kind && nameOf(root).name.includes(own),
  );
}

function heldAt(conflict: Conflict, files: FileTree, alone: FileTree): Held | undefined {
  const { file, resource, path } = conflict;
  if (resource === undefined) {
    const text = fileValue(files.get(file));
    if (path !== undefined) {
      const field = text === undefined ? {} : inData(text, path);
      return field && heldIn(conflict, field.node);
    }
    // The sides of a conflict over a folder are lists of files.
    if (sidesOf(conflict).some(([, value]) => Array.isArray(value))) return undefined;
    return heldIn(conflict, text === undefined ? undefined : scalar(text));
  }
  const near = resourcesLike(resource, alone);
  const [found, ...rivals] = near.length > 0 ? near : resourcesLike(resource, files);
  if (rivals.length > 0) return undefined;
  if (path !== undefined) return heldIn(conflict, valueAt(found?.root, parsePath(path), undefined));
  // A conflict over a whole resource asks only whether it stays.
  const side = sidesOf(conflict).find(([, value]) => (value === undefined) === !found)?.[0];
  return side && { side };
}

export function draftValues(
  conflicts: readonly Conflict[],
  files: FileTree,
  reveal?: boolean,
): MergeReport['inDraft'] {
  let secrets: PackageSecrets | undefined;
  return conflicts.flatMap((conflict) => {
    const { id, file, took, resolution } = conflict;
    const held = heldAt(conflict, files, new Map([...files].filter(([path]) => path === file)));
    if (!held || (held.side === took && resolution !== 'value')) return [];
    if (held.side || !held.node) return { id, side: held.side ?? null };
    const told = { ...conflict, base: undefined, upstream: undefined, local: toJson(held.node) };
    if (reveal) return { id, side: null, value: told.local };
    secrets ??= new PackageSecrets([files]);
    return { id, side: null, value: secrets.flagged([told]).map(maskConflict)[0]?.local };
  });
}
