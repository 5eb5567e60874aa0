import type { Input, OperationName } from '#contract/operations.js';
import { ROLES } from '#contract/permissions.js';
import type { Revision } from '#contract/revisions.js';
import { configMap, KPTFILE } from '../../service/harness.js';
import type { TestServer } from '../../support/server.js';

/** The repository that the calls are about, and the folder of its packages. */
export const HOME = 'homestead';
export const FOLDER = 'team-a';
/** In the contents, labels, titles and comments of its packages. */
export const HOME_MARKER = 'inside-only';
/** A repository that only the server's admin may read. Its name is its marker. */
export const VAULT = 'hush';

/**
 * The roles are held on HOME. The outsider is the admin of another repository, the neighbour that of
 * the folder `team` of HOME, and root that of the server.
 */
export const CALLERS = ['nobody', 'outsider', 'neighbour', ...ROLES, 'root'] as const;
export type CallerName = (typeof CALLERS)[number];

export const userOf = (caller: CallerName) => `the-${caller}`;

/** Makes what the calls act on, as the built-in admin. HOME's packages come from VAULT and go to it. */
export class World {
  readonly tokens = new Map<CallerName, string>();
  /** Published, with an upstream and a downstream in VAULT. Calls may read it, but not change it. */
  shared!: Revision;
  private count = 0;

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
    await this.addCaller('root', { role: 'admin' });
    await this.call('createGrant', { role: 'viewer', user: 'admin', repository: VAULT });

    // What a clone took from its upstream is the clone's own, so only the last one is marked.
    for (const a of ['one', 'two', VAULT]) {
      const files = [KPTFILE, configMap({ a })];
      await this.publish(await this.inVault('base', { files }), VAULT);
    }
    this.shared = await this.published();
    await this.publish(await this.inVault('site', { clone: { upstream: this.shared.ref } }), VAULT);
    await this.propose(await this.inVault('next', { clone: { upstream: this.shared.ref } }), VAULT);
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
    const clone = { upstream: `${VAULT}/base@v1`, context: marks };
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

  conflicted = async () => {
    const { id, version } = await this.draft();
    const files = [configMap({ a: HOME_MARKER })];
    const edited = await this.publish(await this.call('patchFiles', { id, version, files }));
    return this.next(edited, { rebase: { to: `${VAULT}/base@v2` } });
  };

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
