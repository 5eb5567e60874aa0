import { memoise } from '../memoise.js';
import { isDefinition } from '../schema/registry.js';
import type { MapNode } from '../yaml/node.js';
import { overrideLines } from './overrides.js';
import { nameOf, type Resource } from './resource.js';

/**
 * Most resources are only content. The many passes that look for a policy, a binding, a CRD or an
 * override look among the few others, so that a package's size costs them nothing.
 */
const isNotableRoot = memoise(
  (root: MapNode): boolean =>
    nameOf(root).group === 'stemma.dev' || isDefinition(root) || overrideLines(root).length > 0,
);

export const notableAmong = memoise((resources: readonly Resource[]): readonly Resource[] =>
  resources.filter(({ root }) => isNotableRoot(root)),
);
