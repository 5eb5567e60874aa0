/** A name doesn't tell whose an inventory is: two teams may both have a `deploy/web`. */
import type { ObjectRef } from '#core/cluster/manifests.js';

/** A package comes from a git repository, a server, or a folder that is in neither. */
export type PackageOrigin = `${'git' | 'server' | 'folder'} ${string}`;

export interface InventoryOrigin {
  /** The package is known by any of these. The first is recorded. */
  readonly sources: readonly PackageOrigin[];
  /** It tells the package from others of its source, where its name depends on a checkout's folder. */
  readonly path?: string;
  /** An inventory of its name that records no source can only be its own. */
  readonly ownsUnsigned: boolean;
  /** It says whether an inventory of its name that records this source is known to be another's. */
  readonly isAnothers?: (source: string) => Promise<boolean>;
  /** It says whether another package is known to be gone, though its inventory is left. */
  readonly isRetired?: (name: string, source: string) => Promise<boolean>;
}

const kindOf = (source = ''): string => source.split(' ', 1).join();

/** `listed` is in the inventory, `held` is in the package, and `shared` is in both. */
type Overlap = Readonly<Record<'listed' | 'held' | 'shared', readonly Pick<ObjectRef, 'kind'>[]>>;

/** Two git repositories are told apart by their addresses. Where a side has none, the objects must tell. */
export function isOwnInventory(
  { sources, ownsUnsigned }: InventoryOrigin,
  recorded: string,
  { listed, held, shared }: Overlap,
): boolean {
  if (recorded ? sources.includes(recorded as PackageOrigin) : ownsUnsigned) return true;
  if (kindOf(recorded) === 'git' && kindOf(sources[0]) === 'git') return false;
  // An empty package has nothing to show, and deletes nothing without a yes.
  if (held.length === 0) return !recorded;
  // Unrelated packages share Namespaces, so these count only where there is nothing else.
  const isTelling = ({ kind }: Pick<ObjectRef, 'kind'>): boolean => kind !== 'Namespace';
  return [...listed, ...held].some(isTelling) ? shared.some(isTelling) : shared.length > 0;
}

/** A server and a checkout that share an inventory don't overwrite each other's record. */
export function sourceToRecord(origin: InventoryOrigin | undefined, recorded: string): string {
  const [source = recorded] = origin?.sources ?? [];
  return ['', 'folder', kindOf(source)].includes(kindOf(recorded)) ? source : recorded;
}

/** Only a repository's address means something to a reader. */
export function describeOwner(name: string, source: string): string {
  return kindOf(source) === 'git' ? `${name} (${source.slice('git '.length)})` : name;
}
