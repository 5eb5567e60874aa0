import { randomUUID } from 'node:crypto';
import { ProblemError } from '#contract/errors.js';
import { packageRef, type PackageKey, type RevisionName } from '#core/lifecycle/refs.js';
import type { Labels } from '#core/selectors/labels.js';
import type { Db } from '#kernel/db.js';
import { attempt, byId, known, type Attempt } from '#platform/attempts.js';
import type { Manifest } from '#platform/contents/manifest.js';
import { notFound } from '#platform/input.js';
import { readOnly, vendorOnly } from '../rules/checks.js';
import { packageStore } from '../storage/packages.js';
import type { RevisionRecord, SideIds, WorkspaceKey } from '../storage/records.js';
import { repositoryStore } from '../storage/repositories.js';
import { reviewStore } from '../storage/reviews.js';
import { surroundingsStore, type RepositoryRules } from '../storage/surroundings.js';
import type { RevisionOrigin } from '../storage/values.js';

export interface Placement extends PackageKey {
  readonly workspace: string;
  readonly labels: Labels;
  readonly origin: RevisionOrigin;
  /** It holds more than its origin tells. */
  readonly edited?: boolean;
  readonly uploadedBy?: string;
  readonly onlyIfNew?: boolean;
  /** Its package was there when it was planned, so it makes none. */
  readonly onlyIfPresent?: boolean;
  readonly restoredNumber?: number | null;
  /** This is its last import, where that is not its parent's. */
  readonly imported?: Manifest;
  readonly parentId: string | null;
  readonly upstreamId: string | null;
  readonly carriedFromId?: string;
  readonly carriedToId?: string;
  readonly sideIds?: SideIds;
}

export type Placed<T> = T & {
  readonly packageId: string;
  readonly isNewPackage: boolean;
  /** These parts of its record follow from its package, its repository and its lineage. */
  readonly surroundings: RepositoryRules &
    Pick<
      RevisionRecord,
      | 'latestId'
      | 'lastNumber'
      | 'parent'
      | 'upstream'
      | 'carriedFrom'
      | 'carriedTo'
      | 'liveWaiverIds'
      | 'isVendored'
    >;
};

export interface PlacementOptions {
  /** The repositories' approval rules stay as they are, for a step that follows. */
  readonly holdsRules?: boolean;
}

/** A draft names these revisions, which must be held until it is stored. */
export function sourceIds(
  links: readonly (string | null | undefined)[],
  sideIds: SideIds = {},
): string[] {
  return [...links, ...Object.values(sideIds)].flatMap((id) => id ?? []);
}

export function checkHeld(ids: readonly string[], held: Pick<Set<string>, 'has'>): void {
  const gone = ids.find((id) => !held.has(id));
  if (gone) throw notFound(`revision ${gone} any more`);
}

