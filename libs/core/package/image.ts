/** Images, as OCI references: `name[:tag][@digest]`. */

export interface ImageReference {
  readonly name: string;
  readonly tag: string | undefined;
  readonly digest: string | undefined;
}

const CATALOG_PREFIX = 'ghcr.io/kptdev/krm-functions-catalog/';
const OLDER_CATALOG_PREFIX = 'gcr.io/kpt-fn/';

export function parseImage(image: string): ImageReference {
  const at = image.indexOf('@');
  const tagged = at < 0 ? image : image.slice(0, at);
  // A colon before the last slash belongs to a port.
  const colon = tagged.indexOf(':', tagged.lastIndexOf('/') + 1);
  return {
    name: colon < 0 ? tagged : tagged.slice(0, colon),
    tag: colon < 0 ? undefined : tagged.slice(colon + 1),
    digest: at < 0 ? undefined : image.slice(at + 1),
  };
}

const DOCKER_HUB = /^((index|registry-1)\.)?docker\.io$/;

/** Where a container's image is kept: `nginx` is `library/nginx` on `docker.io`. */
export function placeOfImage(name: string): { host: string; repository: string } {
  const [first = '', ...rest] = name.split('/');
  const hasHost = rest.length > 0 && /[.:A-Z]|^localhost$/.test(first);
  const repository = hasHost ? rest.join('/') : name;
  const host = first.toLowerCase();
  if (hasHost && !DOCKER_HUB.test(host)) return { host, repository };
  const namespace = repository.includes('/') ? '' : 'library/';
  return { host: 'docker.io', repository: namespace + repository };
}

/** It tells whether two names are spellings of one container image. */
export function isSameImage(name: string, other: string): boolean {
  const [a, b] = [placeOfImage(name), placeOfImage(other)];
  return a.host === b.host && a.repository === b.repository;
}

/** Returns `set-labels` for `example.com/fn/set-labels:v1`. */
export function shortName(image: string): string {
  const { name } = parseImage(image);
  return name.slice(name.lastIndexOf('/') + 1);
}

/** The catalog function that an image names, in any of its three spellings. */
export function catalogName(image: string): string | undefined {
  const { name } = parseImage(image);
  const prefix = name.slice(0, name.lastIndexOf('/') + 1);
  const isCatalog = prefix === '' || prefix === CATALOG_PREFIX || prefix === OLDER_CATALOG_PREFIX;
  return isCatalog ? name.slice(prefix.length) : undefined;
}

/** The reference to pull: a bare name is the catalog's. */
export function qualifiedImage(image: string): string {
  return image.includes('/') ? image : CATALOG_PREFIX + image;
}

const TAG = /^\w[\w.-]{0,127}$/;
const NAME = /^([a-z\d][a-z\d.-]*(:\d+)?\/)?[a-z\d][\w.-]*(\/[a-z\d][\w.-]*)*$/i;
const DIGEST = /^[a-z\d]+:[a-f\d]{32,}$/;
const COMPARATOR = /^(!=|[<>]=?|=[<>]?|~>?|\^)?v?(\d+|[xX*])(\.(\d+|[xX*])){0,2}([-+][\w.+-]+)?$/;

export function isImageReference(image: string): boolean {
  const { name, tag, digest } = parseImage(image);
  return (
    NAME.test(name) &&
    (tag === undefined || TAG.test(tag)) &&
    (digest === undefined || DIGEST.test(digest))
  );
}

/** What a step's `tag` may be: `v1`, `~0.2`, `0.4.1 - 0.4.3`, `>=0.2, <0.4`. */
export function isTagOrRange(text: string): boolean {
  const comparators = text
    .replace(/([=<>~^]) +/g, '$1')
    .split(/ - |\|\||[, ]/)
    .filter(Boolean);
  return (
    TAG.test(text) || (comparators.length > 0 && comparators.every((each) => COMPARATOR.test(each)))
  );
}
