/** Takes what a site's config put into a value out again, so that it reads as its blueprint has it. */
import { formatPath, type FieldPath } from '../fields/path.js';
import { patternOf } from '../functions/setters/pattern.js';
import { memoise } from '../memoise.js';
import type { Resource } from '../package/resource.js';
import type { PackageSecrets } from '../secrets/package.js';
import { slotsOf, textAt, type Node, type Slot } from '../yaml/node.js';
import type { Setting } from './site-config.js';

/** A function writes its labels or annotations into the maps of these names. */
const HOLDERS = new Map<unknown, Setting['kind']>([
  ['labels', 'labels'],
  ['matchLabels', 'labels'],
  ['selector', 'labels'],
  ['annotations', 'annotations'],
]);

const anyOf = (texts: Iterable<string>): string =>
  [...texts]
    .sort((a, b) => b.length - a.length)
    .map((text) => text.replace(/[^\w-]/g, (sign) => `\\u${hexOf(sign)}`))
    .join('|') || '(?!)';

const hexOf = (sign: string): string => sign.charCodeAt(0).toString(16).padStart(4, '0');

/** Matches a namespace where a text refers to it: in a setting, a host, an account or `namespace/name`. */
const inReference = (name: string): string =>
  `${name}(?![\\w-])(?:(?<=(?:[nN]amespace["']? ?(?:!?=~?|:) ?\\\\?["']?|serviceaccounts?:)${name})|(?<=\\.${name})(?=\\.svc|:\\d)|(?<=(?:^|=)${name})(?=/))`;

const setterSlotsIn = memoise((root: Node): readonly Slot[] => {
  const below = (node: Node): Slot[] =>
    slotsOf(node).flatMap((slot) =>
      slot.value.kind !== 'scalar' ? below(slot.value) : patternOf(slot) ? [slot] : [],
    );
  return below(root);
});

interface Rewrite {
  /** The text as the blueprint has it. */
  readonly text: string;
  readonly settings: readonly Setting[];
}

/** It gives the name, and each that it had between two steps, which marks and warnings quote. */
export function withoutAffixes(name: string, settings: readonly Setting[]): [string, Rewrite][] {
  let text = name;
  const forms: string[] = [];
  const affixes = settings.toReversed().filter(({ kind, value }) => {
    const isPrefix = kind === 'namePrefix';
    const has = isPrefix ? text.startsWith(value) : text.endsWith(value);
    if (!has || text.length <= value.length) return false;
    forms.push(text);
    text = isPrefix ? text.slice(value.length) : text.slice(0, -value.length);
    return true;
  });
  return forms.map((form, at) => [form, { text, settings: affixes.slice(at) }]);
}

export class SiteValues {
  private readonly used = new Set<Setting>();
  private readonly rewrites = new Map<string, Rewrite>();
  private readonly pattern: RegExp | undefined;
  /** It is set where the pattern looks for nothing else. */
  private readonly soleNamespace: string | undefined;
  private readonly entryValues: ReadonlySet<string>;
  private readonly setters: readonly Setting[];
  private readonly setterFields = new Map<Node, Rewrite>();

  constructor(
    private readonly settings: readonly Setting[],
    resources: readonly Resource[],
    private readonly secrets: PackageSecrets,
  ) {
    this.entryValues = new Set(
      settings.flatMap(({ kind, value }) => (HOLDERS.has(kind) ? value : [])),
    );
    this.setters = settings.filter(({ kind }) => kind === 'setters');
    const affixes = settings.filter(({ kind }) => kind === 'namePrefix' || kind === 'nameSuffix');
    for (const { root } of affixes.length > 0 ? resources : []) {
      const name = textAt(root, 'metadata', 'name') ?? '';
      for (const [form, rewrite] of withoutAffixes(name, affixes))
        if (form === name || !this.rewrites.has(form)) this.rewrites.set(form, rewrite);
    }
    const names = anyOf(this.rewrites.keys());
    const images = settings.filter(({ kind }) => kind === 'images');
    for (const image of images) {
      // A pinned tag is not upstream's, and must not pass for it.
      const tag = /[:@][^/]*$/.test(image.value) ? ':${tag}' : '';
      this.rewrites.set(image.value, { text: image.key + tag, settings: [image] });
    }
    const namespace = settings.findLast(({ kind }) => kind === 'namespace');
    if (this.rewrites.size === 0) this.soleNamespace = namespace?.value;
    if (namespace && !this.rewrites.has(namespace.value))
      this.rewrites.set(namespace.value, { text: '${namespace}', settings: [namespace] });
    if (this.rewrites.size === 0) return;
    const mirrors = anyOf(images.map(({ value }) => value));
    const source = `(?<=^|["=])(?:${mirrors})(?=[:@"]|$)|(?<![\\w-])(?:${names})(?![\\w-])`;
    const sources = namespace ? [inReference(anyOf([namespace.value]))] : [];
    if (this.rewrites.size > sources.length) sources.push(source);
    this.pattern = new RegExp(sources.join('|'), 'gm');
  }

