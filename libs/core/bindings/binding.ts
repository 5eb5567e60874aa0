/** The Binding resource, read strictly. */
import { EngineError } from '../errors.js';
import { formatPath, parsePath, type FieldPath } from '../fields/path.js';
import type { Finding, FindingPlace } from '../findings.js';
import { Memo } from '../memoise.js';
import { joinPath } from '../package/files.js';
import { readSelector, type Selector } from '../package/kptfile.js';
import { notableAmong } from '../package/notable.js';
import { owningFolder, type Package } from '../package/package.js';
import {
  isLocalConfig,
  isStemmaKind,
  LOCAL_CONFIG,
  nameOf,
  type Resource,
} from '../package/resource.js';
import { headPlaceOf, schemaFindings } from '../package/schema-findings.js';
import { ANY, array, BOOLEAN, object, ownKind, SELECTOR, STRING } from '../schema/own-kinds.js';
import {
  entryAt,
  mapOf,
  nodeAt,
  slotsOf,
  textAt,
  type MapNode,
  type Node,
  type Slot,
} from '../yaml/node.js';
import { lineOf } from '../yaml/origin.js';
import { namesSecret, type SourceRef } from './source.js';

export interface BindingSource {
  readonly name: string;
  /** An injector may leave the kind to each injection point. */
  readonly ref: Omit<SourceRef, 'kind'> & { readonly kind?: string };
  readonly injects: boolean;
  /** Narrows the injection points to those of this API group. */
  readonly group: string | undefined;
  readonly place: FindingPlace;
}

export interface Patch {
  readonly source: BindingSource;
  /** The path is spelt as `formatPath` gives it. */
  readonly from: string;
  readonly as: string | undefined;
  readonly select: Selector;
  readonly to: FieldPath;
  readonly place: FindingPlace;
}

export interface Binding {
  readonly resource: Resource;
  /** The binding reaches the resources of the package in this folder, and of its subpackages. */
  readonly folder: string;
  /** In a subpackage, the name includes the folder. */
  readonly name: string;
  readonly sources: readonly BindingSource[];
  readonly patches: readonly Patch[];
  /** A binding with any fault has no sources and no patches. */
  readonly faults: readonly Finding[];
}

export const SECRET_SOURCE = 'SECRET_SOURCE';
export const NO_SECRETS = "a Secret can't be a source, since its values would end up in git";

const matching = (pattern: string): object => ({ ...STRING, pattern, maxLength: 253 });
const NAME = matching('^[^\\s/%\\x00]+$');
const RESOURCE = {
  apiVersion: matching('^([a-z0-9.-]+/)?[a-z0-9]+$'),
  group: STRING,
  kind: matching('^[A-Za-z0-9]+$'),
  namespace: NAME,
  name: NAME,
};
const SOURCE = {
  name: NAME,
  package: { ...matching('^[a-z0-9-]+(/[\\w.-]+)+$'), maxLength: 400 },
  cluster: matching('^[a-z0-9-]+$'),
  resource: object(RESOURCE, 'name'),
  inject: BOOLEAN,
};
const FROM = { source: STRING, path: STRING, as: { ...STRING, enum: ['yaml', 'string'] } };
const PATCH = {
  from: object(FROM, 'source', 'path'),
  to: object({ select: SELECTOR, path: STRING }, 'select', 'path'),
};
const SPEC = {
  sources: { ...array(object(SOURCE, 'name', 'resource')), maxItems: 50 },
  patches: array(object(PATCH, 'from', 'to')),
};
const SCHEMAS = ownKind('Binding', object(SPEC, 'sources'), { status: ANY });

export function isBindingResource(root: MapNode): boolean {
  return isStemmaKind(root, 'Binding');
}

class Decoder {
  readonly faults: Finding[] = [];

  constructor(private readonly resource: Resource) {}

  fault(place: FindingPlace, message: string, code = 'INVALID_BINDING'): void {
    this.faults.push({ severity: 'error', code, ...place, message });
  }

  list<T>(key: string, read: (node: Node, place: FindingPlace) => T[]): T[] {
    const slots: readonly Slot[] = slotsOf(nodeAt(this.resource.root, 'spec', key));
    return slots.flatMap((slot, index) => {
      const path = `spec.${key}[${index}]`;
      return read(slot.value, {
        ...headPlaceOf(this.resource),
        line: lineOf(slot, this.resource.frame),
        path,
      });
    });
  }

