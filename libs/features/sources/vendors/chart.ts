/** The server downloads a chart itself, so that its own rules for outgoing calls hold. */
import pLimit from 'p-limit';
import type { HelmSource } from '#contract/sources.js';
import { templatesIn } from '#core/imports/release.js';
import type { FileTree } from '#core/package/files.js';
import { parseImage } from '#core/package/image.js';
import { MASK } from '#core/yaml/masked-text.js';
import { sha256 } from '#platform/contents/manifest.js';
import { NO_HELM, renderChart } from '#platform/helm.js';
import { onPath } from '#platform/programs.js';
import { addressOf } from '../registry/address.js';
import { Fetcher, onwardUrl } from '../registry/fetcher.js';
import { RegistryRepository } from '../registry/repository.js';
import { chartAddress, isOci } from '../spec.js';
import { entriesIn, type IndexEntry } from './chart-index.js';
import { SourceFault, type Access, type Catalog, type Vendor } from './vendor.js';

const MOST_INDEX_BYTES = 128 * 2 ** 20;
const MOST_CHART_BYTES = 32 * 2 ** 20;
const SHORTEST_SECRET = 6;

/** Each render may take a core and a gigabyte. */
const inTurn = pLimit(2);

interface ChartStore extends Catalog {
  pull(version: string): Promise<Buffer>;
}

function inRegistry(address: string, options: Access & { plainHttp?: boolean }): ChartStore {
  const registry = new RegistryRepository(address, options);
  return {
    versions: () => registry.chartVersions(),
    releasedAt: (version) => registry.createdAt(version),
    pull: (version) => registry.pullChart(version, MOST_CHART_BYTES),
    close: () => registry.close(),
  };
}

function inIndex({ repository, chart }: HelmSource, access: Access): ChartStore {
  const home = new URL(`${repository.replace(/\/+$/, '')}/`);
  const fetcher = new Fetcher(home, access);
  const entries = new Map<string, IndexEntry>();

  async function download({ urls: [url = ''], version }: IndexEntry): Promise<Buffer> {
    const address = `oci://${parseImage(url.slice('oci://'.length)).name}`;
    if (!isOci(url) || !addressOf(address)) {
      const read = { what: `the chart ${chart} ${version}`, mostBytes: MOST_CHART_BYTES };
      return (await fetcher.read(onwardUrl(url, home), read)).body;
    }
    const credential = addressOf(address)?.host === home.host ? access.credential : {};
    const registry = inRegistry(address, { ...access, credential });
    return registry.pull(version).finally(() => registry.close());
  }

  return {
    async versions() {
      const read = { what: 'index.yaml', mostBytes: MOST_INDEX_BYTES };
      const { body } = await fetcher.read(new URL('index.yaml', home), read);
      for (const entry of entriesIn(body.toString(), chart, home.host).reverse())
        entries.set(entry.version, entry);
      return [...entries.keys()];
    },
    releasedAt(version) {
      const time = new Date(entries.get(version)?.created ?? NaN);
      return Promise.resolve(time.getTime() > 0 ? time : undefined);
    },
    async pull(version) {
      const entry = entries.get(version) as IndexEntry;
      const archive = await download(entry);
      const listed = entry.digest?.replace(/^sha256:/, '').toLowerCase();
      // An index may give the digest of a registry's manifest, and the registry's client has checked.
      if (!listed || isOci(entry.urls[0] ?? '') || listed === sha256(archive)) return archive;
      const message = `The archive of ${chart} ${version} doesn't have the digest that the index gives.`;
      throw new SourceFault('DIGEST_MISMATCH', message);
    },
    close: () => fetcher.close(),
  };
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value ? Object.values(value).flatMap(textsIn) : [];
}

/** A chart's error may quote its values, and every reader of the source sees it. */
export function withoutValues(message: string, values: unknown): string {
  return textsIn(values)
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length)
    .flatMap((text) => [
      text,
      JSON.stringify(text).slice(1, -1),
      Buffer.from(text).toString('base64'),
    ])
    .reduce((rest, secret) => rest.replaceAll(secret, MASK), message);
}

export function chartVendor(helm: HelmSource, name: string, access: Access): Vendor {
  const { plainHttp, releaseName = name, namespace = 'default', values = {} } = helm;
  const store = isOci(helm.repository)
    ? inRegistry(chartAddress(helm), { ...access, plainHttp })
    : inIndex(helm, access);

  const documents = [JSON.stringify(values)];

  async function render(chart: Buffer): Promise<FileTree> {
    const given = { ...helm, releaseName, namespace, values: documents };
    const built = await inTurn(() => renderChart({ ...given, chart, signal: access.signal }));
    if ('failure' in built) throw new SourceFault('RENDER_FAILED', built.failure);
    return templatesIn(built.output);
  }

  return {
    ...store,
    async fetch(version) {
      if (!onPath('helm'))
        throw new SourceFault(
          'NOT_CONFIGURED',
          `${NO_HELM} of the worker. Install Helm 3.16 or later there.`,
        );
      const archive = await store.pull(version);
      const [first, second] = [await render(archive), await render(archive)];
      const digest = `sha256:${sha256(archive)}`;
      return { first, second, namespace, values: documents, digest, format: 'manifests' };
    },
  };
}
