/** It tells how a package differs from a sibling, in the terms that let alike packages fold. */
import type { FileTree } from '../package/files.js';
import { IDENTIFIER } from '../package/marks.js';
import type { MapNode } from '../yaml/node.js';
import type { Difference } from './differences.js';
import { distinctChange } from './distinct-change.js';
import { maskDifference } from './masks.js';

interface Sibling {
  /** This is its path in its repository. */
  readonly package: string;
  readonly files: FileTree;
}

/** A package whose namespace is its name has only the one placeholder for both. */
function spelling({ kind, file, resource, path, added }: Difference): string {
  return JSON.stringify([kind, file, resource, path, added]).replaceAll('${namespace}', '${name}');
}

function isLineEnding({ kind, removed, added }: Difference): boolean {
  const [was, is] = [removed, added].map((lines) =>
    JSON.stringify(lines ?? []).replaceAll('\\r', ''),
  );
  return kind === 'comments' && was === is;
}

/** It masks Secrets, and leaves out identity marks, line endings and the places where each has its own name. */
export function siblingDifferences(
  model: Sibling,
  other: Sibling,
  definitions: readonly MapNode[],
): Difference[] {
  const between = (from: Sibling, to: Sibling): readonly Difference[] => {
    const sides = { package: to.package, before: from.files, after: to.files };
    const rest = { written: 'all', conflicts: [], findings: [], definitions } as const;
    return distinctChange({ ...sides, ...rest }).change.differences;
  };
  const inModel = new Set(between(other, model).map(spelling));
  const isOwnName = (each: Difference): boolean =>
    spelling(each).includes('${name}') && inModel.has(spelling(each));
  return between(model, other)
    .filter((each) => !isOwnName(each) && !isLineEnding(each) && !each.path?.includes(IDENTIFIER))
    .map(maskDifference);
}
