/** Dev is one more site of a fleet, and the source of its track. Its own edits must reach no other. */
import assert from 'node:assert/strict';
import type { Client } from '#client/client.js';
import type { File, Revision } from '#contract/revisions.js';
import { publish } from '../support/seed.js';
import type { Texts } from '../workload.js';
import { filesOf, textsOf, type Fleet } from './fleet.js';
import { resourcesIn, valueAt, withValue, type Located } from './resources.js';

const ANNOTATION = 'example.com/from-dev-';
const EDITED_LINES = new RegExp(`^ +${ANNOTATION}\\d+: done\n`, 'gm');

async function textsIn(client: Client, id: string): Promise<Texts> {
  return textsOf((await client.call('getFiles', { id })).files);
}

function write(client: Client, { id, version }: Revision, texts: Texts): Promise<string> {
  return publish(client, client.call('patchFiles', { id, version, files: filesOf(texts) }));
}

export class Dev {
  private readonly annotations: string[] = [];

  private constructor(
    private readonly fleet: Fleet,
    private readonly place: { readonly repository: string; readonly package: string },
    /** The sites edit this resource too. */
    private readonly edited: Located,
  ) {}

  static async create(client: Client, fleet: Fleet, sites: number): Promise<Dev> {
    const site = fleet.hasConflict(sites) ? sites + 1 : sites;
    const place = { repository: 'dev', package: `site-${site}` };
    await client.call('createRepository', { name: place.repository, deployment: true });
    const upstream = `blueprints/${fleet.name}@v1`;
    const clone = await client.call('createRevision', { ...place, clone: { upstream } });
    const own = fleet.edit(site, await textsIn(client, clone.id));
    await write(client, clone, own);
    const [edited] = resourcesIn(own);
    assert(edited, 'The sites edit no resource');
    return new Dev(fleet, place, edited);
  }

  get ref(): string {
    return `${this.place.repository}/${this.place.package}`;
  }

  /** It publishes one more annotation. */
  async edit(client: Client): Promise<void> {
    const copy = { revision: this.ref };
    const draft = await client.call('createRevision', { ...this.place, copy });
    const key = `${ANNOTATION}${this.annotations.length}`;
    const { edited } = this;
    const text = (await textsIn(client, draft.id))[edited.file] ?? '';
    const changed = withValue(text, edited, ['metadata', 'annotations', key], 'done');
    await write(client, draft, { [edited.file]: changed });
    this.annotations.push(key);
  }

  async upgrade(client: Client): Promise<void> {
    const rebase = { to: `blueprints/${this.fleet.name}@v2` };
    await publish(client, client.call('createRevision', { ...this.place, rebase }));
  }

  /** It throws unless the files are the second release, with the site's edits and dev's annotations. */
  verify(site: number, files: readonly File[]): void {
    const holders = files.filter(({ content }) => content.includes(ANNOTATION));
    const held = resourcesIn(textsOf(holders)).flatMap(({ resource }) =>
      Object.keys(valueAt(resource, ['metadata', 'annotations']) ?? {})
        .filter((key) => key.startsWith(ANNOTATION))
        .map((key) => `${resource.kind} ${resource.metadata.name} ${key}`),
    );
    const { kind, metadata } = this.edited.resource;
    const wanted = this.annotations.map((key) => `${kind} ${metadata.name} ${key}`);
    assert.deepEqual({ site, edits: held.sort() }, { site, edits: wanted.sort() });
    const rest = files.map((it) => ({ ...it, content: it.content.replace(EDITED_LINES, '') }));
    this.fleet.verify(site, rest);
  }
}
