import type { GitCredential } from '#contract/remotes.js';
import type { SourceError } from '#contract/sources.js';
import type { Renders } from '#core/imports/release.js';
import type { Settings } from '#platform/settings.js';

export class SourceFault extends Error {
  override name = 'SourceFault';

  constructor(
    readonly code: SourceError['code'],
    message: string,
  ) {
    super(message);
  }
}

type Limits = Settings['git'];

export interface Access extends Limits {
  readonly credential: GitCredential;
  readonly signal: AbortSignal;
}

export interface Fetched extends Omit<Renders, 'stored'> {
  readonly digest: string;
  readonly format: 'manifests' | 'kustomize';
}

/** It is the place where a source's versions are listed. Close it when the check is done. */
export interface Catalog {
  versions(): Promise<string[]>;
  /** It knows only versions that `versions` has given. */
  releasedAt(version: string): Promise<Date | undefined>;
  close(): void | Promise<void>;
}

/** Each of its versions gives the files of a package. */
export interface Vendor extends Catalog {
  fetch(version: string): Promise<Fetched>;
}
