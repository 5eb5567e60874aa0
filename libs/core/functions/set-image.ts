import type { RE2JS } from 're2js';
import { parseImage } from '../package/image.js';
import { nameOf } from '../package/resource.js';
import type { FunctionInput, FunctionOutput } from '../pipeline/function.js';
import { stringLike } from '../yaml/edit.js';
import type { MapNode } from '../yaml/node.js';
import {
  configReader,
  invalidConfig,
  isConfigMap,
  isTyped,
  knownData,
  mapAt,
  stringAt,
} from './shared/config.js';
import { localEdit } from './shared/edit.js';
import { fieldPath, readFieldSpecs, updateScalars, type FieldSpec } from './shared/field-spec.js';
import { builtInKind, podSpecPath } from './shared/kinds.js';
import { configPattern } from './shared/pattern.js';

interface ImageConfig {
  readonly pattern: RE2JS;
  readonly newName: string;
  readonly newTag: string;
  readonly digest: string;
  readonly additional: readonly FieldSpec[];
}

const KEYS = ['name', 'newName', 'newTag', 'digest'];
const KINDS = [
  'Pod',
  'Deployment',
  'StatefulSet',
  'ReplicaSet',
  'DaemonSet',
  'PodTemplate',
  'Job',
  'CronJob',
];
const FIELDS: readonly FieldSpec[] = KINDS.flatMap((kind) =>
  ['containers', 'initContainers'].map((list) => ({
    kind,
    path: fieldPath(`${podSpecPath(kind)}/${list}[]/image`),
  })),
);

const readConfig = configReader('a ConfigMap or a SetImage', (config): ImageConfig | undefined => {
  const isOwnKind = isTyped(config, 'SetImage');
  if (!isOwnKind && !isConfigMap(config)) return undefined;
  const image = isOwnKind ? mapAt(config, 'image') : knownData(config, KEYS);
  const [name = '', newName = '', newTag = '', digest = ''] = KEYS.map((key) =>
    stringAt(image, key),
  );
  const missing = [
    !name && 'name',
    !(newName || newTag || digest) && 'one of newName, newTag and digest',
  ];
  if (missing.some(Boolean))
    throw invalidConfig(`the config needs ${missing.filter(Boolean).join(', and ')}`);
  const pattern = configPattern(`(?:${name})(?::[\\w.{}-]*)?(?:@sha256:[\\w.{}-]*)?`, 'name');
  const additional = isOwnKind ? readFieldSpecs(config, 'additionalImageFields') : [];
  return { pattern, newName, newTag, digest, additional };
});

const moveEach = localEdit(readConfig, (root, config) => {
  const standard = config.digest ? { ...config, newTag: '' } : config;
  const kind = builtInKind(nameOf(root));
  const next = kind === undefined ? root : withImages(root, FIELDS, standard);
  return kind === 'CustomResourceDefinition' ? next : withImages(next, config.additional, config);
});

export function setImage(input: FunctionInput): FunctionOutput {
  return { resources: moveEach(input) };
}

function withImages(root: MapNode, fields: readonly FieldSpec[], config: ImageConfig): MapNode {
  return updateScalars(root, fields, 'an image', (image) => {
    const isMatch = image && config.pattern.matches(image.text);
    return isMatch ? stringLike(image, replacedImage(image.text, config)) : image;
  });
}

export function replacedImage(
  image: string,
  { newName, newTag, digest }: Pick<ImageConfig, 'newName' | 'newTag' | 'digest'>,
): string {
  const { name } = parseImage(image);
  const suffix = (newTag && `:${newTag}`) + (digest && `@${digest}`);
  return (newName || name) + (suffix || image.slice(name.length));
}
