/** The form of a bulk update as it is typed, and the request that it stands for. */
import type { BulkRequest } from '#contract/bulk-updates.js';
import { ResourceCriteria } from '#contract/search.js';
import { labelsOf, listOf, numberOf, optional, yamlValue } from '../../data/form.js';
import { gateForm } from './gate.js';

type Operation = Required<BulkRequest['operation']>;
type WaveRule = NonNullable<BulkRequest['waves']>[number];

export const NEW_WAVE = {
  name: '',
  by: 'count',
  takes: '',
  manual: false,
  checks: '',
  healthyFor: '',
};
export type WaveForm = typeof NEW_WAVE;

const BLANK = {
  repository: '',
  labelSelector: '',
  upstream: '',
  names: '',
  where: '',
  resources: undefined as ResourceCriteria | undefined,
  operation: 'rebase' as keyof Operation,
  to: '',
  carryFrom: '',
  carryTo: '',
  onConflict: 'local',
  strategy: '',
  cascade: false,
  kind: '',
  name: '',
  namespace: '',
  labels: '',
  path: '',
  value: '',
  remove: false,
  image: '',
  configAs: 'configMap',
  config: '',
  selectors: '',
  exclude: '',
  imageName: '',
  imageTag: '',
  imageDigest: '',
  fromImage: '',
  toImage: '',
  expect: '',
  waves: [] as WaveForm[],
  maxFailures: '',
  title: '',
  workspace: '',
};
export type UpdateForm = typeof BLANK;

function operationOf(form: UpdateForm): BulkRequest['operation'] {
  switch (form.operation) {
    case 'rebase': {
      const { to, onConflict, strategy, cascade } = form;
      const rebase = { to: optional(to), onConflict, strategy: optional(strategy), cascade };
      return { rebase: rebase as Operation['rebase'] };
    }
    case 'carry': {
      const { carryFrom, carryTo, onConflict } = form;
      const carry = { from: optional(carryFrom), to: carryTo.trim(), onConflict };
      return { carry: carry as Operation['carry'] };
    }
    case 'set': {
      const select = {
        kind: optional(form.kind),
        name: optional(form.name),
        namespace: optional(form.namespace),
        labels: optional(form.labels) ? labelsOf('operation.set.select', form.labels) : undefined,
      };
      const change = form.remove
        ? { remove: true }
        : { value: yamlValue('operation.set.value', form.value) };
      return { set: { select, path: form.path.trim(), ...change } };
    }
    case 'function': {
      const { configAs, config } = form;
      const read = <Shape>(field: string, text: string): Shape | undefined =>
        yamlValue(`operation.function.${field}`, text);
      return {
        function: {
          image: form.image.trim(),
          [configAs]: configAs === 'configPath' ? optional(config) : read(configAs, config),
          selectors: read('selectors', form.selectors),
          exclude: read('exclude', form.exclude),
        },
      };
    }
    case 'image': {
      const { imageName, imageTag, imageDigest } = form;
      return {
        image: { name: imageName.trim(), tag: optional(imageTag), digest: optional(imageDigest) },
      };
    }
    case 'functionImage':
      return { functionImage: { from: optional(form.fromImage), to: form.toImage.trim() } };
  }
}

export function waveForm({ name = '', gate, ...takes }: WaveRule): WaveForm {
  const [by = 'count', value = ''] = Object.entries(takes)[0] ?? [];
  return { name, by, takes: String(value), ...gateForm(gate) };
}

export function waveOf({ name, by, takes, manual, checks, healthyFor }: WaveForm): WaveRule {
  return {
    name: optional(name),
    [by]: by === 'labelSelector' ? takes.trim() : numberOf(takes),
    gate: { manual, checks: listOf(checks), healthyFor: optional(healthyFor) },
  };
}

export function requestOf(form: UpdateForm): BulkRequest {
  return {
    select: {
      repository: optional(form.repository),
      labelSelector: optional(form.labelSelector),
      upstream: optional(form.upstream),
      names: optional(form.names) ? listOf(form.names) : undefined,
      where: optional(form.where),
      resources: form.resources,
    },
    operation: operationOf(form),
    until: 'Preview',
    expect: optional(form.expect),
    waves: form.waves.map(waveOf),
    maxFailures: numberOf(form.maxFailures),
    title: optional(form.title),
    workspace: optional(form.workspace),
  };
}

/** The server keeps neither an update's list of names nor its waves' rules, so the tab does. */
export function keepForm(previewId: string, form: UpdateForm): void {
  sessionStorage.setItem(`stemma.preview.${previewId}`, JSON.stringify(form));
}

export function keptForm(previewId: string | null): UpdateForm | undefined {
  const text = sessionStorage.getItem(`stemma.preview.${previewId}`);
  return text === null ? undefined : { ...BLANK, ...(JSON.parse(text) as Partial<UpdateForm>) };
}

/** A preview's form again, or a new one with the selector and the carry that the address gives. */
export function formAt(search: URLSearchParams): UpdateForm {
  const given = [
    'repository',
    'labelSelector',
    'upstream',
    'names',
    'where',
    'carryFrom',
    'carryTo',
  ].map((field) => [field, search.get(field) ?? ''] as const);
  const criteria = [...search].filter(([name]) => Object.hasOwn(ResourceCriteria.shape, name));
  const searched = criteria.length > 0 && {
    resources: Object.fromEntries(criteria),
    operation: 'set' as const,
  };
  const carried = search.has('carryTo') && { operation: 'carry' as const };
  return (
    keptForm(search.get('preview')) ?? {
      ...BLANK,
      ...Object.fromEntries(given),
      ...searched,
      ...carried,
    }
  );
}