  source(node: Node, place: FindingPlace): BindingSource {
    const text = (key: string): string | undefined => textAt(node, 'resource', key);
    const [from, cluster] = [textAt(node, 'package'), textAt(node, 'cluster')];
    const inject = nodeAt(node, 'inject');
    const injects = inject?.kind === 'scalar' && inject.value === true;
    const [kind, group] = [text('kind'), text('group')];
    if (!from === !cluster) this.fault(place, 'a source needs exactly one of package and cluster');
    if (!kind && !injects) this.fault(place, 'resource.kind is required');
    if (group !== undefined && !injects)
      this.fault(place, 'resource.group is for injection points; give resource.apiVersion');
    if (namesSecret({ kind })) this.fault(place, NO_SECRETS, SECRET_SOURCE);
    const named = { kind, namespace: text('namespace'), name: text('name') ?? '' };
    const ref = { package: from, cluster, apiVersion: text('apiVersion'), ...named };
    return { name: textAt(node, 'name') ?? '', ref, injects, group, place };
  }

  patch(node: Node, place: FindingPlace, sources: readonly BindingSource[]): Patch[] {
    const at = (side: string, key: string): FindingPlace => {
      const line = lineOf(entryAt(nodeAt(node, side), key), this.resource.frame) ?? place.line;
      return { ...place, line, path: `${place.path}.${side}.${key}` };
    };
    const name = textAt(node, 'from', 'source');
    const source = sources.find((each) => each.name === name);
    const [from, to] = ['from', 'to'].map((side) =>
      this.path(textAt(node, side, 'path') ?? '', at(side, 'path')),
    );
    if (!source) {
      const declared = sources.map((each) => each.name).join(', ') || 'none';
      this.fault(
        at('from', 'source'),
        `the source "${name}" is not declared (there are: ${declared})`,
      );
    } else if (source.injects && !source.ref.kind)
      this.fault(
        at('from', 'source'),
        `the source "${name}" needs a resource.kind to be patched from`,
      );
    if (from?.some((step) => typeof step === 'object' && step.kind === 'every'))
      this.fault(at('from', 'path'), 'it must name one value, so it cannot hold [*]');
    if (!source || !from || !to) return [];
    const select = readSelector(nodeAt(node, 'to', 'select') ?? mapOf([]));
    return [{ source, from: formatPath(from), as: textAt(node, 'from', 'as'), select, to, place }];
  }

  private path(text: string, place: FindingPlace): FieldPath | undefined {
    try {
      return parsePath(text);
    } catch (error) {
      if (!(error instanceof EngineError)) throw error;
      this.fault(place, error.message);
      return undefined;
    }
  }
}

type Decoded = Pick<Binding, 'sources' | 'patches' | 'faults'>;

function decode(resource: Resource): Decoded {
  const decoder = new Decoder(resource);
  const { faults } = decoder;
  for (const { message, code, severity, ...place } of schemaFindings(resource, SCHEMAS))
    decoder.fault(place, message);
  if (faults.length > 0) return { sources: [], patches: [], faults };
  if (!isLocalConfig(resource.root))
    decoder.fault(headPlaceOf(resource), `a Binding needs the annotation ${LOCAL_CONFIG}: "true"`);
  if (!/^[\w.-]{1,253}$/.test(nameOf(resource.root).name))
    decoder.fault(headPlaceOf(resource), 'its name must be letters, digits, ".", "_" and "-"');
  const sources = decoder.list('sources', (node, place) => [decoder.source(node, place)]);
  for (const source of sources) {
    if (sources.find(({ name }) => name === source.name) !== source)
      decoder.fault(source.place, `two sources have the name "${source.name}"`);
  }
  const patches = decoder.list('patches', (node, place) => decoder.patch(node, place, sources));
  return faults.length > 0 ? { sources: [], patches: [], faults } : { sources, patches, faults };
}

const decoded = new Memo<Resource, Decoded>();
const NONE: readonly Binding[] = [];

export function bindingsOf(pkg: Pick<Package, 'resources' | 'folders'>): readonly Binding[] {
  const resources = notableAmong(pkg.resources).filter(({ root }) => isBindingResource(root));
  if (resources.length === 0) return NONE;
  const names = new Set<string>();
  return resources.map((resource) => {
    const folder = owningFolder(pkg.folders, resource.file);
    const name = joinPath(folder, nameOf(resource.root).name);
    const own = decoded.get(resource) ?? decode(resource);
    decoded.set(resource, own);
    if (names.size < names.add(name).size) return { resource, folder, name, ...own };
    const decoder = new Decoder(resource);
    decoder.fault(headPlaceOf(resource), `two bindings have the name "${name}"`);
    return { resource, folder, name, sources: [], patches: [], faults: decoder.faults };
  });
}

/** The one resource that a source stands for. A cluster's is in the core group by default. */
export function sourceRefOf(
  { ref }: BindingSource,
  type?: Pick<SourceRef, 'apiVersion' | 'kind'>,
): SourceRef {
  const apiVersion = type?.apiVersion ?? ref.apiVersion ?? (ref.cluster && 'v1');
  return { ...ref, apiVersion, kind: type?.kind ?? ref.kind ?? '' };
}
