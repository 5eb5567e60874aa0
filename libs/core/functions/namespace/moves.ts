/** Where a reference should point once the package's resources have moved. */
import type { Resource, ResourceName } from '../../package/resource.js';
import { itemsAt, textAt, textsAt, type MapNode } from '../../yaml/node.js';
import { isSystemNamespace, type Resident } from './residents.js';

/** What is left out matches anything. */
export interface NamespacedReference {
  readonly group?: string;
  readonly kind?: string;
  readonly namespace: string;
  readonly name: string;
}

function isOfType({ group, kind }: NamespacedReference, name: ResourceName): boolean {
  return (group ?? name.group) === name.group && (kind ?? name.kind) === name.kind;
}

function isFromHelm(root: MapNode): boolean {
  return ['app.kubernetes.io/managed-by', 'heritage'].some(
    (label) => textAt(root, 'metadata', 'labels', label) === 'Helm',
  );
}

/** The Secrets that a Role names. An operator makes such a one, so the package doesn't hold it. */
function secretsGrantedBy(role: MapNode): string[] {
  return itemsAt(role, 'rules')
    .filter((rule) => textsAt(rule, 'resources').includes('secrets'))
    .flatMap((rule) => textsAt(rule, 'resourceNames'));
}

export class Moves {
  /** The namespaces that the placed resources have been in. */
  readonly vacated = new Set<string>();
  /** It is the same for the sites of a fleet, which all come from one blueprint's namespaces. */
  readonly vacatedKey: string;
  /** These vacated namespaces were made by the package itself, which has renamed them. */
  private readonly renamed = new Set<string>();
  /** These vacated namespaces were a Helm release's. A chart seldom prints its Namespace. */
  private readonly released = new Set<string>();
  /** The release's Roles name these Secrets, as `namespace/name`. */
  private readonly granted = new Set<string>();
  private readonly byName = new Map<string, Resident[]>();
  private readonly byResource = new Map<Resource, Resident>();

  constructor(
    residents: readonly Resident[],
    /** These resources end in the namespace, whether or not they are there already. */
    private readonly placed: ReadonlySet<Resident>,
    readonly namespace: string,
  ) {
    for (const resident of residents) {
      this.byResource.set(resident.resource, resident);
      for (const name of resident.field === 'namespace' ? new Set(resident.names) : [])
        if (!this.byName.get(name)?.push(resident)) this.byName.set(name, [resident]);
    }
    for (const { field, name, namespaces, resource } of placed) {
      for (const former of namespaces.filter((each) => each !== namespace)) {
        this.vacated.add(former);
        if (former === 'default' || isSystemNamespace(former)) continue;
        if (field === 'name') this.renamed.add(former);
        if (!isFromHelm(resource.root)) continue;
        this.released.add(former);
        for (const secret of name.kind === 'Role' ? secretsGrantedBy(resource.root) : [])
          this.granted.add(`${former}/${secret}`);
      }
    }
    this.vacatedKey = JSON.stringify([...this.vacated]);
  }

  /** Tells whether this is a former name of the package's own Namespace. */
  isRenamed(namespace: string): boolean {
    return this.renamed.has(namespace);
  }

  /** Tells whether this name, where it stands alone, means the namespace that the package was in. */
  isOwn(namespace: string): boolean {
    return this.renamed.has(namespace) || this.released.has(namespace);
  }

  /** The package's resources of that name and type, wherever they are. */
  namesakes(reference: NamespacedReference): Resident[] {
    return this.byName.get(reference.name)?.filter(({ name }) => isOfType(reference, name)) ?? [];
  }

  /** Tells whether the reference means one of the package's own resources, which has left that namespace. */
  isMoved(reference: NamespacedReference, referrer: Resource): boolean {
    const { kind, namespace, name } = reference;
    if (namespace === this.namespace) return false;
    const namesakes = this.namesakes(reference);
    const there = namesakes.find(({ current }) => current === namespace);
    if (there) return this.placed.has(there);
    // A resource that comes new from upstream names its neighbours by the namespace that it comes with.
    const holder = this.byResource.get(referrer);
    const isNeighbour = holder?.current === namespace && this.placed.has(holder);
    const wasThere = (each: Resident): boolean =>
      this.placed.has(each) && (isNeighbour || each.namespaces.includes(namespace));
    if (kind === 'Secret' && this.granted.has(`${namespace}/${name}`)) return true;
    // Pods that name no account run as `default`, which no package has to declare.
    const isOwnDefault = kind === 'ServiceAccount' && name === 'default';
    return namesakes.some(wasThere) || (isOwnDefault && this.vacated.has(namespace));
  }

  /** Extends `isMoved`: whatever was in the package's own Namespace has moved with it. */
  follows(reference: NamespacedReference, referrer: Resource): boolean {
    return this.isMoved(reference, referrer) || this.isRenamed(reference.namespace);
  }
}