  /** The settings that were taken out of something, by kind. Their keys may be a site's own too. */
  values(): [string, string][] {
    const values = new Map<string, string>();
    for (const { kind, key, value } of this.settings.filter((each) => this.used.has(each))) {
      const told = key ? `${key}=${value}` : value;
      values.set(kind, values.has(kind) ? `${values.get(kind)}, ${told}` : told);
    }
    return [...values];
  }

  private take({ text, settings }: Rewrite): string {
    for (const setting of settings) this.used.add(setting);
    return text;
  }

  /** Each site has a pattern of its own, and compiling that costs more than all its searches. */
  private mayMatch(text: string): boolean {
    const namespace = this.soleNamespace;
    return namespace === undefined || (text !== namespace && text.includes(namespace));
  }

  /** The text with the blueprint's names and images. */
  text(text: string): string {
    if (!this.pattern || !this.mayMatch(text)) return text;
    return text.replace(this.pattern, (found) => {
      const rewrite = this.rewrites.get(found);
      return rewrite ? this.take(rewrite) : found;
    });
  }

  isInPath(path: FieldPath): boolean {
    if (!this.pattern) return false;
    const text = formatPath(path);
    return this.mayMatch(text) && text.search(this.pattern) >= 0;
  }

  /** Gives `labels` or `annotations` for an entry of the map `holder` that the site's config holds. */
  takeEntry(holder: unknown, key: unknown, node: Node | undefined): string | undefined {
    const kind = HOLDERS.get(holder);
    if (!kind || node?.kind !== 'scalar') return undefined;
    const setting = this.settings.find(
      (each) => each.kind === kind && each.key === key && each.value === node.text,
    );
    if (setting) this.used.add(setting);
    return setting?.kind;
  }

  /** Notes the fields of a resource that hold just what their setter comments say. */
  readSetters(root: Node): void {
    for (const slot of this.setters.length > 0 ? setterSlotsIn(root) : []) {
      const { text = '', names = [], literals = [] } = patternOf(slot) ?? {};
      const settings = names.flatMap((name) => this.setters.find(({ key }) => key === name) ?? []);
      const filled = literals.map((literal, at) => literal + (settings[at]?.value ?? '')).join('');
      const isFilled = slot.value.kind === 'scalar' && slot.value.text === filled;
      if (
        isFilled &&
        !this.secrets.has(slot.value) &&
        names.length > 0 &&
        settings.length === names.length
      )
        this.setterFields.set(slot.value, { text, settings });
    }
  }

  /** The pattern of a field that setters filled in. */
  setterPattern(node: Node): string | undefined {
    const rewrite = this.setterFields.get(node);
    return rewrite && this.take(rewrite);
  }

  /** It may say yes in vain. `texts` are those of the value's scalars. */
  mayBeIn(node: Node, texts: Iterable<string>): boolean {
    const { pattern, settings, setterFields } = this;
    if (settings.length === 0) return false;
    if (setterFields.has(node) || (setterFields.size > 0 && setterSlotsIn(node).length > 0))
      return true;
    for (const text of texts)
      if (
        this.entryValues.has(text) ||
        (pattern && this.mayMatch(text) && text.search(pattern) >= 0)
      )
        return true;
    return false;
  }
}
