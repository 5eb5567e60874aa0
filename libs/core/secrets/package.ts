/** The values of Secrets in whole packages, with what only the rest of a package can tell. */
import { posix } from 'node:path';
import { valueAt } from '../fields/access.js';
import { parsePath } from '../fields/path.js';
import { memoise } from '../memoise.js';
import { fileValue } from '../merge/other-files.js';
import type { Place } from '../merge/outcome.js';
import { folderOf, type FileTree } from '../package/files.js';
import { groupByFile, readPackage } from '../package/package.js';
import {
  isKptfile,
  isLocalConfig,
  isPackageContext,
  nameOf,
  type Resource,
} from '../package/resource.js';
import { isWholeBlock } from '../yaml/blocks.js';
import type { Frame } from '../yaml/document.js';
import { MASK, maskManifests } from '../yaml/masked-text.js';
import { itemsAt, nodeAt, slotsOf, type MapNode, type Node, type Scalar } from '../yaml/node.js';
import { startIn } from '../yaml/origin.js';
import { SHORT } from './messages.js';
import { locationOf, type Flagged } from './places.js';
import { embedsSecret, scalarsIn, secretsIn, secretsOfObject } from './values.js';

const byFile = memoise((files: FileTree) => groupByFile(readPackage(files).resources));
const embedsSecrets = memoise((map: MapNode): boolean =>
  map.entries.some(({ value }) =>
    isWholeBlock(value) ? embedsSecrets(value) : scalarsIn(value).some(embedsSecret),
  ),
);

/** The strings that a package hands to its functions. */
function settingsOf(resource: Resource): Scalar[] {
  const { root } = resource;
  if (isKptfile(resource)) {
    const steps = itemsAt(root, 'pipeline', 'mutators');
    return steps.flatMap((step) => scalarsIn(nodeAt(step, 'configMap')));
  }
  if (nameOf(root).kind !== 'ConfigMap') return [];
  const all = isLocalConfig(root) || isPackageContext(root) ? scalarsIn(nodeAt(root, 'data')) : [];
  return all.filter((each) => !isPackageContext(root) || each !== nodeAt(root, 'data', 'name'));
}

export const settingsIn = memoise((files: FileTree): Scalar[] =>
  readPackage(files).resources.flatMap(settingsOf),
);

/** Gives a test of whether a setting stands in one of these values of Secrets. */
export function copiedInto(secrets: readonly string[]): (setting: string) => boolean {
  const texts = secrets.flatMap((text) => [text, Buffer.from(text, 'base64').toString()]);
  return (setting) =>
    setting.length < SHORT
      ? setting !== '' && texts.includes(setting)
      : texts.some((it) => it.includes(setting));
}

/** The files that a kustomization makes Secrets of. */
function generatorFilesOf({ file, root }: Resource): string[] {
  return itemsAt(root, 'secretGenerator')
    .flatMap((each) => ['files', 'envs', 'env'].flatMap((key) => scalarsIn(nodeAt(each, key))))
    .map(({ text }) => posix.join(folderOf(file), text.slice(text.indexOf('=') + 1)));
}

const generatorFilesIn = memoise((files: FileTree) =>
  readPackage(files)
    .resources.filter(({ root }) => nodeAt(root, 'secretGenerator'))
    .flatMap(generatorFilesOf),
);

/** A setting is a Secret's value too, once a function has put it into one. */
const secretsOf = memoise((files: FileTree): Scalar[] => {
  const own = readPackage(files).resources.flatMap(({ root }) => secretsOfObject(root));
  if (own.length === 0) return own;
  const isCopied = copiedInto(own.map(({ text }) => text));
  return [...own, ...settingsIn(files).filter(({ text }) => isCopied(text))];
});

function maskEachLine(text: string): string {
  return text.replace(/\S.*/g, MASK);
}

export class PackageSecrets {
  private readonly scalars: ReadonlySet<Node>;
  private readonly suspects = new Map<string, Resource[]>();
  private readonly generatorFiles: ReadonlySet<string>;

