import { randomUUID } from 'node:crypto';
import { ProblemError } from '#contract/errors.js';
import { packageRef, type PackageKey } from '#core/lifecycle/refs.js';
import type { Labels } from '#core/selectors/labels.js';
import type { Db } from '#kernel/db.js';
import { defineHook } from '#kernel/hooks.js';
import { attempt, type Attempt } from '#platform/attempts.js';
import type { Manifest } from '#platform/contents/manifest.js';
import { notFound } from '#platform/input.js';
import { readOnly } from '../rules/checks.js';
import { packageStore } from '../storage/packages.js';
import type { SideIds, WorkspaceKey } from '../storage/records.js';
import { repositoryStore } from '../storage/repositories.js';
import { revisionStore } from '../storage/revisions.js';
import type { RevisionOrigin } from '../storage/values.js';

/** A subscriber gives those of the repositories that take no write but an import. */
export const readOnlyWanted = defineHook<[db: Db, repositories: readonly string[]], Set<string>>();

export interface Placement extends PackageKey {
  readonly workspace: string;
  readonly labels: Labels;
  readonly origin: RevisionOrigin;
  /** It holds more than its origin tells. */
  readonly edited?: boolean;
  readonly uploadedBy?: string;
  readonly onlyIfNew?: boolean;
  /** This is its last import, where that is not its parent's. */
  readonly imported?: Manifest;
  readonly parentId: string | null;
  readonly upstreamId: string | null;
  readonly sideIds?: SideIds;
}

export type Placed<T> = T & { readonly packageId: string; readonly isNewPackage: boolean };

/** A draft names these revisions, which must be held until it is stored. */
export function sourceIds(links: readonly (string | null)[], sideIds: SideIds = {}): string[] {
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

/** It finds or refuses each one's package, under locks that keep that true. It writes nothing. */
export async function place<T extends Placement>(
  db: Db,
  placements: readonly T[],
): Promise<Attempt<Placed<T>>[]> {
  const firsts = placements.filter(({ parentId }) => parentId === null);
  const repositories = await repositoryStore(db).lock(firsts.map((each) => each.repository));
  await packageStore(db).lock(placements);
  const [mirrors] = await db.hooks.call(
    readOnlyWanted,
    db,
    placements.map((each) => each.repository),
  );
  const packages = new Neighbourhood(
    await packageStore(db).find([...placements, ...firsts.flatMap(foldersAbove)]),
    await packageStore(db).findBelow(firsts),
  );
  const sourcesOf = ({ parentId, upstreamId, sideIds }: Placement): string[] =>
    sourceIds([parentId, upstreamId], sideIds);
  const held = await revisionStore(db).hold(placements.flatMap(sourcesOf));
  const wanted = placements.flatMap((each) => {
    const packageId = packages.idOf(each);
    return packageId ? [{ packageId, workspace: each.workspace }] : [];
  });
  const taken = new Set((await revisionStore(db).takenWorkspaces(wanted)).map(workspaceName));

  return placements.map((placement) =>
    attempt(() => {
      const { repository, workspace, origin } = placement;
      if (origin !== 'import' && mirrors?.has(repository)) throw readOnly(repository);
      checkHeld(sourcesOf(placement), held);
      const existing = packages.idOf(placement);
      if (!existing && !repositories.some(({ name }) => name === repository)) {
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
      return { ...placement, packageId, isNewPackage: !existing };
    }),
  );
}
