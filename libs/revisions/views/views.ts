import type { Problem } from '#contract/common.js';
import type { Package } from '#contract/packages.js';
import type { Revision, RevisionLink } from '#contract/revisions.js';
import { packageRef, revisionRef, type RevisionName } from '#core/lifecycle/refs.js';
import { maskConflict, maskFinding } from '#core/secrets/places.js';
import { isStale } from '../rules/checks.js';
import type { PackageRecord, RevisionRecord } from '../storage/records.js';
import { retirementView } from './retirement.js';
import { reviewView } from './review.js';

export function linkTo(revision: RevisionName): RevisionLink {
  return { id: revision.id, ref: revisionRef(revision) };
}

export function packageView(record: PackageRecord): Package {
  return {
    ref: packageRef(record),
    repository: record.repository,
    name: record.package,
    labels: record.labels,
    latest: record.latest && linkTo(record.latest),
    upstream: record.upstream && linkTo(record.upstream),
    outdated: record.outdated,
    version: record.version,
    createdAt: record.createdAt.toISOString(),
  };
}

/** A problem's message repeats its first finding's, so it is masked too. */
export function problemView({ message, results, ...problem }: Problem): Problem {
  const masked = results.map(maskFinding);
  const told = message.replace(results[0]?.message ?? '', () => masked[0]?.message ?? '');
  return { ...problem, message: told, results: masked };
}

export function renderView(render: RevisionRecord['render']): Revision['render'] {
  const { status, results, blockers, openGates } = render;
  return {
    status,
    results: results.map(maskFinding),
    blockers: blockers.map(maskFinding),
    openGates: [...openGates],
  };
}

export function deletionView(record: RevisionRecord): Revision['deletion'] {
  const { id, latestId, predecessor, publishedAt, lifting } = record;
  if (publishedAt === null || record.lifecycle === 'Deleted') return null;
  const plain = { restores: null, liftedRules: [], retirement: null };
  if (record.retirement) {
    const retirement = retirementView(record, record.retirement);
    return { ...plain, effect: 'removal', message: retirement.message, retirement };
  }
  if (id !== latestId)
    return {
      ...plain,
      effect: 'none',
      message: 'Deleting it leaves the latest revision as it is.',
    };
  const clusters = 'Stemma rolls nothing out, but a tool that reads git follows it.';
  if (!predecessor) {
    const message = `Deleting it takes ${packageRef(record)} out of git. ${clusters}`;
    return { ...plain, effect: 'removal', message };
  }
  const liftedRules = lifting?.to === predecessor.id ? [...lifting.rules] : [];
  const lifts =
    liftedRules.length > 0 ? ` It lifts inherited rules: ${liftedRules.join('; ')}.` : '';
  const message = `Deleting it is a rollback: ${revisionRef(predecessor)} becomes the latest, and git serves that. ${clusters}${lifts}`;
  return { ...plain, effect: 'rollback', restores: linkTo(predecessor), liftedRules, message };
}

export function revisionView(record: RevisionRecord): Revision {
  return {
    ...linkTo(record),
    repository: record.repository,
    package: record.package,
    workspace: record.workspace,
    number: record.number,
    lifecycle: record.lifecycle,
    version: record.version,
    digest: record.digest,
    upstream: record.upstream && linkTo(record.upstream),
    parent: record.parent && linkTo(record.parent),
    stale: isStale(record),
    origin: record.origin,
    carried:
      record.origin === 'carry'
        ? {
            from: record.carriedFrom && linkTo(record.carriedFrom),
            to: record.carriedTo && linkTo(record.carriedTo),
          }
        : null,
    source: record.source,
    external: record.source?.isExternal ?? false,
    render: renderView(record.render),
    conflicts: record.conflicts.map(maskConflict),
    labels: record.labels,
    title: record.title,
    ...reviewView(record),
    deletion: deletionView(record),
    authors: [...record.authors],
    commit: record.commit,
    createdAt: record.createdAt.toISOString(),
    updatedAt: record.updatedAt.toISOString(),
    publishedAt: record.publishedAt?.toISOString() ?? null,
    publishedBy: record.publishedBy,
  };
}
