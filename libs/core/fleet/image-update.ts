/** Moves each use of a container image to a new tag or digest. */
import { locate } from '../fields/access.js';
import { formatPath, positionalPath, startsWith } from '../fields/path.js';
import type { Finding } from '../findings.js';
import type { ImageRule } from '../functions/overlay/config.js';
import { patternOf, type SetterPattern } from '../functions/setters/pattern.js';
import { mapSlots, withComment, type Trail } from '../functions/shared/edit.js';
import { memoise } from '../memoise.js';
import type { FileTree } from '../package/files.js';
import { isSameImage, parseImage, placeOfImage, shortName } from '../package/image.js';
import { overridesOf } from '../package/overrides.js';
import { readPackage, writePackage, type Package } from '../package/package.js';
import { describeResource, withRoot, type Resource } from '../package/resource.js';
import { schemaOf } from '../package/schemas.js';
import { keepsSeal } from '../package/seal.js';
import { leftAlone } from '../package/sealed-edits.js';
import type { SchemaRegistry } from '../schema/registry.js';
import type { Criteria } from '../search/criteria.js';
import { NOT_SPECIFICATION, runsNothing } from '../search/facts.js';
import { setKey, setString, stringLike, withValue } from '../yaml/edit.js';
import { textAt, type MapNode, type Node, type Slot } from '../yaml/node.js';
import {
  filled,
  imageRulesIn,
  outputOf,
  reaches,
  Setters,
  valuesGiving,
  type Config,
  type RuleConfig,
} from './image-owners.js';
import { IMAGE_KEPT, nextPin, textOfPin, type Pin, type Stay } from './image-pins.js';
import type { Setting } from './site-config.js';

export interface ImageUpdate extends Pin {
  readonly name: string;
  /** Only the resources that this search finds are edited. */
  readonly within?: Criteria;
}

interface Surroundings {
  readonly schemas: SchemaRegistry;
  readonly hits?: ReadonlySet<number>;
  readonly ancestors?: readonly FileTree[];
}

interface ImageField {
  readonly slot: Slot;
  readonly trail: Trail;
  readonly image: string;
}

interface Use extends ImageField {
  readonly resource: Resource;
  readonly isChosen: boolean;
}

/** These are the fields that a search finds, and a pod's image volumes. */
const imageFieldsIn = memoise((root: MapNode): readonly ImageField[] => {
  const fields: ImageField[] = [];
  mapSlots(root, (slot, trail) => {
    const isImage = trail.at(trail.at(-1) === 'reference' ? -2 : -1) === 'image';
    const image = isImage && textAt(slot.value);
    if (image && !trail.some((step) => NOT_SPECIFICATION.test(String(step))))
      fields.push({ slot, trail: [...trail], image });
    return slot;
  });
  return fields;
});

function usesIn({ resources }: Package, hits?: ReadonlySet<number>): Use[] {
  return resources.flatMap((resource, index) => {
    const fields = runsNothing(resource) ? [] : imageFieldsIn(resource.root);
    return fields.map((field) => ({ ...field, resource, isChosen: hits?.has(index) ?? true }));
  });
}

const nameIn = ({ image }: ImageField): string => parseImage(image).name;
const pins = ({ newTag, digest }: ImageRule): boolean => Boolean(newTag || digest);

class Move {
  readonly kept: Finding[] = [];
  /** These are the image's name, and those of the package's mirrors of it. */
  readonly names: string[];
  private readonly uses: Use[];
  private readonly rules: RuleConfig[];
  private readonly setters: Setters;
  private readonly newRules = new Map<RuleConfig, ImageRule>();
  private readonly configFiles = new Set<string | undefined>();
  private readonly newConfigs = new Map<Node, MapNode>();
  /** Resources may share nodes, so a field goes by its resource and its place. */
  private readonly newFields = new Map<Resource, Map<string, { image: string; inline: string }>>();

  constructor(
    private readonly pkg: Package,
    private readonly update: ImageUpdate,
    private readonly around: Surroundings,
  ) {
    this.uses = usesIn(pkg, around.hits);
    this.rules = imageRulesIn(pkg);
    this.setters = new Setters(pkg);
    this.names = [update.name];
    this.findMirrors();
    for (const config of this.rules) this.moveRule(config);
    for (const use of this.uses) if (use.isChosen && this.isOurs(nameIn(use))) this.moveUse(use);
  }

  spellings(): string[] {
    return [...new Set(this.uses.map(nameIn))].filter((name) => this.isOurs(name));
  }

  resources(): Resource[] {
    return this.pkg.resources.map((resource) => {
      const fields = this.newFields.get(resource);
      if (!fields && !this.configFiles.has(resource.file)) return resource;
      const root = mapSlots(resource.root, (slot, trail) => {
        const field = fields?.get(trail.join('\0'));
        if (!field) return withValue(slot, this.newConfigs.get(slot.value) ?? slot.value);
        return withComment(withValue(slot, stringLike(slot.value, field.image)), field.inline);
      });
      if (keepsSeal(resource, root)) return withRoot(resource, root);
      this.kept.push(leftAlone(resource));
      return resource;
    });
  }

  private isOurs(name: string): boolean {
    return this.names.some((each) => isSameImage(each, name));
  }

  private findMirrors(): void {
    const { name: wanted } = this.update;
    const short = shortName(wanted);
    // A rule that gives an unrelated name and a version of its own puts another program there.
    for (const { rule } of this.rules)
      if (
        rule.newName &&
        this.isOurs(rule.name) &&
        (!pins(rule) || shortName(rule.newName).includes(short))
      )
        this.names.push(rule.newName);
    // A site may also have put a namesake on another host in the place of its blueprint's image.
    for (const name of new Set(this.uses.map(nameIn))) {
      const { host } = placeOfImage(name);
      if (this.isOurs(name) || shortName(name) !== short || host === placeOfImage(wanted).host)
        continue;
      const isReplaced = this.around.ancestors?.some((files) => {
        const names = usesIn(readPackage(files)).map(nameIn);
        const has = (sought: string): boolean => names.some((each) => isSameImage(each, sought));
        return (
          has(wanted) && !has(name) && !this.uses.some((use) => isSameImage(nameIn(use), wanted))
        );
      });
      if (isReplaced) this.names.push(name);
    }
  }

