/** What is worth knowing of a package that is stored as it comes, unrendered. */
import { bindingSummaries, type BindingSummary } from '../bindings/resolve.js';
import { kptfileIn } from '../control/steps.js';
import type { FileTree } from '../package/files.js';
import { readPackage, requireUnambiguous } from '../package/package.js';
import { textAt } from '../yaml/node.js';
import { requireDecodable } from './kptfiles.js';
import { openGates } from './readiness.js';
import type { UpstreamPointer } from './tasks.js';

export interface Inspection {
  /** Its Kptfile's `upstreamLock`. The directory has no slash at either end. */
  readonly lock?: UpstreamPointer;
  readonly openGates: readonly string[];
  readonly bindings: readonly BindingSummary[];
}

const LONGEST_FIELD = 500;

/** Throws `INVALID_YAML` and `INVALID_PACKAGE`. */
export function inspect({ files }: { readonly files: FileTree }): Promise<Inspection> {
  const pkg = requireDecodable(requireUnambiguous(readPackage(files)));
  const kptfile = kptfileIn(pkg, '')?.root;
  const field = (key: string): string =>
    (textAt(kptfile, 'upstreamLock', 'git', key) ?? '')
      .slice(0, LONGEST_FIELD)
      .replace(/[\p{Cc}\p{Cs}]/gu, '');
  const directory = field('directory')
    .split('/')
    .filter((name) => name !== '' && name !== '.')
    .join('/');
  const lock = { repo: field('repo'), directory, ref: field('ref'), commit: field('commit') };
  return Promise.resolve({
    lock: lock.repo ? lock : undefined,
    openGates: openGates(pkg),
    bindings: bindingSummaries(pkg),
  });
}
