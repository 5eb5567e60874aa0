/** The form holds a source as typed text. */
import type { BulkRequest } from '#contract/bulk-updates.js';
import type { Input } from '#contract/operations.js';
import type { Source, SourceSpec } from '#contract/sources.js';
import { NO_VERSION } from '#contract/versions.js';
import { listOf, optional, yamlValue } from '../../data/form.js';
import { BLANK_CREDENTIAL, credentialOf } from '../../ui/credential.js';
import { waveForm, waveOf, type WaveForm } from '../updates/request.js';

export const NEXT_STEPS = {
  '': 'Start no update',
  Preview: 'Preview an update',
  Draft: 'Make drafts',
  Proposed: 'Propose',
  Published: 'Publish, where the rule allows',
} as const;

type Text =
  | ('repository' | 'name' | 'address' | 'range' | 'minimumAge')
  | ('chart' | 'releaseName' | 'namespace' | 'kubeVersion' | 'apiVersions' | 'path' | 'tagPrefix')
  | ('selectRepository' | 'labelSelector' | 'names' | 'where' | 'upstream');

export interface SourceForm
  extends Record<Text, string>, Record<'plainHttp' | 'prereleases', boolean> {
  readonly version: number;
  readonly kind: Source['kind'];
  /** Stored values are not shown unasked, and stay as they are until then. */
  readonly values: string | undefined;
  readonly until: keyof typeof NEXT_STEPS;
  /** A search has no field here, and is kept as it was saved. */
  readonly resources: BulkRequest['select']['resources'];
  readonly waves: WaveForm[];
  readonly credential: typeof BLANK_CREDENTIAL;
}

export function sourceForm(source?: Source): SourceForm {
  const spec: SourceSpec = source ? (source.spec as SourceSpec) : { then: { until: 'Proposed' } };
  const { helm, git, image, prereleases = false, minimumAge = '', then } = spec;
  const { releaseName = '', namespace = '', kubeVersion = '', apiVersions = [] } = helm ?? {};
  const {
    labelSelector = '',
    names = [],
    where = '',
    upstream = '',
    resources,
  } = then?.select ?? {};
  return {
    repository: source?.repository ?? '',
    name: source?.name ?? '',
    version: source?.version ?? NO_VERSION,
    kind: source?.kind ?? 'helm',
    address: helm?.repository ?? git?.url ?? image?.name ?? '',
    range: source?.range ?? '',
    chart: helm?.chart ?? '',
    values: source?.hasValues ? undefined : '',
    apiVersions: apiVersions.join(', '),
    path: git?.path ?? '',
    tagPrefix: git?.tagPrefix ?? '',
    plainHttp: (helm ?? image)?.plainHttp ?? false,
    until: then?.until ?? '',
    selectRepository: then?.select?.repository ?? '',
    names: names.join(', '),
    waves: (then?.waves ?? []).map(waveForm),
    credential: BLANK_CREDENTIAL,
    ...{ releaseName, namespace, kubeVersion, prereleases, minimumAge },
    ...{ labelSelector, where, upstream, resources },
  };
}

export function isRegistry({ kind, address }: SourceForm): boolean {
  return kind === 'image' || (kind === 'helm' && address.trim().startsWith('oci://'));
}

function vendorOf(form: SourceForm): Pick<Input<'saveSource'>, Source['kind']> {
  const [address, version] = [form.address.trim(), optional(form.range)];
  const plainHttp = (isRegistry(form) && form.plainHttp) || undefined;
  if (form.kind === 'image') return { image: { name: address, version, plainHttp } };
  if (form.kind === 'git') {
    const [path, tagPrefix] = [optional(form.path), optional(form.tagPrefix)];
    return { git: { url: address, version, path, tagPrefix } };
  }
  return {
    helm: {
      ...{ repository: address, chart: form.chart.trim(), version, plainHttp },
      values: form.values === undefined ? undefined : (yamlValue('helm.values', form.values) ?? {}),
      releaseName: optional(form.releaseName),
      namespace: optional(form.namespace),
      kubeVersion: optional(form.kubeVersion),
      apiVersions: optional(form.apiVersions) ? listOf(form.apiVersions) : undefined,
    },
  };
}

function updateOf(form: SourceForm): SourceSpec['then'] {
  if (!form.until) return undefined;
  const select = {
    repository: optional(form.selectRepository),
    labelSelector: optional(form.labelSelector),
    upstream: form.kind === 'image' ? optional(form.upstream) : undefined,
    names: optional(form.names) ? listOf(form.names) : undefined,
    where: optional(form.where),
    resources: form.resources,
  };
  return {
    select: Object.values(select).some(Boolean) ? select : undefined,
    until: form.until,
    waves: form.waves.length > 0 ? form.waves.map(waveOf) : undefined,
  };
}

export function inputOf(form: SourceForm): Input<'saveSource'> {
  return {
    repository: form.repository.trim(),
    name: form.name.trim(),
    version: form.version,
    ...vendorOf(form),
    prereleases: form.prereleases || undefined,
    minimumAge: optional(form.minimumAge),
    then: updateOf(form),
    credential: credentialOf(form.credential, form.address),
  };
}
