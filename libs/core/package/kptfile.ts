/** Strict decoding of a Kptfile. */
import { refusal } from '../errors.js';
import { Memo, memoise } from '../memoise.js';
import { compilePattern } from '../schema/patterns.js';
import { fromJson } from '../yaml/json.js';
import {
  entry,
  entryAt,
  itemsAt,
  mapOf,
  nodeAt,
  scalar,
  slotsOf,
  textAt,
  type MapNode,
  type Node,
  type Slot,
} from '../yaml/node.js';
import { lineOf } from '../yaml/origin.js';
import { isImageReference, isTagOrRange } from './image.js';
import { shapeFaults, type KptfileFault } from './kptfile-shape.js';
import type { Resource } from './resource.js';

/** Matches a resource that has all of what it states. */
export interface Selector {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly labels?: ReadonlyMap<string, string>;
  readonly annotations?: ReadonlyMap<string, string>;
  /** The pattern is looked for in the path of the resource's file, from the top package. */
  readonly resourceFileRegexp?: string;
}

export interface PipelineEntry {
  readonly name?: string;
  readonly image?: string;
  readonly exec?: string;
  readonly tag?: string;
  /** A whole config resource. A Kptfile's `configMap` is one named `function-input`. */
  readonly config?: MapNode;
  readonly configPath?: string;
  /** Names the config among the package's own resources. */
  readonly configRef?: Selector;
  /** A CEL test of the selected resources. Where it is false, the step is skipped. */
  readonly when?: string;
  readonly selectors?: readonly Selector[];
  readonly exclude?: readonly Selector[];
  /** Where the entry starts in its file. */
  readonly line?: number;
}

export interface Kptfile {
  readonly mutators: readonly PipelineEntry[];
  readonly validators: readonly PipelineEntry[];
}

const API_VERSION = 'kpt.dev/v1';
const OUTDATED = ['kpt.dev/v1alpha1', 'kpt.dev/v1alpha2'];

const decoded = new Memo<MapNode, Kptfile>();

/** Throws `INVALID_PACKAGE`, with a finding for each fault. */
export function decodeKptfile({ file, root }: Resource): Kptfile {
  const known = decoded.get(root);
  if (known) return known;
  // Each check takes for granted what the one before it established.
  for (const check of [typeFaults, shapeFaults, contentFaults]) {
    const findings = check(root).map(({ message, path, slot }) => {
      return { severity: 'error', file, line: lineOf(slot, undefined), path, message } as const;
    });
    if (findings.length > 0) throw refusal('INVALID_PACKAGE', findings);
  }
  const kptfile = {
    mutators: entriesIn(root, 'mutators'),
    validators: entriesIn(root, 'validators'),
  };
  decoded.set(root, kptfile);
  return kptfile;
}

function typeFaults(root: MapNode): KptfileFault[] {
  const fault = (path: string, message: string): KptfileFault[] => [
    { path, message, slot: entryAt(root, path) },
  ];
  const [apiVersion = '', kind = ''] = [textAt(root, 'apiVersion'), textAt(root, 'kind')];
  if (apiVersion !== API_VERSION) {
    const verdict = OUTDATED.includes(apiVersion) ? 'outdated' : 'unknown';
    return fault('apiVersion', `the version "${apiVersion}" is ${verdict}: use ${API_VERSION}`);
  }
  return kind === 'Kptfile' ? [] : fault('kind', `the kind "${kind}" is unknown: use Kptfile`);
}

function contentFaults(root: MapNode): KptfileFault[] {
  const faults: KptfileFault[] = [];
  if (!textAt(root, 'metadata', 'name')) {
    faults.push({ path: 'metadata.name', message: 'is required', slot: entryAt(root, 'metadata') });
  }
  for (const list of ['mutators', 'validators']) {
    slotsOf(nodeAt(root, 'pipeline', list)).forEach((slot, at) => {
      const message = entryFault(slot.value);
      if (message) faults.push({ path: `pipeline.${list}[${at}]`, message, slot });
    });
  }
  return faults;
}

function entryFault(step: Node): string | undefined {
  const [image, tag] = [textAt(step, 'image'), textAt(step, 'tag')];
  if (!image === !textAt(step, 'exec')?.trim()) return 'a step needs exactly one of image and exec';
  if (image && !isImageReference(image)) return `"${image}" is not an image reference`;
  if (tag && !isTagOrRange(tag)) return `"${tag}" is not a version, a range or a tag`;
  const configRef = configRefOf(step);
  if ([textAt(step, 'configPath'), stringsAt(step, 'configMap'), configRef].filter(Boolean)[1])
    return 'a step takes only one of configMap, configPath and configRef';
  if (configRef && !(configRef.kind && configRef.name)) return 'configRef needs a kind and a name';
  for (const selector of [...itemsAt(step, 'selectors'), ...itemsAt(step, 'exclude')]) {
    const source = textAt(selector, 'resourceFileRegexp');
    const pattern = source ? compilePattern(source) : undefined;
    if (typeof pattern === 'string')
      return `resourceFileRegexp is not a regular expression: ${pattern}`;
  }
  return undefined;
}

function configRefOf(step: Node): Selector | undefined {
  const reference = nodeAt(step, 'configRef');
  return reference?.kind === 'map' ? readSelector(reference) : undefined;
}

/** Reads a Kptfile's steps without checking them. */
export function entriesIn(root: MapNode, list: 'mutators' | 'validators'): PipelineEntry[] {
  return slotsOf(nodeAt(root, 'pipeline', list)).map(readEntry);
}

/** Returns nothing for an empty map. */
function stringsAt(node: Node, key: string): ReadonlyMap<string, string> | undefined {
  const map = nodeAt(node, key);
  if (map?.kind !== 'map' || map.entries.length === 0) return undefined;
  return new Map(map.entries.map((each) => [each.key, textAt(each.value) ?? '']));
}

/** Reads a selector in a Kptfile's form. */
export function readSelector(node: Node): Selector {
  return {
    apiVersion: textAt(node, 'apiVersion'),
    kind: textAt(node, 'kind'),
    name: textAt(node, 'name'),
    namespace: textAt(node, 'namespace'),
    labels: stringsAt(node, 'labels'),
    annotations: stringsAt(node, 'annotations'),
    resourceFileRegexp: textAt(node, 'resourceFileRegexp'),
  };
}

/** The config that a step's `configMap` stands for. */
export function inlineConfig(data: ReadonlyMap<string, string>): MapNode {
  return mapOf([
    entry('apiVersion', scalar('v1')),
    entry('kind', scalar('ConfigMap')),
    entry('metadata', fromJson({ name: 'function-input' })),
    entry('data', mapOf([...data].map(([key, value]) => entry(key, scalar(value))))),
  ]);
}

// The sites of a fleet differ in their Kptfiles' names and locks, but share their steps.
const readEntry = memoise((slot: Slot): PipelineEntry => {
  const text = (key: string): string | undefined => textAt(slot.value, key) || undefined;
  const data = stringsAt(slot.value, 'configMap');
  return {
    name: text('name'),
    image: text('image'),
    exec: text('exec'),
    tag: text('tag'),
    config: data && inlineConfig(data),
    configPath: text('configPath'),
    configRef: configRefOf(slot.value),
    when: text('when')?.trim() || undefined,
    selectors: itemsAt(slot.value, 'selectors').map(readSelector),
    exclude: itemsAt(slot.value, 'exclude').map(readSelector),
    line: lineOf(slot, undefined),
  };
});
