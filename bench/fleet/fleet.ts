import type { File } from '#contract/revisions.js';
import type { BlueprintVersion, Texts } from '../workload.js';

/** A fleet is two releases of a blueprint, and sites that are edited clones of the first. */
export interface Fleet {
  /** This is the blueprint's package name. */
  readonly name: string;
  readonly releases: Readonly<Record<BlueprintVersion, Texts>>;
  /** It gives the files that the site changes in its clone. */
  edit(site: number, clone: Texts): Texts;
  /** kpt's functions need containers, so this makes by hand what a render would change. */
  renderForKpt?(site: number, files: Texts): Texts;
  hasConflict(site: number): boolean;
  /** It tells of each of the site's edits whether the files still hold it. */
  keptEdits(site: number, files: Texts): boolean[];
  /** It throws unless the files are the second release with the site's edits. */
  verify(site: number, files: readonly File[]): void;
}

export function filesOf(texts: Texts): File[] {
  return Object.entries(texts).map(([path, content]) => ({ path, content }));
}

export function textsOf(files: readonly File[]): Texts {
  return Object.fromEntries(files.map(({ path, content }) => [path, content]));
}

export function bytesOf({ releases }: Fleet): number {
  return Object.values(releases.v2).reduce((sum, text) => sum + Buffer.byteLength(text), 0);
}

/** The larger the package, the fewer sites are set up or checked together. */
export function sitesAtOnce(fleet: Fleet, most: number): number {
  return Math.min(most, Math.ceil(2 ** 24 / bytesOf(fleet)));
}

/** This stands for a site's own name, so that the files of many sites are checked as one text. */
export const ANY_SITE = 'site-of-any-number';

export function withAnySite(site: number, text: string): string {
  return text.replace(new RegExp(`\\bsite-${site}\\b`, 'g'), ANY_SITE);
}
