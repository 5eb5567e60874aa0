import type { FieldPath } from '../fields/path.js';
import type { Package } from '../package/package.js';
import type { Resource } from '../package/resource.js';
import type { SchemaRegistry } from '../schema/registry.js';
import type { MapNode } from '../yaml/node.js';
import type { WrittenKeys } from './field-host.js';
import type { Choice } from './ledger.js';
import type { Side } from './outcome.js';
import type { Three } from './sides.js';

/**
 * Gives what local's pipeline makes of a resource of base or upstream: `null` if it removes the
 * resource, and nothing if that wasn't rendered.
 */
export type Rendering = (resource: Resource) => MapNode | null | undefined;

export interface MergeOptions {
  /** The side that stands in a conflict. */
  readonly standing: Side;
  /**
   * `rebase`: local is a copy of base, so it keeps its name and gets identity marks. `folders` is the
   * same, but won't rewrite a flow-style or JSON line just to add a mark. `refresh`: all three are
   * revisions of one package. `carry`: base and upstream are another package's, whose marks and
   * layout local doesn't take.
   */
  readonly mode: 'rebase' | 'folders' | 'refresh' | 'carry';
  /** CRDs from outside the package. */
  readonly definitions?: readonly MapNode[];
  /** The paths of an upstream resource that local may not change. */
  readonly locks?: (upstream: Resource) => readonly FieldPath[];
  /** With a rendering, a local value that a function wrote is no edit. */
  readonly rendering?: Rendering;
  /** Finds the list items that the merge must know although a step rewrites their key. */
  readonly writtenKeys?: (
    sides: Three<Package>,
    schemas: SchemaRegistry,
  ) => WrittenKeys | undefined;
  /** A field that local lists as an override keeps local's value, with no conflict. */
  readonly holdsOverrides?: boolean;
  /** These choices, by conflict id, go before `standing`. */
  readonly choices?: ReadonlyMap<string, Choice>;
}
