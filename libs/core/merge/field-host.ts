/** What the merge of fields asks of the resource, file or string that holds them. */
import type { FieldPath, PathStep } from '../fields/path.js';
import { fieldSchema, type Schema } from '../schema/schema.js';
import type { MapNode, Node } from '../yaml/node.js';
import type { Three } from './sides.js';

/** Holds the list items of all sides whose key a step writes, each with the path that it writes. */
export type WrittenKeys = ReadonlyMap<Node, string>;

export type Values = Three<Node | undefined>;

export interface Field {
  readonly path: FieldPath;
  /** The path with nothing of local's in it, so that a conflict has one id in every copy. */
  readonly stablePath: FieldPath;
  readonly schema: Schema | undefined;
  /** The natural key of the nearest list item, which `path` names only by its index. */
  readonly item?: string;
  /** The items, lines or inner field that are meant, where it isn't the whole value. */
  readonly part?: string;
}

export function rootField(schema: Schema | undefined): Field {
  return { path: [], stablePath: [], schema };
}

export function entryField({ path, stablePath, schema, item }: Field, key: string): Field {
  return {
    path: [...path, key],
    stablePath: [...stablePath, key],
    schema: fieldSchema(schema, key),
    item,
  };
}

export function itemField(list: Field, step: PathStep, stableStep = step, item = list.item): Field {
  return {
    path: [...list.path, step],
    stablePath: [...list.stablePath, stableStep],
    schema: list.schema?.items,
    item,
  };
}

export function partField(field: Field, part: string, stableStep: PathStep = part): Field {
  return { ...field, stablePath: [...field.stablePath, stableStep], part };
}

export interface FieldHost {
  readonly writtenKeys?: WrittenKeys;
  /** Records a conflict, and gives the value that stands. */
  clash(field: Field, reason: string, values: Values): Node | undefined;
  note(path: FieldPath, message: string): void;
  /** Tells whether a value that both sides changed is one conflict, however far apart the changes are. */
  isAtomic?(path: FieldPath): boolean;
  isPipeline?(path: FieldPath): boolean;
  /** Tells whether base lacks not only this field, but the resource or list item that holds it. */
  isNew?(path: FieldPath): boolean;
  /** Tells whether local's value is only what its functions made of base's. */
  isFunctionValue?(path: FieldPath, values: Values): boolean;
  /** Tells whether local's value is what its functions make of upstream's, as after its edit went up. */
  isUpstreamRendered?(path: FieldPath, local: Node): boolean;
  /** Base's value as local's pipeline leaves it, where that is known. */
  renderedAt?(path: FieldPath): Node | undefined;
  /** Reports that `renderedAt` could change the result, though nothing is in conflict. */
  wantRendering?(): void;
  keyChanged?(from: FieldPath, to: FieldPath): void;
  /** May give what `merge` gave for the same maps in an earlier merge. */
  reusing?(maps: Three<MapNode>, field: Field, merge: () => MapNode): MapNode;
}

/** Serves a merge that is only a step of another: local's side stands, and nothing is recorded. */
export const SILENT_HOST: FieldHost = {
  clash: (_field, _reason, { local }) => local,
  note: () => undefined,
};
