/** What a source's spec means, and what is wrong with one. */
import type { BulkRequest } from '#contract/bulk-updates.js';
import type { HelmSource, Release, Source, SourceSpec } from '#contract/sources.js';
import { packageRef, type PackageKey } from '#core/lifecycle/refs.js';
import { isImageReference, shortName } from '#core/package/image.js';
import { parseDuration } from '#core/rollout/duration.js';
import { sha256 } from '#platform/contents/manifest.js';
import { checkNesting, invalidInput } from '#platform/input.js';
import { addressFault } from '../remotes/address.js';
import { addressOf } from './registry/address.js';
import { isVersionRange, type VersionRule } from './versions.js';

export const isOci = (repository: string): boolean => repository.startsWith('oci://');

export function chartAddress({ repository, chart }: HelmSource): string {
  return `${repository.replace(/\/+$/, '')}/${chart}`;
}

export function kindOf({ helm, git }: SourceSpec): Source['kind'] {
  return helm ? 'helm' : git ? 'git' : 'image';
}

export function addressIn({ helm, git, image }: SourceSpec): string {
  return helm ? chartAddress(helm) : (git?.url ?? image?.name ?? '');
}

/** This is the URL of the server that gets the credential. */
export function serverOf(spec: SourceSpec): string {
  const { helm, git, image } = spec;
  if (git || (helm && !isOci(helm.repository))) return addressIn(spec);
  const scheme = (helm ?? image)?.plainHttp ? 'http' : 'https';
  return `${scheme}://${addressOf(addressIn(spec))?.host}`;
}

export function ruleOf({ helm, git, image, prereleases, minimumAge }: SourceSpec): VersionRule {
  const minimumAgeMs = (parseDuration(minimumAge ?? '') ?? 0) * 1000;
  return { version: (helm ?? git ?? image)?.version ?? '*', prereleases, minimumAgeMs };
}

/** Two specs with one recipe give the same files for a version. */
export function recipeOf({ helm, git, image }: SourceSpec): string {
  const parts = helm
    ? [
        chartAddress(helm),
        helm.values,
        helm.releaseName,
        helm.namespace,
        helm.kubeVersion,
        helm.apiVersions,
      ]
    : [git?.url, git?.path, git?.tagPrefix, image?.name];
  return sha256(JSON.stringify(parts));
}

/** A moving tag's releases differ only in their digests. */
export function releaseKey(spec: SourceSpec, { version, digest }: Release): string {
  return spec.image && digest ? `${version}@${digest}` : version;
}

function checkChart(helm: HelmSource): void {
  const { repository, values } = helm;
  const url = URL.parse(repository);
  const isSound = isOci(repository)
    ? addressOf(chartAddress(helm))
    : url && /^https?:$/.test(url.protocol) && !/[\s?#\\]/.test(repository);
  if (url?.username || url?.password)
    throw invalidInput(
      'helm.repository',
      'must hold no user or password: give those as the credential',
    );
  if (!isSound)
    throw invalidInput(
      'helm.repository',
      'must be an https://, http:// or oci:// URL with no query',
    );
  if (values !== undefined && (typeof values !== 'object' || !values || Array.isArray(values)))
    throw invalidInput('helm.values', 'must be a map');
  checkNesting('helm.values', values);
}

function checkVersionRule(spec: SourceSpec): void {
  const { version } = ruleOf(spec);
  if (spec.minimumAge !== undefined && !parseDuration(spec.minimumAge))
    throw invalidInput('minimumAge', 'must be a time such as 30m or 72h');
  if (isVersionRange(version)) return;
  if (spec.image && !version.includes('@') && isImageReference(`image:${version}`)) return;
  const other = spec.image ? ', or a tag' : '';
  throw invalidInput(`${kindOf(spec)}.version`, `must be a semver range such as ^4.11${other}`);
}

export function checkSpec(spec: SourceSpec): void {
  const { helm, git, image, then } = spec;
  if ([helm, git, image].filter(Boolean).length !== 1)
    throw invalidInput('input', 'give exactly one of helm, git, image');
  if (helm) checkChart(helm);
  const fault = git && addressFault(git.url);
  if (fault) throw invalidInput('git.url', fault);
  if (git?.path?.split('/').includes('..')) throw invalidInput('git.path', 'must hold no ".."');
  if (image && (isOci(image.name) || !addressOf(image.name)))
    throw invalidInput('image.name', "must be an image's name, with no tag or digest");
  if (!image && then?.select?.upstream !== undefined)
    throw invalidInput('then.select.upstream', "is always the source's own package");
  checkVersionRule(spec);
}

/** It gives the bulk update that `then` stands for. `to` is the revision that holds the release. */
export function requestFor(
  source: PackageKey & { readonly spec: SourceSpec },
  { version, digest }: Pick<Release, 'version' | 'digest'>,
  to?: string,
): BulkRequest {
  const { image, then: { select, until, waves } = { until: 'Proposed' } } = source.spec;
  const title = `Update ${source.package} to ${version}`.slice(0, 200);
  if (!image) {
    const copies = { ...select, upstream: packageRef(source) };
    return { select: copies, operation: { rebase: { to, cascade: true } }, until, waves, title };
  }
  const isSelected = Object.values(select ?? {}).some(Boolean);
  return {
    // A mirror has another name, which mostly ends as the image's does.
    select: select && isSelected ? select : { resources: { image: `*${shortName(image.name)}` } },
    operation: { image: { name: image.name, tag: version, digest: digest ?? undefined } },
    ...{ until, waves, title },
  };
}
