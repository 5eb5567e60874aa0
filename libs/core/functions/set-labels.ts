import { isLocalConfig, nameOf, type ResourceName } from '../package/resource.js';
import type { FunctionInput, FunctionOutput } from '../pipeline/function.js';
import { entryAt, type MapNode } from '../yaml/node.js';
import {
  configReader,
  invalidConfig,
  isConfigMap,
  isTyped,
  mapAt,
  stringsAt,
} from './shared/config.js';
import { asMap, localEdit, putStrings } from './shared/edit.js';
import {
  fieldPath,
  matchesType,
  readFieldSpecs,
  updateFields,
  type FieldPath,
  type FieldSpec,
  type TypeFilter,
} from './shared/field-spec.js';
import { builtInKind } from './shared/kinds.js';

type LabelPairs = readonly (readonly [key: string, value: string])[];
type Edit = (node: MapNode, labels: LabelPairs) => MapNode;

interface LabelsConfig {
  readonly labels: LabelPairs;
  readonly additional: readonly FieldSpec[];
}

/** Creates the map and its keys. */
function add(text: string): Edit {
  return addAt(fieldPath(text, true));
}

function addAt(path: FieldPath): Edit {
  return (node, labels) =>
    updateFields(node, path, (map) => putStrings(asMap(map, path.text), labels));
}

/** Changes only the keys that the map has. */
function update(text: string): Edit {
  const path = fieldPath(text);
  return (node, labels) =>
    updateFields(node, path, (map) =>
      putStrings(
        asMap(map, path.text),
        labels.filter(([key]) => entryAt(map, key)),
      ),
    );
}

/** Edits below a field, if it exists. */
function within(text: string, ...edits: readonly Edit[]): Edit {
  const path = fieldPath(text);
  return (node, labels) =>
    updateFields(node, path, (inner) =>
      edits.reduce((map, edit) => edit(map, labels), asMap(inner, path.text)),
    );
}

const OWN_LABELS = add('metadata/labels');
const POD_TEMPLATE = within(
  'spec/template',
  OWN_LABELS,
  update('spec/topologySpreadConstraints[]/labelSelector/matchLabels'),
);
const ADD_SELECTOR = add('spec/selector');
const ADD_MATCH_LABELS = add('spec/selector/matchLabels');
const UPDATE_MATCH_LABELS = update('spec/selector/matchLabels');

const RULES: readonly (readonly [TypeFilter, ...Edit[]])[] = [
  [{}, OWN_LABELS],
  [{ version: 'v1', kind: 'Service' }, ADD_SELECTOR],
  [{ version: 'v1', kind: 'ReplicationController' }, ADD_SELECTOR],
  [{ kind: 'ReplicationController' }, POD_TEMPLATE],
  [{ kind: 'Deployment' }, ADD_MATCH_LABELS, POD_TEMPLATE],
  [{ kind: 'ReplicaSet' }, ADD_MATCH_LABELS, POD_TEMPLATE],
  [{ kind: 'DaemonSet' }, ADD_MATCH_LABELS, POD_TEMPLATE],
  [{ group: 'apps', kind: 'StatefulSet' }, ADD_MATCH_LABELS],
  [{ kind: 'StatefulSet' }, POD_TEMPLATE, add('spec/volumeClaimTemplates[]/metadata/labels')],
  [{ group: 'batch', kind: 'Job' }, UPDATE_MATCH_LABELS],
  [{ kind: 'Job' }, POD_TEMPLATE],
  [{ group: 'batch', kind: 'CronJob' }, within('spec/jobTemplate', OWN_LABELS, POD_TEMPLATE)],
  [{ kind: 'CronJob' }, update('spec/jobTemplate/spec/selector/matchLabels')],
  [{ group: 'policy', kind: 'PodDisruptionBudget' }, UPDATE_MATCH_LABELS],
  [
    { group: 'networking.k8s.io', kind: 'NetworkPolicy' },
    update('spec/podSelector/matchLabels'),
    update('spec/ingress[]/from[]/podSelector/matchLabels'),
    update('spec/egress[]/to[]/podSelector/matchLabels'),
  ],
];

/** Unlike in a field spec, a part that the resource leaves out matches too. */
function agree(wanted: string | undefined, actual: string): boolean {
  return !wanted || !actual || wanted === actual;
}

function applies(filter: TypeFilter, name: ResourceName): boolean {
  return (
    (!filter.kind || builtInKind(name) !== undefined) &&
    agree(filter.kind, name.kind) &&
    agree(filter.group, name.group) &&
    agree(filter.version, name.version)
  );
}

const readConfig = configReader(
  'a ConfigMap or a SetLabels',
  (config): LabelsConfig | undefined => {
    if (isConfigMap(config)) return { labels: [...stringsAt(config, 'data')], additional: [] };
    if (!isTyped(config, 'SetLabels') && !isTyped(config, 'SetLabelConfig')) return undefined;
    const wrong = mapAt(config, 'labels')?.entries.find(
      ({ value }) => value.kind !== 'scalar' || typeof (value.value ?? '') !== 'string',
    );
    if (wrong)
      throw invalidConfig(`labels must be a map of strings, but "${wrong.key}" is not a string`);
    const additional = readFieldSpecs(config, 'additionalLabelFields', 'fieldSpecs');
    return { labels: [...stringsAt(config, 'labels')], additional };
  },
);

const labelEach = localEdit(readConfig, (root, { labels, additional }) =>
  isLocalConfig(root) ? root : labelled(root, labels, additional),
);

export function setLabels({ resources, config }: FunctionInput): FunctionOutput {
  if (resources.every(({ root }) => isLocalConfig(root))) return {};
  if (readConfig(config).labels.length === 0) {
    return { results: [{ severity: 'warning', message: 'the config has no labels' }] };
  }
  return { resources: labelEach({ resources, config }) };
}

function labelled(root: MapNode, labels: LabelPairs, additional: readonly FieldSpec[]): MapNode {
  const name = nameOf(root);
  let next = root;
  for (const rule of RULES) {
    if (!applies(rule[0], name)) continue;
    const [, ...edits] = rule;
    for (const edit of edits) next = edit(next, labels);
  }
  for (const field of additional)
    if (matchesType(field, name)) next = addAt(field.path)(next, labels);
  return next;
}