function foldersAbove({ repository, package: path }: PackageKey): PackageKey[] {
  const slashes = [...path.matchAll(/\//g)];
  return slashes.map(({ index }) => ({ repository, package: path.slice(0, index) }));
}

function workspaceName({ packageId, workspace }: WorkspaceKey): string {
  return `${packageId}@${workspace}`;
}

/** It knows the packages around some placements, since in git none can lie inside another. */
class Neighbourhood {
  private readonly ids = new Map<string, string>();
  /** It names one package for each folder that holds any. */
  private readonly inside = new Map<string, string>();

  constructor(packages: readonly (PackageKey & { id: string })[], below: readonly PackageKey[]) {
    for (const each of packages) this.ids.set(packageRef(each), each.id);
    for (const each of below) this.noteFolders(each);
  }

  idOf(key: PackageKey): string | undefined {
    return this.ids.get(packageRef(key));
  }

  add(key: PackageKey): string {
    const ref = packageRef(key);
    const above = foldersAbove(key).map(packageRef);
    const other = this.inside.get(ref) ?? above.find((folder) => this.ids.has(folder));
    if (other) {
      const message = `${ref} would overlap ${other}: one package can't lie inside another.`;
      throw new ProblemError('ALREADY_EXISTS', message);
    }
    const id = randomUUID();
    this.ids.set(ref, id);
    this.noteFolders(key);
    return id;
  }

  private noteFolders(key: PackageKey): void {
    for (const folder of foldersAbove(key)) this.inside.set(packageRef(folder), packageRef(key));
  }
}

function sourcesOf(placement: Placement): string[] {
  const { parentId, upstreamId, carriedFromId, carriedToId, sideIds } = placement;
  return sourceIds([parentId, upstreamId, carriedFromId, carriedToId], sideIds);
}

/** A write that was planned before its package moved was checked against the rights of the old place. */
export function checkStillThere(planned: PackageKey, present: PackageKey): void {
  if (packageRef(present) !== packageRef(planned))
    throw notFound(`package ${packageRef(planned)} any more: it has just moved`);
}

/** It finds or refuses each one's package, under locks that keep that true. It writes nothing. */
export async function place<T extends Placement>(
  db: Db,
  placements: readonly T[],
  { holdsRules }: PlacementOptions = {},
): Promise<Attempt<Placed<T>>[]> {
  const firsts = placements.filter(({ parentId }) => parentId === null);
  const repositories = placements.map(({ repository }) => repository);
  const open = await repositoryStore(db).lock(firsts.map(({ repository }) => repository));
  if (holdsRules) await reviewStore(db).holdRulesOf(repositories);
  const locked = await packageStore(db).lock(placements);
  const packages = new Neighbourhood(
    [...locked, ...(await packageStore(db).find(firsts.flatMap(foldersAbove)))],
    await packageStore(db).findBelow(firsts),
  );
  const found = await surroundingsStore(db).hold({
    sourceIds: placements.flatMap(sourcesOf),
    workspaces: placements.flatMap((each) => {
      const packageId = packages.idOf(each);
      return packageId ? { packageId, workspace: each.workspace } : [];
    }),
    packages: placements,
  });
  const [heads, sources] = [byId(locked), byId(found.sources)];
  const rules = new Map(found.repositories.map(({ name, ...own }) => [name, own]));
  const taken = new Set(found.workspaces.map(workspaceName));
  const vendored = new Set(found.vendored.map(packageRef));
  const named = (id?: string | null): RevisionName | null => (id ? known(sources, id) : null);

  return placements.map((placement) =>
    attempt(() => {
      const { repository, workspace, origin, parentId, upstreamId } = placement;
      const isMirror = rules.get(repository)?.remoteMode === 'mirror';
      if (origin !== 'import' && isMirror) throw readOnly(repository);
      const isVendored = vendored.has(packageRef(placement));
      if (origin !== 'vendor' && isVendored) throw vendorOnly(placement);
      checkHeld(sourcesOf(placement), sources);
      if (parentId !== null) checkStillThere(placement, known(sources, parentId));
      const existing = packages.idOf(placement);
      if (!existing && placement.onlyIfPresent)
        throw notFound(`package ${packageRef(placement)} any more: it has just moved or gone`);
      if (!existing && !open.some(({ name }) => name === repository)) {
        throw notFound(`repository ${repository}`);
      }
      if (existing && origin === 'clone') {
        const message = `${packageRef(placement)} exists already, and a clone makes a new package. Rebase it to change its upstream.`;
        throw new ProblemError('ALREADY_EXISTS', message);
      }
      if (existing && placement.onlyIfNew) {
        const message = `${packageRef(placement)} exists already. Choose another name, or edit that package.`;
        throw new ProblemError('ALREADY_EXISTS', message);
      }
      const packageId = existing ?? packages.add(placement);
      if (taken.has(workspaceName({ packageId, workspace }))) {
        const message = `${packageRef(placement)} already has a revision with the workspace ${workspace}.`;
        throw new ProblemError('ALREADY_EXISTS', message);
      }
      taken.add(workspaceName({ packageId, workspace }));
      const surroundings = {
        ...known(rules, repository),
        latestId: heads.get(packageId)?.latestId ?? null,
        lastNumber: heads.get(packageId)?.lastNumber ?? 0,
        parent: named(parentId),
        upstream: named(upstreamId),
        carriedFrom: named(placement.carriedFromId),
        carriedTo: named(placement.carriedToId),
        liveWaiverIds: found.liveWaiverIds,
        isVendored,
      };
      return { ...placement, packageId, isNewPackage: !existing, surroundings };
    }),
  );
}
