/** One repository of a registry, read as the OCI distribution specification says. */
import { hash } from 'node:crypto';
import { z } from 'zod';
import { codeOf } from '#outgoing/http.js';
import { addressOf, isLoopback, type RegistryAddress } from './address.js';
import { FetchFault } from './fault.js';
import {
  Fetcher,
  jsonIn,
  onwardUrl,
  type Answer,
  type FetchOptions,
  type Read,
} from './fetcher.js';
import { nextLinkIn } from './headers.js';

export interface RegistryOptions extends FetchOptions {
  /** Without this, only a registry on loopback that speaks no TLS is read over plain HTTP. */
  readonly plainHttp?: boolean;
}

const MIB = 1024 * 1024;
const MANIFEST_BYTES = 4 * MIB;
const TAG_LIST_BYTES = 32 * MIB;
const PAGE_SIZE = 1000;
const MOST_PAGES = 1000;
const MOST_NESTED_INDEXES = 3;

const MANIFEST_TYPES = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.docker.distribution.manifest.v2+json',
].join(', ');
const CHART_TYPES = ['application/vnd.cncf.helm.chart.content.v1.tar+gzip', 'application/tar+gzip'];
const CHART_CONFIG = 'application/vnd.cncf.helm.config.v1+json';
const CREATED = 'org.opencontainers.image.created';

const Digest = z.string().regex(/^(sha256:[a-f\d]{64}|sha512:[a-f\d]{128})$/);
const Descriptor = z.object({
  mediaType: z.string().default(''),
  digest: Digest,
  size: z.number(),
  platform: z.object({ os: z.string().optional() }).nullish(),
});
type Descriptor = z.infer<typeof Descriptor>;
const Manifest = z.object({
  config: Descriptor.optional(),
  layers: z.array(Descriptor).nullish(),
  manifests: z.array(Descriptor).nullish(),
  annotations: z.record(z.string(), z.string()).nullish(),
});
type Manifest = z.infer<typeof Manifest>;
const TagList = z.object({ tags: z.array(z.string()).nullable() });
const ImageConfig = z.object({ created: z.string().nullish() });

function digestOfBytes(bytes: Buffer, algorithm = 'sha256'): string {
  return `${algorithm}:${hash(algorithm, bytes)}`;
}

function checked(answer: Answer, digest: string, what: string): Answer {
  if (digestOfBytes(answer.body, digest.split(':')[0]) === digest) return answer;
  const message = `What ${answer.url.host} gave as ${what} doesn't have the digest ${digest}.`;
  throw new FetchFault('BAD_ANSWER', message);
}

/** A reproducible build writes a date in 1970 or 1980, which says nothing of its age. */
function timeIn(text: string | null | undefined): Date | undefined {
  const time = new Date(text ?? NaN);
  return time.getUTCFullYear() > 2000 ? time : undefined;
}

/** Helm writes a version's `+` as `_`, since a tag can't hold it. */
const tagOfChart = (version: string): string => version.replaceAll('+', '_');

/** Each method throws a `FetchFault`. Close it when the work is done. */
export class RegistryRepository {
  readonly #address: RegistryAddress;
  #base: URL;
  #fetcher: Fetcher;

  /** `name` is what `addressOf` reads. */
  constructor(
    name: string,
    private readonly options: RegistryOptions = {},
  ) {
    const address = addressOf(name);
    if (!address) throw new TypeError(`${JSON.stringify(name)} names no registry's repository.`);
    this.#address = address;
    const scheme = options.plainHttp ? 'http' : 'https';
    this.#base = new URL(`${scheme}://${address.host}/v2/${address.repository}/`);
    this.#fetcher = new Fetcher(this.#base, options);
  }

