import type { ParsedInput } from '#contract/operations.js';
import { packageRef, type PackageKey } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { authorize } from '#kernel/operations/scopes.js';
import type { Caller } from '#kernel/rights/caller.js';
import type { GrantRecord } from '#kernel/storage/access-records.js';
import { grantStore } from '#kernel/storage/access.js';
import { invalidInput } from '#platform/input.js';
import { getPackage, getRepository, parsePackageRef } from '#revisions/lookups/lookup.js';
import type {
  PackageRecord,
  RepositoryRecord,
  RevisionRecord,
} from '#revisions/storage/records.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { describeGrant } from '../accounts/grants.js';
import type { SetRecord } from '../variant-sets/records.js';
import { variantStore } from '../variant-sets/store.js';

/** It holds a move that has been asked for, and what is stored around it. */
export interface Move {
  readonly pkg: PackageRecord;
  readonly to: PackageKey;
  readonly destination: RepositoryRecord;
  readonly revisions: readonly RevisionRecord[];
  readonly latest: RevisionRecord | undefined;
  /** The package stays in its repository. */
  readonly isRename: boolean;
  /** These variant sets have the package as their upstream. */
  readonly followers: readonly SetRecord[];
  /** These are the grants on exactly its path. */
  readonly grants: readonly GrantRecord[];
}

export async function loadMove(
  db: Db,
  caller: Caller,
  input: ParsedInput<'previewMove'>,
): Promise<Move> {
  const pkg = await getPackage(db, parsePackageRef(input.ref));
  const { repository, package: name } = parsePackageRef(input.to);
  const to = { repository, package: name };
  const destination = await getRepository(db, repository);
  authorize(caller, 'administer', to);
  if (packageRef(pkg) === packageRef(to)) throw invalidInput('to', 'is the name that it has');
  const revisions = await revisionStore(db).ofPackage(pkg.id);
  return {
    pkg,
    to,
    destination,
    revisions,
    latest: revisions.find(({ id }) => id === pkg.latest?.id),
    isRename: repository === pkg.repository,
    followers: await variantStore(db).following(pkg),
    grants: await grantStore(db).onPath(pkg.repository, pkg.package),
  };
}

/** A grant on the package's own path follows a rename, unless it covers the new name as it is. */
export function takesGrants({ pkg, to, isRename }: Move): boolean {
  return isRename && !to.package.startsWith(`${pkg.package}/`);
}

export function effectsOf(move: Move): string[] {
  const { pkg, to, revisions, isRename, followers, grants } = move;
  const from = packageRef(pkg);
  const effects = [
    'No file changes, so the name in its Kptfile and its package context stays, and so do its live objects.',
  ];
  if (move.latest) {
    effects.push(
      `On main it leaves ${from} and appears at ${packageRef(to)}. Its present tags stay valid, and its copies take the new name with their next rebase.`,
    );
  }
  effects.push(`The roles that hold on ${packageRef(to)} decide who may read and change it.`);
  if (grants.length > 0) {
    const held = grants.map(describeGrant).join(', ');
    effects.push(
      `The grants on its own path ${takesGrants(move) ? 'follow it' : `stay with ${from}`}: ${held}.`,
    );
  }
  if (!isRename && revisions.some(({ number }) => number === null))
    effects.push(`Its drafts and proposals are reviewed anew, under the rule of ${to.repository}.`);
  if (followers.length > 0)
    effects.push('The variant sets that have it as their upstream get its new name.');
  return effects;
}
