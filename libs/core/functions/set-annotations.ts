import { nameOf } from '../package/resource.js';
import { editWithBookkeeping, isBookkeeping } from '../pipeline/bookkeeping.js';
import type { FunctionInput, FunctionOutput, PipelineResource } from '../pipeline/function.js';
import type { MapNode } from '../yaml/node.js';
import { configReader, invalidConfig, isConfigMap, isTyped, stringsAt } from './shared/config.js';
import { asMap, localEdit, putStrings } from './shared/edit.js';
import {
  fieldPath,
  matchesBuiltIn,
  matchesType,
  readFieldSpecs,
  updateFields,
  type FieldSpec,
} from './shared/field-spec.js';

interface AnnotationsConfig {
  readonly annotations: ReadonlyMap<string, string>;
  readonly additional: readonly FieldSpec[];
}

const POD_TEMPLATE = fieldPath('spec/template/metadata/annotations', true);
const FIELDS: readonly FieldSpec[] = [
  { path: fieldPath('metadata/annotations', true) },
  { version: 'v1', kind: 'ReplicationController', path: POD_TEMPLATE },
  ...['Deployment', 'ReplicaSet', 'DaemonSet', 'StatefulSet'].map((kind) => ({
    kind,
    path: POD_TEMPLATE,
  })),
  { group: 'batch', kind: 'Job', path: POD_TEMPLATE },
  ...['spec/jobTemplate', 'spec/jobTemplate/spec/template'].map((template) => ({
    group: 'batch',
    kind: 'CronJob',
    path: fieldPath(`${template}/metadata/annotations`, true),
  })),
];

const readConfig = configReader(
  'a ConfigMap or a SetAnnotations',
  (config): AnnotationsConfig | undefined => {
    const isOwnKind = isTyped(config, 'SetAnnotations') || isTyped(config, 'SetAnnotationConfig');
    if (!isOwnKind && !isConfigMap(config)) return undefined;
    const annotations = stringsAt(config, isOwnKind ? 'annotations' : 'data');
    if (annotations.size === 0) throw invalidConfig('the config has no annotations');
    const additional = isOwnKind
      ? readFieldSpecs(config, 'additionalAnnotationFields', 'fieldSpecs')
      : [];
    return { annotations, additional };
  },
);

const annotateEach = localEdit(readConfig, (root, { annotations, additional }) =>
  withAnnotations(root, annotations, additional),
);

export function setAnnotations(input: FunctionInput): FunctionOutput {
  const config = readConfig(input.config);
  const annotate = (resources: readonly PipelineResource[]): readonly PipelineResource[] =>
    annotateEach({ resources, config: input.config });
  const movesFiles = [...config.annotations.keys()].some(isBookkeeping);
  return {
    resources: movesFiles
      ? editWithBookkeeping(input.resources, annotate)
      : annotate(input.resources),
  };
}

export function withAnnotations(
  root: MapNode,
  annotations: ReadonlyMap<string, string>,
  additional: readonly FieldSpec[] = [],
): MapNode {
  if (annotations.size === 0) return root;
  const name = nameOf(root);
  return [
    ...FIELDS.filter((field) => matchesBuiltIn(field, name)),
    ...additional.filter((field) => matchesType(field, name)),
  ].reduce(
    (next, { path }) =>
      updateFields(next, path, (map) => putStrings(asMap(map, path.text), annotations)),
    root,
  );
}
