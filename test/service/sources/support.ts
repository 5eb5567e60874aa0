import { expect } from 'vitest';
import { parse } from 'yaml';
import type { Input } from '#contract/operations.js';
import type { Source } from '#contract/sources.js';
import type { Call } from '#kernel/operations/executor.js';
import type { ChartFiles, ChartHost } from '../../support/charts.js';
import { PATIENTLY, type Fleet } from '../fleet/support.js';

type Spec = Omit<Input<'saveSource'>, 'repository' | 'name'>;
export const DEPLOYMENT = 'deployment_web.yaml';

let count = 0;

/** A source in a repository of its own. Its chart has its name, too. */
export class TestSource {
  private constructor(
    readonly fleet: Fleet,
    readonly host: ChartHost,
    readonly key: { repository: string; name: string },
  ) {}

  static async create(fleet: Fleet, host: ChartHost): Promise<TestSource> {
    const repository = await fleet.stemma.repository();
    return new TestSource(fleet, host, { repository, name: `app${++count}` });
  }

  get ref(): string {
    return `${this.key.repository}/${this.key.name}`;
  }

  get downloads(): number {
    return this.host.downloadsOf(this.key.name);
  }

  release(version: string, files: ChartFiles, entry = {}) {
    return this.host.release(this.key.name, version, files, entry);
  }

  async save(spec: Spec, call?: Call): Promise<Source> {
    await this.fleet.stemma.call('saveSource', { ...this.key, ...spec }, call);
    return this.when(({ state }) => state !== 'Checking');
  }

  follow(helm: Partial<NonNullable<Spec['helm']>> = {}, rest: Spec = {}, call?: Call) {
    const place = { repository: this.host.url, chart: this.key.name };
    return this.save({ helm: { ...place, ...helm }, ...rest }, call);
  }

  async check(renew?: boolean): Promise<Source> {
    await this.fleet.stemma.call('checkSource', { ...this.key, renew });
    return this.when(({ state }) => state !== 'Checking');
  }

  async when(test: (source: Source) => boolean): Promise<Source> {
    let source!: Source;
    const holds = async () => test((source = await this.fleet.stemma.call('getSource', this.key)));
    await expect.poll(holds, PATIENTLY).toBe(true);
    return source;
  }

  /** It waits for the next check to end, and asks for none. */
  async polled(): Promise<Source> {
    const { checkedAt } = await this.when(() => true);
    return this.when((each) => each.checkedAt !== checkedAt);
  }

  async workspaces(): Promise<string[]> {
    const { repository } = this.key;
    const { items } = await this.fleet.stemma.call('listRevisions', { repository });
    return items.map(({ workspace }) => workspace).reverse();
  }

  /** The revision's resources by file, without the marks of a copy. */
  async resources(id = this.ref) {
    const { files } = await this.fleet.stemma.call('getFiles', { id });
    return Object.fromEntries(
      files
        .filter(({ path }) => path !== 'Kptfile')
        .map(({ path, content }) => {
          const resource = parse(content);
          const { annotations } = resource.metadata;
          delete annotations?.['internal.kpt.dev/upstream-identifier'];
          if (annotations && Object.keys(annotations).length === 0)
            delete resource.metadata.annotations;
          return [path, resource];
        }),
    );
  }
}
