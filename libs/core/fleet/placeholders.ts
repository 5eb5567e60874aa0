/** A package's own values, which differ from copy to copy without making its change a different one. */
import { contextOf } from '../control/inputs.js';
import { memoise } from '../memoise.js';
import { baseName } from '../package/files.js';
import type { Package } from '../package/package.js';
import type { PackageSecrets } from '../secrets/package.js';
import { isWholeBlock } from '../yaml/blocks.js';
import { toJson, type Json } from '../yaml/json.js';
import { MASK } from '../yaml/masked-text.js';
import { nodeAt, slotsOf, textAt, type Node } from '../yaml/node.js';
import { standingSettings, type Setting } from './site-config.js';
import { SiteValues } from './site-values.js';

/** The nodes in which an own value may give way to its placeholder. */
export type ReplaceableNodes = Pick<ReadonlySet<Node>, 'has'>;

export const ALL_OPEN: ReplaceableNodes = { has: () => true };

export interface Masked {
  readonly value: Json;
  /** Says which scalars are placeholders, so that no text can pass for one. */
  readonly marks: readonly string[];
}

/** The scalars' texts in a value, and the value as it reads where none is a package's own. */
interface PlainValue {
  readonly texts: ReadonlySet<string>;
  readonly scalars: number;
  readonly value: Json;
}

const plainValueOf = memoise((node: Node): PlainValue => {
  const texts: string[] = [];
  const visit = (each: Node): void => {
    if (each.kind === 'scalar') texts.push(each.text);
    else for (const { value } of slotsOf(each)) visit(value);
  };
  visit(node);
  return { texts: new Set(texts), scalars: texts.length, value: toJson(node) };
});

export class Placeholders {
  /** The value of each placeholder that was given out. */
  private readonly used = new Map<string, string>();
  private readonly noted = new Map<string, Set<string>>();
  readonly site: SiteValues;
  private readonly names = new Map<string, string>();
  private readonly secretNames = new Set<string>();
  private readonly name: string;

  constructor(
    { package: path, aliases = [] }: { package: string; aliases?: readonly Setting[] },
    before: Package,
    pkg: Package,
    secrets: PackageSecrets,
  ) {
    this.name = baseName(path);
    this.names.set(this.name, 'name');
    const data = nodeAt(contextOf(pkg)?.root, 'data');
    const keys = data?.kind === 'map' ? data.entries.map(({ key }) => key).sort() : [];
    for (const key of keys) {
      const [value, node] = [textAt(data, key), nodeAt(data, key)];
      if (node && secrets.has(node)) this.secretNames.add(`context.${key}`);
      if (value && !this.names.has(value)) this.names.set(value, `context.${key}`);
    }
    const settings = [...standingSettings(before, pkg, secrets), ...aliases];
    this.site = new SiteValues(settings, [...before.resources, ...pkg.resources], secrets);
    const namespace = settings.findLast(({ kind }) => kind === 'namespace')?.value;
    if (namespace && !this.names.has(namespace)) this.names.set(namespace, 'namespace');
  }

  values(): Record<string, string> {
    const noted = [...this.noted].map(([name, all]) => [name, [...all].join(', ')] as const);
    return Object.fromEntries([...this.used, ...noted, ...this.site.values()]);
  }

  /** Notes a value that a caller has put a placeholder for. One name may stand for several. */
  note(name: string, value: string): void {
    this.noted.set(name, (this.noted.get(name) ?? new Set<string>()).add(value));
  }

  /** The placeholder for a text, or else the text. */
  for(text: string): string {
    const name = this.names.get(text);
    if (name === undefined) return text;
    this.used.set(name, this.secretNames.has(name) ? MASK : text);
    return `\${${name}}`;
  }

  /** In a message, only the package's name is sure to mean the package. */
  inMessage(message: string): string {
    return this.site
      .text(message)
      .replace(/[\w-]+(?:\.[\w-]+)*/g, (word) => (word === this.name ? this.for(word) : word));
  }

  /** Tells whether any scalar in a value is one of the package's own. */
  areIn(node: Node | undefined): boolean {
    if (!node) return false;
    if (node.kind === 'scalar')
      return this.names.has(node.text) || this.site.mayBeIn(node, [node.text]);
    const { texts } = plainValueOf(node);
    for (const text of this.names.keys()) if (texts.has(text)) return true;
    return this.site.mayBeIn(node, texts);
  }

  /** `holder` is the key under which the value stands. */
  mask(root: Node, open: ReplaceableNodes, holder?: unknown): Masked {
    const marks: string[] = [];
    let position = 0;
    const convert = (node: Node, isAboveOpen: boolean, key?: unknown): Json | undefined => {
      if (isWholeBlock(node) && !this.areIn(node)) {
        position += plainValueOf(node).scalars;
        return plainValueOf(node).value;
      }
      const isOpen = isAboveOpen || open.has(node);
      if (node.kind === 'list')
        return node.items.map(({ value }) => convert(value, isOpen) ?? emptied(value));
      if (node.kind === 'map') {
        const entries = node.entries.flatMap((at) => {
          if (this.site.takeEntry(key, at.key, at.value)) return [];
          const value = convert(at.value, isOpen, at.key);
          return value === undefined ? [] : [[at.key, value] as const];
        });
        // A map with only the site's labels is one that its function made.
        return entries.length === 0 && node.entries.length > 0
          ? undefined
          : Object.fromEntries(entries);
      }
      position++;
      const own =
        isOpen && this.names.has(node.text) ? this.for(node.text) : this.site.setterPattern(node);
      if (own === undefined)
        return typeof node.value === 'string' ? this.site.text(node.value) : toJson(node);
      marks.push(`${position} ${typeof node.value}`);
      return own;
    };
    return { value: convert(root, false, holder) ?? emptied(root), marks };
  }
}

const emptied = (node: Node): Json => (node.kind === 'map' ? {} : null);
