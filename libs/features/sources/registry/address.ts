import { isImageReference, parseImage, placeOfImage } from '#core/package/image.js';

export interface RegistryAddress {
  /** It may end in a port. */
  readonly host: string;
  readonly repository: string;
}

const REPOSITORY = /^[a-z\d]+((\.|__?|-+)[a-z\d]+)*(\/[a-z\d]+((\.|__?|-+)[a-z\d]+)*)*$/;

/** Reads `nginx`, `ghcr.io/team/app` or `oci://host/charts/app`. A tag or a digest makes it invalid. */
export function addressOf(text: string): RegistryAddress | undefined {
  const name = text.replace(/^oci:\/\//, '');
  if (name.length > 500 || !isImageReference(name) || parseImage(name).name !== name)
    return undefined;
  // A chart's address always starts with its host, even one with no dot.
  const [first = '', ...rest] = name.split('/');
  const place = placeOfImage(name);
  const isBareHost = name !== text && place.host === 'docker.io' && !first.includes('.');
  const { host, repository } = isBareHost ? { host: first, repository: rest.join('/') } : place;
  if (!REPOSITORY.test(repository) || !URL.canParse(`https://${host}`)) return undefined;
  return { host: host === 'docker.io' ? 'registry-1.docker.io' : host, repository };
}

export function isLoopback({ host }: RegistryAddress): boolean {
  return /^(localhost|127(\.\d{1,3}){3})(:\d+)?$/.test(host);
}
