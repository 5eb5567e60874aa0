/** The function configs that decide an image's field. */
import { stepsIn } from '../control/steps.js';
import type { ImageRule } from '../functions/overlay/config.js';
import { replacedImage } from '../functions/set-image.js';
import { currentValues, type SetterPattern } from '../functions/setters/pattern.js';
import { catalogName } from '../package/image.js';
import type { Package } from '../package/package.js';
import type { Step } from '../pipeline/step.js';
import { nodeAt, slotsOf, textAt, type MapNode, type Node } from '../yaml/node.js';

export interface Config {
  readonly step: Step;
  readonly file: string | undefined;
  /** This is the map as it stands in the package, so an edit can find it again. */
  readonly node: MapNode;
}

/** It is the config of a `set-image`, or one of an overlay's `images`. */
export interface RuleConfig extends Config {
  readonly rule: ImageRule;
}

function configsOf(
  pkg: Package,
  name: string,
  inFile: (root: MapNode) => (Node | undefined)[],
): Config[] {
  return pkg.folders
    .flatMap((folder) => stepsIn(pkg, folder) ?? [])
    .filter(({ step }) => step.image && catalogName(step.image) === name)
    .flatMap(({ step, slot, configFile }) => {
      const [root, file] = [configFile?.root, configFile?.file ?? step.file];
      const nodes = root ? inFile(root) : [nodeAt(slot?.value, 'configMap')];
      return nodes.flatMap((node) => (node?.kind === 'map' ? { step, file, node } : []));
    });
}

export function imageRulesIn(pkg: Package): RuleConfig[] {
  return [
    ...configsOf(pkg, 'apply-overlay', (root) =>
      slotsOf(nodeAt(root, 'images')).map(({ value }) => value),
    ),
    ...configsOf(pkg, 'set-image', (root) => [nodeAt(root, 'data') ?? nodeAt(root, 'image')]),
  ].map((config) => {
    const at = (key: keyof ImageRule): string => textAt(config.node, key) ?? '';
    const rule = {
      name: at('name'),
      newName: at('newName'),
      newTag: at('newTag'),
      digest: at('digest'),
    };
    return { ...config, rule };
  });
}

export function reaches({ step }: Config, file: string): boolean {
  return step.folder === '' || file.startsWith(`${step.folder}/`);
}

/** `set-image` writes a digest with no tag, where an overlay writes both. */
export function outputOf({ step }: Config, rule: ImageRule, image: string): string {
  const dropsTag = rule.digest && catalogName(step.image ?? '') === 'set-image';
  return replacedImage(image, dropsTag ? { ...rule, newTag: '' } : rule);
}

export class Setters {
  private readonly configs: Config[];

  constructor(pkg: Package) {
    this.configs = configsOf(pkg, 'apply-setters', (root) => [nodeAt(root, 'data')]);
  }

  /** Gives the last config to run that holds the setter for this file. A subpackage's run first. */
  holderOf(name: string, file: string): Config | undefined {
    return this.configs
      .filter((config) => reaches(config, file) && nodeAt(config.node, name))
      .toReversed()
      .sort((a, b) => a.step.folder.length - b.step.folder.length)[0];
  }

  /** A setter that no config holds keeps what the field has. */
  valuesFor(pattern: SetterPattern, file: string, field: string): Map<string, string> {
    const kept = currentValues(pattern, field);
    const valueOf = (name: string): string =>
      textAt(this.holderOf(name, file)?.node, name) ?? kept.get(name) ?? '';
    return new Map(pattern.names.map((name) => [name, valueOf(name)]));
  }
}

export function filled({ names, literals }: SetterPattern, values: Map<string, string>): string {
  return literals.map((literal, at) => literal + (values.get(names[at] ?? '') ?? '')).join('');
}

/** Gives the values with which the pattern reads `text`. It changes one setter where that is enough. */
export function valuesGiving(
  pattern: SetterPattern,
  values: Map<string, string>,
  text: string,
): Map<string, string> | undefined {
  const singles = pattern.names.toReversed().map((name) => {
    const [before = '', after = ''] = filled(pattern, new Map(values).set(name, '\0')).split('\0');
    return new Map(values).set(name, text.slice(before.length, text.length - after.length));
  });
  return [...singles, currentValues(pattern, text)].find((each) => filled(pattern, each) === text);
}