  /** The trees are several revisions of one package. */
  constructor(private readonly trees: readonly FileTree[]) {
    this.scalars = new Set(trees.flatMap(secretsOf));
    this.generatorFiles = new Set(trees.flatMap(generatorFilesIn));
  }

  get values(): Scalar[] {
    return this.trees.flatMap(secretsOf);
  }

  has(node: Node): boolean {
    return this.scalars.has(node);
  }

  /** A file's text as it is shown. Each line stays where it is. */
  maskedText(files: FileTree, path: string): string {
    const text = fileValue(files.get(path)) ?? '';
    if (this.generatorFiles.has(path)) return maskEachLine(text);
    const roots = byFile(files).get(path);
    if (!roots) return maskManifests(text);
    const spans = roots
      .flatMap(({ root, frame }) => this.spansIn(root, frame))
      .sort((a, b) => a.start - b.start);
    let [shown, at] = ['', 0];
    for (const { node, start, end } of spans) {
      // An alias to a map leads to text that is masked already.
      if (start < at) continue;
      const mask = this.has(node) || node.style !== 'literal' ? maskEachLine : maskManifests;
      shown += text.slice(at, start) + mask(text.slice(start, end));
      at = end;
    }
    return shown + text.slice(at);
  }

  private spansIn(holder: Node, frame: Frame): { node: Scalar; start: number; end: number }[] {
    return slotsOf(holder).flatMap(({ value: node, origin }) => {
      if (node.kind !== 'scalar') return this.spansIn(node, frame);
      if (!origin || !(this.has(node) || embedsSecret(node))) return [];
      const start = startIn(frame, origin.source);
      // To mask a guessed place would show the value.
      if (start === undefined) throw new Error("a Secret's value has no place in its file");
      return { node, start: start + origin.valueStart, end: start + origin.valueEnd };
    });
  }

  /** A file's resources that hold a Secret's value anywhere but in a Secret's own fields. */
  private suspectsIn(file: string): Resource[] {
    const isSuspect = (resource: Resource): boolean => {
      const { root } = resource;
      if (embedsSecrets(root)) return true;
      if (secretsOfObject(root).length === 0)
        return settingsOf(resource).some((it) => this.has(it));
      const told = nameOf(root).kind === 'Secret' ? secretsOfObject(root).length : 0;
      return scalarsIn(root).filter((it) => this.has(it)).length > told;
    };
    const found =
      this.suspects.get(file) ??
      this.trees.flatMap((files) => byFile(files).get(file) ?? []).filter(isSuspect);
    this.suspects.set(file, found);
    return found;
  }

  /** Tells whether a value at this place, or a piece of one, may be a Secret's where the place doesn't say so. */
  hides({ file, resource, path }: Place): boolean {
    if (resource === undefined) {
      const holds = (files: FileTree): boolean =>
        this.maskedText(files, file) !== (fileValue(files.get(file)) ?? '');
      return this.trees.some(holds);
    }
    const suspects = this.suspectsIn(file);
    if (suspects.length === 0) return false;
    const site = locationOf({ resource, path });
    const steps = path === undefined ? [] : parsePath(path);
    // It goes by file and kind, since a function may have renamed the resource.
    return suspects.some((each) => {
      if (nameOf(each.root).kind !== site.kind) return false;
      const node = valueAt(each.root, steps, undefined);
      if (node?.kind === 'scalar' && embedsSecret(node)) return true;
      const told = new Set(secretsIn(node, site));
      return scalarsIn(node).some((scalar) => this.has(scalar) && !told.has(scalar));
    });
  }

  /** Flags the items that hold Secrets' values, since they are stored and shown without their package. */
  flagged<Item extends Place>(items: readonly Item[]): Flagged<Item>[] {
    return items.map((item) => (this.hides(item) ? { ...item, isSecret: true } : item));
  }
}