  async tags(): Promise<string[]> {
    const what = `the tags of ${this.#address.repository}`;
    const tags = new Set<string>();
    let [target, mostBytes] = [`tags/list?n=${PAGE_SIZE}`, TAG_LIST_BYTES];
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      const answer = await this.#read(target, { what, mostBytes });
      const page = jsonIn(TagList, answer, what).tags ?? [];
      const known = tags.size;
      for (const tag of page) tags.add(tag);
      const link = nextLinkIn(answer.headers.link);
      // A registry need not link to the page that follows a full one.
      const isFull = page.length === PAGE_SIZE && tags.size > known;
      if (!link && !isFull) return [...tags];
      const next = link
        ? onwardUrl(link, answer.url).href
        : `tags/list?n=${PAGE_SIZE}&last=${encodeURIComponent(page.at(-1) ?? '')}`;
      if (next === target) break;
      [target, mostBytes] = [next, mostBytes - answer.body.length];
    }
    throw new FetchFault('TOO_LARGE', `${this.#base.host} gives ${what} in pages that don't end.`);
  }

  /** It asks by HEAD, which Docker Hub doesn't count as a pull. */
  async digestOf(tag: string): Promise<string> {
    const { headers } = await this.#readManifest(tag, 'HEAD');
    const told = Digest.safeParse(headers['docker-content-digest']).data;
    return told ?? digestOfBytes((await this.#readManifest(tag)).body);
  }

  /** Gives when an image or a chart was made, if it tells. An index has its first image's time. */
  async createdAt(version: string): Promise<Date | undefined> {
    let reference: string | undefined = tagOfChart(version);
    for (let depth = 0; reference && depth <= MOST_NESTED_INDEXES; depth++) {
      const { annotations, config, manifests }: Manifest = await this.#manifest(reference);
      const noted = timeIn(annotations?.[CREATED]);
      if (noted) return noted;
      if (config) {
        const what = `the config of ${this.#nameOf(version)}`;
        const answer = await this.#readBlob(config, what, MANIFEST_BYTES);
        return timeIn(jsonIn(ImageConfig, answer, what).created);
      }
      // An attestation is listed as an image for an unknown system.
      reference = manifests?.find(({ platform }) => platform?.os !== 'unknown')?.digest;
    }
    return undefined;
  }

  async chartVersions(): Promise<string[]> {
    return (await this.tags()).map((tag) => tag.replaceAll('_', '+'));
  }

  /** Gives the chart's archive, once it has been checked against its digest. */
  async pullChart(version: string, mostBytes: number): Promise<Buffer> {
    const { config, layers } = await this.#manifest(tagOfChart(version));
    const layer = layers?.find(({ mediaType }) => CHART_TYPES.includes(mediaType));
    if (!layer || config?.mediaType !== CHART_CONFIG)
      throw new FetchFault('BAD_ANSWER', `${this.#nameOf(version)} is not a Helm chart.`);
    return (await this.#readBlob(layer, `the chart ${this.#nameOf(version)}`, mostBytes)).body;
  }

  close(): void {
    this.#fetcher.close();
  }

  #nameOf(reference: string): string {
    return `${this.#address.repository}${reference.includes(':') ? '@' : ':'}${reference}`;
  }

  async #manifest(reference: string): Promise<Manifest> {
    const what = `the manifest of ${this.#nameOf(reference)}`;
    const answer = await this.#readManifest(reference);
    if (Digest.safeParse(reference).success) checked(answer, reference, what);
    return jsonIn(Manifest, answer, what);
  }

  #readManifest(reference: string, method?: 'HEAD'): Promise<Answer> {
    const path = `manifests/${encodeURIComponent(reference).replace('%3A', ':')}`;
    const what = this.#nameOf(reference);
    return this.#read(path, { what, method, accept: MANIFEST_TYPES, mostBytes: MANIFEST_BYTES });
  }

  async #readBlob({ digest, size }: Descriptor, what: string, mostBytes: number): Promise<Answer> {
    if (size > mostBytes) {
      const message = `The ${size} bytes of ${what} are more than the ${mostBytes} allowed.`;
      throw new FetchFault('TOO_LARGE', message);
    }
    return checked(await this.#read(`blobs/${digest}`, { what, mostBytes }), digest, what);
  }

  async #read(target: string, read: Read): Promise<Answer> {
    const scope = `repository:${this.#address.repository}:pull`;
    const url = new URL(target, this.#base);
    try {
      return await this.#fetcher.read(url, { ...read, scope });
    } catch (error) {
      const speaksNoTls = error instanceof FetchFault && isPlainAnswer(error.cause);
      if (!speaksNoTls || url.protocol === 'http:' || !isLoopback(this.#address)) throw error;
      if (this.#base.protocol === 'https:') {
        this.#base = new URL(this.#base.href.replace('https:', 'http:'));
        this.#fetcher = new Fetcher(this.#base, this.options);
      }
      return this.#fetcher.read(new URL(target, this.#base), { ...read, scope });
    }
  }
}

function isPlainAnswer(cause: unknown): boolean {
  const code = cause instanceof Error ? codeOf(cause) : undefined;
  return /^(EPROTO|ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG))$/.test(code ?? '');
}
