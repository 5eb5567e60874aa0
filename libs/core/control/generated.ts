/** A generated resource has no id that lasts from one render to the next, so it goes by its name. */
import { nameOf } from '../package/resource.js';
import type { PipelineResource } from '../pipeline/function.js';
import type { ResourceChange } from '../pipeline/settle.js';
import type { MapNode } from '../yaml/node.js';

/** With no namespace, since a later function may give a generated resource one. */
export function generatedName(root: MapNode): string {
  const { kind, name } = nameOf(root);
  return `${kind}/${name}`;
}

/** A generator that drops its resource and makes it again has changed that resource. */
export function withRegenerated(changes: readonly ResourceChange[]): readonly ResourceChange[] {
  const dropped = new Map<string, PipelineResource>();
  for (const { before, after } of changes)
    if (before && !after) dropped.set(generatedName(before.root), before);
  if (dropped.size === 0) return changes;
  const paired = changes.flatMap(({ before, after }): ResourceChange[] => {
    if (!after) return [];
    const old = before ?? dropped.get(generatedName(after.root));
    if (!before) dropped.delete(generatedName(after.root));
    return [{ before: old, after }];
  });
  const remade = new Set(paired.map(({ before }) => before));
  return [...paired, ...changes.filter(({ before, after }) => !after && !remade.has(before))];
}
