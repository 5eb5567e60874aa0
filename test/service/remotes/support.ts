import { expect } from 'vitest';
import type { Input } from '#contract/operations.js';
import type { GitHost, HostedRepository } from '../../../bench/support/git-host.js';
import { settled } from '../../../bench/support/remotes.js';
import { configMap, KPTFILE, type Stemma } from '../harness.js';

type Git = Partial<NonNullable<Input<'createRepository'>['git']>>;

export const PATIENTLY = { timeout: 60_000 };

/** A package's files, as a commit takes them. */
export function packageAt(path: string, data: Record<string, string>, kptfile = '') {
  return {
    [`${path}/Kptfile`]: KPTFILE.content + kptfile,
    [`${path}/settings.yaml`]: configMap(data).content,
  };
}

/** What `kpt pkg get` adds to a Kptfile. */
export function lock(repo: string, directory: string, ref: string, commit: string): string {
  const git = JSON.stringify({ repo, directory, ref });
  return `upstream:\n  type: git\n  git: ${git}\nupstreamLock:\n  type: git\n  git: ${git.slice(0, -1)},"commit":"${commit}"}\n`;
}

let count = 0;

export class Remotes {
  constructor(
    readonly stemma: Stemma,
    readonly host: GitHost,
  ) {}

  create(): Promise<HostedRepository> {
    return this.host.create(`remote-${++count}`);
  }

  /** A new repository, once its first sync has ended. */
  async tie({ url }: { url: string }, git: Git = {}): Promise<string> {
    const name = await this.stemma.repository({
      git: { url, credential: this.host.credential, ...git },
    });
    await settled(this.stemma, name);
    return name;
  }

  async sync(name: string, acceptRewrite?: boolean) {
    await this.stemma.call('syncRepository', { name, acceptRewrite });
    return settled(this.stemma, name);
  }

  get(id: string) {
    return this.stemma.call('getRevision', { id });
  }

  async revisions(repository: string) {
    const { items } = await this.stemma.call('listRevisions', { repository, limit: 1000 });
    return items.sort((a, b) => (a.ref < b.ref ? -1 : 1));
  }

  /** Each revision's ref, without its repository. */
  async refs(repository: string): Promise<string[]> {
    return (await this.revisions(repository)).map(({ ref }) => ref.slice(repository.length + 1));
  }

  async problems(name: string): Promise<string[]> {
    const { items } = await this.stemma.call('listRemoteProblems', { name });
    return items.map((each) => `${each.package} ${each.code}: ${each.message}`);
  }

  publish(repository: string, name: string, data: Record<string, string>) {
    return this.stemma.publish(this.stemma.draft(repository, name, data));
  }

  async bulk(request: Input<'startBulkUpdate'>) {
    const { id } = await this.stemma.call('startBulkUpdate', request);
    await expect
      .poll(async () => (await this.stemma.call('getBulkUpdate', { id })).state, PATIENTLY)
      .toBe('Done');
    return (await this.stemma.call('listBulkTargets', { id })).items;
  }
}