  private keep(
    place: Pick<Finding, 'file' | 'resource' | 'path' | 'function'>,
    { why }: Stay,
  ): void {
    const message = `${this.update.name} is left as it is here: ${why}`;
    this.kept.push({ severity: 'warning', code: IMAGE_KEPT, ...place, message });
  }

  private editConfig({ node, file }: Config, key: string, text: string | undefined): void {
    const config = this.newConfigs.get(node) ?? node;
    if (text === textAt(config, key)) return;
    this.configFiles.add(file);
    this.newConfigs.set(
      node,
      text ? setString(config, [key], text) : setKey(config, key, undefined),
    );
  }

  private ownerOf({ resource, image }: Use): RuleConfig | undefined {
    return this.rules.findLast((config) => {
      const { rule } = config;
      const isNamed = parseImage(image).name === (rule.newName || rule.name);
      return (
        isNamed &&
        pins(rule) &&
        reaches(config, resource.file) &&
        outputOf(config, rule, image) === image
      );
    });
  }

  private moveRule(config: RuleConfig): void {
    const { rule, file, step } = config;
    const isOurs = this.isOurs(rule.newName || rule.name);
    if (!pins(rule) || !(isOurs || this.isOurs(rule.name))) return;
    const place = { file, function: step.name };
    if (!isOurs) return this.keep(place, { why: 'another image takes its place' });
    const next = nextPin(
      { tag: rule.newTag || undefined, digest: rule.digest || undefined },
      this.update,
    );
    if ('why' in next) return this.keep(place, next);
    if (this.uses.some((use) => !use.isChosen && this.ownerOf(use) === config))
      return this.keep(place, { why: "the function also sets it outside the search's hits" });
    this.editConfig(config, 'newTag', next.tag);
    this.editConfig(config, 'digest', next.digest);
    this.newRules.set(config, { ...rule, newTag: next.tag ?? '', digest: next.digest ?? '' });
  }

  private moveUse(use: Use): void {
    const { resource, trail, image, slot } = use;
    const { root, file } = resource;
    const next = this.nextImage(use);
    if (next === image) return;
    const schema = schemaOf(root, this.around.schemas);
    const path = locate(root, positionalPath(trail), schema)[0]?.path ?? positionalPath(trail);
    const place = { file, resource: describeResource(root), path: formatPath(path) };
    const isOverridden = overridesOf(root).some(
      (override) =>
        !override.fault &&
        locate(root, override.path, schema).some((each) => startsWith(path, each.path)),
    );
    if (isOverridden) return this.keep(place, { why: 'it is an override' });
    if (typeof next !== 'string') return this.keep(place, next);
    const pattern = this.ownerOf(use) ? undefined : patternOf(slot);
    const inline = pattern ? this.moveSetters(use, pattern, next) : slot.inline;
    if (typeof inline !== 'string') return this.keep(place, inline);
    const fields =
      this.newFields.get(resource) ?? new Map<string, { image: string; inline: string }>();
    this.newFields.set(resource, fields.set(trail.join('\0'), { image: next, inline }));
  }

  /** A function no longer knows a field that it has renamed, so the field is written with its config. */
  private nextImage(use: Use): string | Stay {
    const owner = this.ownerOf(use);
    if (owner) return outputOf(owner, this.newRules.get(owner) ?? owner.rule, use.image);
    const next = nextPin(parseImage(use.image), this.update);
    return 'why' in next ? next : nameIn(use) + textOfPin(next);
  }

  /** Gives the field's comment, which holds the tag itself where no setter does. */
  private moveSetters(use: Use, pattern: SetterPattern, next: string): string | Stay {
    const { slot, image, resource } = use;
    const [from = '', to = ''] = [image, next].map((each) => textOfPin(parseImage(each)));
    const values = this.setters.valuesFor(pattern, resource.file, image);
    if (from && pattern.text.endsWith(from))
      return slot.inline.trimEnd().slice(0, -from.length) + to;
    const wanted = valuesGiving(pattern, values, parseImage(filled(pattern, values)).name + to);
    if (!wanted) return { why: "the new tag and digest don't fit its setter comment" };
    const changed = [...wanted].filter(([name, value]) => values.get(name) !== value);
    const shared = changed.find(([name]) =>
      this.uses.some(
        (other) =>
          !(other.isChosen && this.isOurs(nameIn(other))) &&
          patternOf(other.slot)?.names.includes(name),
      ),
    );
    if (shared) return { why: `the setter ${shared[0]} also sets an image that is not to move` };
    for (const [name, value] of changed) {
      const holder = this.setters.holderOf(name, resource.file);
      if (holder) this.editConfig(holder, name, value);
    }
    return slot.inline;
  }
}

/** `kept` tells of each use that stays behind, and `aliases` lets a review read all names as one. */
export function updateImage(
  pkg: Package,
  update: ImageUpdate,
  around: Surroundings,
): { files: FileTree; kept: Finding[]; aliases: Setting[] } {
  const move = new Move(pkg, update, around);
  const aliases = move
    .spellings()
    .filter((name) => name !== update.name)
    .map((value): Setting => ({ kind: 'images', key: update.name, value }));
  return { files: writePackage({ ...pkg, resources: move.resources() }), kept: move.kept, aliases };
}
