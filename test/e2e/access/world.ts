import { vi } from 'vitest';
import type { Input, OperationName } from '#contract/operations.js';
import { ROLES } from '#contract/permissions.js';
import type { Revision } from '#contract/revisions.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { configMap, KPTFILE } from '../../service/harness.js';
import type { TestServer } from '../../support/server.js';

/** The repository that the calls are about, and the folder of its packages. */
export const HOME = 'homestead';
export const FOLDER = 'team-a';
/** In the contents, labels, titles and comments of its packages. */
export const HOME_MARKER = 'inside-only';
/** A repository that only those with a role on the whole server may read. Its name is its marker, and is first in a list. */
export const VAULT = 'covert';
const [FIRST, SECOND] = [`${VAULT}/base@v1`, `${VAULT}/base@v2`];

/**
 * The roles are held on HOME. The outsider is the admin of another repository, the neighbour that of
 * the folder `team` of HOME, and root that of the server. The onlooker is a viewer of the server.
 */
export const CALLERS = ['nobody', 'outsider', 'neighbour', 'onlooker', ...ROLES, 'root'] as const;
export type CallerName = (typeof CALLERS)[number];

export const userOf = (caller: CallerName) => `the-${caller}`;

/** Makes what the calls act on, as the built-in admin. HOME's packages come from VAULT and go to it. */
export class World {
  readonly tokens = new Map<CallerName, string>();
  /** Published, with an upstream and a downstream in VAULT. Calls may read it, but not change it. */
  shared!: Revision;
  /** Published, and in conflict with the upstream's next revision. Calls may make drafts of them. */
  fleet!: Revision[];
  /** Has targets in both repositories. */
  sharedUpdate!: { id: string };
  private count = 0;
  private isFrozen = false;

  constructor(readonly server: TestServer) {}

  call<K extends OperationName>(name: K, input: Input<K>) {
    return this.server.client.call(name, input);
  }

  async build(): Promise<void> {
    await this.call('createRepository', { name: HOME });
    await this.call('createRepository', { name: VAULT, description: VAULT });
    await this.call('createRepository', { name: 'elsewhere' });
    for (const role of ROLES) await this.addCaller(role, { role, repository: HOME });
    await this.addCaller('outsider', { role: 'admin', repository: 'elsewhere' });
    await this.addCaller('neighbour', { role: 'admin', repository: HOME, path: 'team' });
    await this.addCaller('onlooker', { role: 'viewer' });
    await this.addCaller('root', { role: 'admin' });
    await this.call('createGrant', { role: 'viewer', user: 'admin', repository: VAULT });

    // What a clone took from its upstream is the clone's own, so only the last one is marked.
    for (const a of ['one', 'two', VAULT]) {
      const files = [KPTFILE, configMap({ a })];
      await this.publish(await this.inVault('base', { files }), VAULT);
    }
    this.shared = await this.published();
    await this.publish(await this.inVault('site', { clone: { upstream: this.shared.ref } }), VAULT);
    const twin = await this.publish(
      await this.inVault('twin', { clone: { upstream: FIRST } }),
      VAULT,
    );
    this.fleet = [await this.edited(), await this.edited()];
    this.sharedUpdate = await this.bulk([...this.fleet, twin]);
  }

  /** One that is free. */
  name(): string {
    return `n${++this.count}`;
  }

  place() {
    return { repository: HOME, package: `${FOLDER}/${this.name()}` };
  }

  draft = () => {
    const marks = { mark: HOME_MARKER };
    const clone = { upstream: FIRST, context: marks };
    return this.call('createRevision', { ...this.place(), clone, labels: marks });
  };

  proposed = async () => this.propose(await this.draft());

  published = async () => this.publish(await this.draft());

  deletionProposed = async () => this.call('proposeDeletion', { id: (await this.published()).id });

  /** A published revision that is no longer the latest. */
  superseded = async () => {
    const old = await this.published();
    await this.publish(await this.next(old, { copy: { revision: old.id } }));
    return old;
  };

  /** It stops HOME until `thaw`. */
  async freeze() {
    this.isFrozen = true;
    await this.call('freezeRepository', { name: HOME, reason: 'A test' });
    return { name: HOME };
  }

  async thaw(): Promise<void> {
    if (this.isFrozen && (await this.call('getFreezes', { name: HOME })).stop)
      await this.call('liftFreeze', { name: HOME });
    this.isFrozen = false;
  }

  conflicted = () => this.next(this.fleet[0]!, { rebase: { to: SECOND } });

  /** Makes the newest thing in VAULT, so that it would top a list. */
  secretProposal = async () =>
    this.propose(await this.inVault(this.name(), { clone: { upstream: this.shared.ref } }), VAULT);

  /** A rebase of these packages that has gone as far as it can. */
  async bulk(targets: Revision[], more: Partial<Input<'startBulkUpdate'>> = {}) {
    const { id } = await this.call('startBulkUpdate', {
      select: { names: targets.map(packageRef), upstream: `${VAULT}/base` },
      operation: { rebase: { to: SECOND } },
      until: 'Draft',
      ...more,
    });
    const isSettled = async () => {
      const { state, waiting } = await this.call('getBulkUpdate', { id });
      return waiting || state !== 'Running';
    };
    await vi.waitUntil(isSettled, { timeout: 200_000, interval: 20 });
    return { id };
  }

  private async edited() {
    const { id, version } = await this.draft();
    const files = [configMap({ a: HOME_MARKER })];
    return this.publish(await this.call('patchFiles', { id, version, files }));
  }

  private next({ repository, package: name }: Revision, source: object) {
    return this.call('createRevision', { repository, package: name, ...source });
  }

  private inVault(name: string, source: object) {
    const marks = { workspace: `${VAULT}-${this.name()}`, labels: { secret: VAULT } };
    return this.call('createRevision', { repository: VAULT, package: name, ...marks, ...source });
  }

  private propose({ id }: Revision, marker = HOME_MARKER) {
    return this.call('proposeRevision', { id, title: marker, comment: marker });
  }

  private async publish(draft: Revision, marker = HOME_MARKER) {
    const { id } = await this.propose(draft, marker);
    return this.call('approveRevision', { id, comment: marker });
  }

  private async addCaller(caller: CallerName, grant: Input<'createGrant'>): Promise<void> {
    const user = userOf(caller);
    await this.call('createUser', { name: user });
    await this.call('createGrant', { ...grant, user });
    this.tokens.set(caller, (await this.call('createToken', { name: 'test', user })).secret!);
  }
}
