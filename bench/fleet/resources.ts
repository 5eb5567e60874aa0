/** Reads and edits manifests with the `yaml` library, so that no check depends on the engine. */
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { isMap, isScalar, parse, parseDocument, stringify } from 'yaml';
import type { Texts } from '../workload.js';

export type FieldPath = readonly (string | number)[];

export interface Resource {
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
}

/** A resource is a whole document, or an item of a List. */
export interface Located {
  readonly resource: Resource;
  readonly file: string;
  readonly document: number;
  readonly within: FieldPath;
}

export function isManifest(file: string): boolean {
  return /\.ya?ml$/.test(file);
}

export function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('base64');
}

export function valueAt(root: unknown, path: FieldPath): unknown {
  return path.reduce((value, step) => (value as Record<string, unknown> | null)?.[step], root);
}

function documentsOf(text: string): string[] {
  return text.split(/^(?=---(?:\s|$))/m);
}

const parsed = new LRUCache<string, { value: unknown }>({ maxSize: 64 * 2 ** 20 });

function parseOnce(document: string): unknown {
  const key = digestOf(document);
  const entry = parsed.get(key) ?? { value: parse(document) as unknown };
  parsed.set(key, entry, { size: document.length + 1 });
  return entry.value;
}

function isResource(value: unknown): value is Resource {
  return [['kind'], ['metadata', 'name']].every((path) => typeof valueAt(value, path) === 'string');
}

/** Each distinct document is parsed once, so callers share the values and must not change them. */
export function resourcesIn(files: Texts): Located[] {
  return Object.entries(files)
    .filter(([file]) => isManifest(file))
    .flatMap(([file, text]) =>
      documentsOf(text).flatMap((source, document) => {
        const root = parseOnce(source);
        const items = valueAt(root, ['items']);
        const places = Array.isArray(items) ? items.map((_, index) => ['items', index]) : [[]];
        return places.flatMap((within) => {
          const resource = valueAt(root, within);
          return isResource(resource) ? [{ resource, file, document, within }] : [];
        });
      }),
    );
}

/** It changes or adds one field as a person would, and leaves every other line as it is. */
function withField(source: string, path: FieldPath, value: unknown): string {
  const document = parseDocument(source);
  let depth = path.length;
  while (!document.hasIn(path.slice(0, depth))) depth--;
  const node = document.getIn(path.slice(0, depth), true);
  if (depth === path.length) {
    assert(isScalar(node) && node.range, `${path.join('.')} is no scalar`);
    return source.slice(0, node.range[0]) + String(value) + source.slice(node.range[1]);
  }
  assert(isMap(node) && !node.flow && node.range, `${path.join('.')} is in no block map`);
  const [start] = node.range;
  const indent = ' '.repeat(start - source.lastIndexOf('\n', start - 1) - 1);
  const added = path.slice(depth).reduceRight((inner, key) => ({ [key]: inner }), value);
  const lines = stringify(added).replaceAll('\n', `\n${indent}`);
  return source.slice(0, start) + lines + source.slice(start);
}

/** `text` is that of the resource's file. */
export function withValue(text: string, at: Located, path: FieldPath, value: unknown): string {
  return documentsOf(text)
    .map((source, index) =>
      index === at.document ? withField(source, [...at.within, ...path], value) : source,
    )
    .join('');
}
