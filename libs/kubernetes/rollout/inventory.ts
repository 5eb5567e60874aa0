/**
 * What the rollouts of one package have applied, kept in a ConfigMap. An object is entered before
 * it is written and taken out after it is deleted, so no failure loses track of one.
 */
import { createHash } from 'node:crypto';
import { unescape } from 'node:querystring';
import { type KubeObject, type ObjectRef } from '#core/cluster/manifests.js';
import { asObject, asString } from '#core/schema/openapi.js';
import type { CallOptions, KubeClient } from '../client.js';
import { ClusterError, hasReason, tolerating } from '../errors.js';

const LABEL = 'stemma.dev/inventory';
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };

export interface Entry extends ObjectRef {
  /** Nothing until the write is known to have been made. */
  readonly uid?: string;
}

export function groupOf({ apiVersion }: Pick<ObjectRef, 'apiVersion'>): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** The same in every version of its kind. */
export function keyOf(target: ObjectRef): string {
  return [groupOf(target), target.kind, target.namespace ?? '', target.name].join('/');
}

function inventoryName(owner: string): string {
  const readable =
    owner
      .slice(-40)
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const hash = createHash('sha256').update(owner).digest('hex').slice(0, 12);
  return ['stemma', ...readable, hash].join('-');
}

const dataOf = (holder: KubeObject, key: string): string =>
  asString(asObject(holder.data)?.[key]) ?? '';

/** A line an object. */
function print(entries: Iterable<Entry>): string {
  return [...entries]
    .map(({ apiVersion, kind, namespace = '', name, uid = '' }) =>
      [apiVersion, kind, namespace, encodeURIComponent(name), uid].join(','),
    )
    .sort()
    .join('\n');
}

const LINE = /^([\w./-]+),(\w+),([\w.-]*),((?:[^,%]|%[0-9A-F]{2})+),([\w-]*)$/;

/** A line that someone has spoilt is passed over, which can only spare an object. */
function parse(holder: KubeObject): Entry[] {
  return dataOf(holder, 'objects')
    .split('\n')
    .flatMap((line) => {
      const [, apiVersion = '', kind = '', namespace, name, uid] = LINE.exec(line) ?? [];
      if (!name) return [];
      return {
        apiVersion,
        kind,
        namespace: namespace || undefined,
        name: unescape(name),
        uid: uid || undefined,
      };
    });
}

export class Inventory {
  readonly entries: Map<string, Entry>;

  private constructor(
    private readonly client: KubeClient,
    private readonly owner: string,
    private readonly call: CallOptions,
    private holder: KubeObject | undefined,
  ) {
    this.entries = new Map((holder ? parse(holder) : []).map((entry) => [keyOf(entry), entry]));
  }

  /** It is in the connection's namespace. */
  static async load(client: KubeClient, owner: string, call: CallOptions): Promise<Inventory> {
    const holder = await client.get({ ...CONFIG_MAP, name: inventoryName(owner) }, call);
    return new Inventory(client, owner, call, holder);
  }

  enter(entry: Entry): void {
    this.entries.set(keyOf(entry), entry);
  }

  /** Writes only a change. Throws `Conflict` if another rollout has written since this one read. */
  async save(): Promise<void> {
    const { client, holder, owner, call } = this;
    const objects = print(this.entries.values());
    if (objects === (holder ? dataOf(holder, 'objects') : '')) return;
    const metadata = { name: inventoryName(owner), labels: { [LABEL]: 'true' } };
    const next = { ...CONFIG_MAP, metadata, data: { package: owner, objects } };
    const resourceVersion = holder?.metadata.resourceVersion;
    try {
      const written = resourceVersion
        ? await client.apply(
            { ...next, metadata: { ...metadata, resourceVersion } },
            { ...call, force: true },
          )
        : await client.create(next, call);
      this.holder = written.object;
    } catch (error) {
      if (hasReason(error, 'Conflict', 'AlreadyExists')) {
        throw new ClusterError('Conflict', `another rollout of ${owner} is under way`);
      }
      if (!(error instanceof ClusterError) || error.isOutage) throw error;
      throw error.reworded((message) => `the inventory of ${owner} can't be written: ${message}`);
    }
  }

  /** The package that holds each object, among the other inventories that may be read. */
  async heldByOthers(): Promise<Map<string, string>> {
    const { client, call } = this;
    const query = { ...CONFIG_MAP, labelSelector: LABEL };
    const { items } =
      (await client.list(query, call).catch(tolerating('Forbidden'))) ??
      (await client.list({ ...query, namespace: client.connection.namespace }, call));
    return new Map(
      items
        .filter(({ metadata }) => metadata.uid !== this.holder?.metadata.uid)
        .flatMap((other) =>
          parse(other).map((entry) => [keyOf(entry), dataOf(other, 'package')] as const),
        ),
    );
  }
}
