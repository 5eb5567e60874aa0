/** Which of a vendor's versions a source takes. */
import Range from 'semver/classes/range.js';
import validRange from 'semver/ranges/valid.js';
import { compareTags, readVersionTag, type VersionTag } from '#core/package/version-tag.js';

export interface VersionRule {
  /** This is a semver range, which may end in a variant: `^4.11`, `>=1.2, <2`, `1.x-alpine`. */
  readonly version: string;
  /** A range that names a pre-release, such as `>=1.0.0-0`, asks for them too. */
  readonly prereleases?: boolean;
  readonly minimumAgeMs?: number;
}

export interface VersionState {
  /** The source is at this version. Once a person has changed the rule to leave it out, it binds no more. */
  readonly current?: string | null;
  /** Only a minimum age asks this. A version whose time is unknown is never old enough. */
  readonly releasedAt?: (version: string) => Promise<Date | undefined> | Date | undefined;
}

export interface VersionChoice {
  /** The source should move to this version. There is none if it should stay. */
  readonly next?: string;
  /** This is the newest that the range takes, however young. There is none if nothing matches. */
  readonly newestInRange?: string;
  /** This is the newest of the same variant, in the range or not. */
  readonly newest?: string;
}

interface Wanted {
  readonly range: Range;
  readonly variant: string;
  readonly prereleases: boolean;
}

/** A version in a range, whose numbers may be wildcards. */
const BOUND = /(?<![\w.+-])(v?(?:\d+|[xX*])(?:\.(?:\d+|[xX*])){0,2})([a-z-][\w.-]*)/gi;

function readRule({ version, prereleases = false }: VersionRule): Wanted | undefined {
  const variants = new Set<string>();
  let includePrerelease = prereleases;
  const text = version.replaceAll(',', ' ').replace(BOUND, (all, numbers: string, rest: string) => {
    const tag = readVersionTag(numbers.replace(/[x*]/gi, '0') + rest);
    if (!tag) return all;
    if (tag.variant) variants.add(tag.variant);
    const stage = /-.*/.exec(tag.version)?.[0] ?? '';
    includePrerelease ||= stage !== '';
    return stage && !/[x*]/i.test(numbers) ? tag.version : numbers;
  });
  const [variant = '', other] = variants;
  if (other || !text.trim() || validRange(text, { loose: false }) === null) return undefined;
  return { range: new Range(text, { includePrerelease }), variant, prereleases: includePrerelease };
}

/** What is no range may still be an image's moving tag, such as `latest`. */
export function isVersionRange(version: string): boolean {
  return readRule({ version }) !== undefined;
}

/** A lone number is mostly a date or a build's count, so it counts only where there is nothing else. */
function newestFirst(tags: readonly VersionTag[]): VersionTag[] {
  const dotted = tags.filter(({ precision }) => precision > 1);
  return (dotted.length > 0 ? dotted : tags).toSorted((a, b) => compareTags(b, a));
}

/** The versions are named as the vendor spells them. Throws a `TypeError` if the rule has no range. */
export async function chooseVersion(
  versions: readonly string[],
  rule: VersionRule,
  { current, releasedAt }: VersionState = {},
): Promise<VersionChoice> {
  const wanted = readRule(rule);
  if (!wanted) throw new TypeError(`${JSON.stringify(rule.version)} is not a semver range.`);
  const ofVariant = (names: readonly string[]): VersionTag[] =>
    names
      .flatMap((name) => readVersionTag(name) ?? [])
      .filter(({ variant }) => variant === wanted.variant)
      .filter(({ version }) => wanted.prereleases || !version.includes('-'));
  const isInRange = ({ version }: VersionTag): boolean => wanted.range.test(version);
  const all = ofVariant(versions);
  const matching = newestFirst(all.filter(isInRange));
  const [floor] = ofVariant(current ? [current] : []).filter(isInRange);
  const found = { newest: newestFirst(all)[0]?.text, newestInRange: matching[0]?.text };
  for (const tag of matching) {
    if (floor && compareTags(tag, floor) <= 0) break;
    if (!rule.minimumAgeMs) return { ...found, next: tag.text };
    const time = await releasedAt?.(tag.text);
    if (time && Date.now() - time.getTime() >= rule.minimumAgeMs)
      return { ...found, next: tag.text };
  }
  return found;
}

/** It says no where either is no version. */
export function isNewer(version: string, than: string): boolean {
  const [a, b] = [readVersionTag(version), readVersionTag(than)];
  return a !== undefined && b !== undefined && compareTags(a, b) > 0;
}
