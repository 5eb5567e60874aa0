/** What a tag says of a release: `v1.27.3-rc.1-alpine` is a pre-release of the variant `alpine`. */
import compare from 'semver/functions/compare.js';
import valid from 'semver/functions/valid.js';

export interface VersionTag {
  readonly text: string;
  /** This is the version as semver writes it, with three numbers and any pre-release. */
  readonly version: string;
  /** It counts the numbers that the tag spells out. */
  readonly precision: number;
  /** It is the empty string for the plain variant. */
  readonly variant: string;
  /** This is the text before the variant. */
  readonly release: string;
  /** It counts the builds of one version and variant, as in `-debian-12-r5` or `-gke.5`. */
  readonly build: number;
}

const STAGES = 'alpha|beta|rc|pre|preview|dev|snapshot|nightly|canary|next|ea';
const PRERELEASE = `(?:-?(?:${STAGES})|(?:a|b|-m)(?=\\d))(?:[.-]?\\d+)?(?:\\.[a-z\\d]+)*|-\\d+(?:\\.\\d+)*`;
const TAG = new RegExp(
  `^(v?(\\d{1,15}(?:\\.\\d{1,15}){0,2})(${PRERELEASE})?)(?:-([a-z\\d][\\w.-]*))?(?:\\+[\\w.-]+)?$`,
  'i',
);
const BUILD = /(?:(?:^|-)r|(?<=^[a-z]+)\.)(\d+)$/;

/** Gives nothing for a tag that is no version, such as `latest` or a commit's hash. */
export function readVersionTag(text: string): VersionTag | undefined {
  const [, release, numbers, stage = '', suffix = ''] = TAG.exec(text.slice(0, 256)) ?? [];
  if (!release || !numbers || /^[a-f\d]{7,}$/.test(text.replace(/^\d+$/, ''))) return undefined;
  const parts = numbers.split('.').map(Number);
  // Semver would put `rc10` before `rc9`, so each number becomes an identifier of its own.
  const identifiers = stage.toLowerCase().match(/[a-z]+|\d+/g) ?? [];
  const prerelease = identifiers.map((each) => each.replace(/^0+(?=\d)/, '')).join('.');
  const version = valid([...parts, 0, 0].slice(0, 3).join('.') + (prerelease && `-${prerelease}`));
  if (!version) return undefined;
  const build = Number(BUILD.exec(suffix)?.[1] ?? -1);
  const variant = suffix.replace(BUILD, '');
  return { text, version, precision: parts.length, variant, release, build };
}

/** The older comes first. Of `1.27` and `1.27.0`, the longer counts as newer, since it never moves. */
export function compareTags(a: VersionTag, b: VersionTag): number {
  const builds = a.variant === b.variant ? a.build - b.build : 0;
  return compare(a.version, b.version) || a.precision - b.precision || builds;
}
