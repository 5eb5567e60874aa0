import type { MapNode } from '../yaml/node.js';

/** Matches a resource that has all of what it states. */
export interface Selector {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly labels?: ReadonlyMap<string, string>;
  readonly annotations?: ReadonlyMap<string, string>;
}

export interface PipelineEntry {
  readonly name?: string;
  readonly image?: string;
  readonly exec?: string;
  readonly tag?: string;
  /** A whole config resource. A Kptfile's `configMap` is one named `function-input`. */
  readonly config?: MapNode;
  readonly configPath?: string;
  readonly selectors?: readonly Selector[];
  readonly exclude?: readonly Selector[];
  /** Where the entry starts in its file. */
  readonly line?: number;
}
