/** What is published is what the audit log says was published, in order and with its approvals. */
import { revisionRef, type RevisionName } from '#core/lifecycle/refs.js';
import { inBatches, selecting, type DataFault } from '#platform/database/data-checks.js';
import type { Session } from '#platform/database/session.js';
import { sql, type Sql } from '#platform/database/sql.js';
import type { RevisionEntity } from '#revisions/storage/entities.js';
import { NAMES_HELD } from '#revisions/storage/former-names.js';

const recorded = (action: string): Sql => sql`
  SELECT id AS position, (detail ->> 'id')::uuid AS id, target, repository, package, at, detail
  FROM audit_records WHERE action = ${action}`;

const PUBLICATIONS = recorded('revision.published');
const PACKAGE = sql`p.repository || '/' || p.name`;

/**
 * A deleted revision's number stays taken. An import keeps its remote's numbers, gaps and all, and a
 * remote's tag takes its number even where it isn't imported.
 */
const GAPS = sql`
  WITH taken AS (
    SELECT package_id, number, origin FROM revisions WHERE number IS NOT NULL
    UNION ALL
    SELECT p.id, substring(target FROM '@v(\\d+)$')::int, coalesce(detail ->> 'origin', 'deleted')
    FROM (${PUBLICATIONS}) made
      JOIN (${NAMES_HELD}) held ON held.repository = made.repository AND held.package = made.package
        AND made.position > held.after_record AND made.position <= held.last_record
      JOIN packages p ON p.id = held.package_id AND p.created_at <= made.at
    WHERE NOT EXISTS (SELECT FROM revisions WHERE id = made.id)
  ), runs AS (
    SELECT *, lag(number, 1, 0) OVER (PARTITION BY package_id ORDER BY number, origin = 'import') AS before
    FROM taken
  )
  SELECT ${PACKAGE} || '@v' || number AS subject,
    CASE WHEN before = number THEN 'Its number was given twice.'
         ELSE 'It follows v' || before || ', with a gap.' END AS message
  FROM runs JOIN packages p ON p.id = package_id
  WHERE number <> before + 1 AND origin <> 'import' AND (number = before OR NOT EXISTS (
    SELECT FROM reserved_numbers tag WHERE tag.package_id = p.id AND tag.number = runs.number - 1))`;

/** A mirror's imports go with it, under its one record. */
const LOST = sql`
  SELECT target AS subject, 'It was published and never deleted, but it is not there.' AS message
  FROM (${PUBLICATIONS}) made
  WHERE NOT EXISTS (SELECT FROM revisions WHERE id = made.id AND published_at IS NOT NULL)
    AND NOT EXISTS (SELECT FROM (${recorded('revision.deleted')}) gone WHERE gone.id = made.id)
    AND NOT EXISTS (
      SELECT FROM audit_records mirror
      WHERE mirror.action = 'repository.deleted' AND mirror.repository = made.repository
        AND mirror.id > made.position AND made.detail ->> 'origin' = 'import')`;

const HEADS = sql`
  SELECT ${PACKAGE} AS subject, 'It does not follow its highest revision.' AS message
  FROM packages p LEFT JOIN LATERAL (
    SELECT id, number FROM revisions WHERE package_id = p.id AND number IS NOT NULL
    ORDER BY number DESC LIMIT 1) head ON true
  WHERE p.latest_id IS DISTINCT FROM head.id OR p.last_number < head.number`;

export const checkNumbers = selecting(GAPS, LOST, HEADS);

interface AuditedRevision
  extends RevisionName, Pick<RevisionEntity, 'digest' | 'authors' | 'approvals'> {
  /** They are in order. Each took files out of one content, which left another. */
  readonly purges:
    readonly { readonly digest: string; readonly before: { digest: string } }[] | null;
  readonly record: {
    readonly digest: string;
    readonly approvedBy: readonly string[];
    readonly autoApprove?: string;
    /** The first release did not record it. */
    readonly required?: { readonly count: number; readonly allowSelf: boolean };
  } | null;
}

function* approvalFaults(revision: AuditedRevision): Generator<string> {
  const { authors, approvals, record, purges } = revision;
  if (!record) {
    yield 'The audit log has no record of its publication.';
    return;
  }
  const { digest } = record;
  const left = (purges ?? []).reduce(
    (held, purge) => (purge.before.digest === held ? purge.digest : held),
    digest,
  );
  if (left !== revision.digest) yield 'It is not the content that was published.';
  const { count, allowSelf } = record.required ?? { count: 0, allowSelf: true };
  const given = approvals.filter((each) => each.of === 'publication' && each.digest === digest);
  const approvers = new Set(record.approvedBy);
  for (const name of approvers) {
    if (!given.some(({ by }) => by === name))
      yield `It holds no approval of this content by ${name}.`;
    if (!allowSelf && authors.includes(name)) yield `${name} approved it, and is an author of it.`;
  }
  if (approvers.size < count && record.autoApprove === undefined)
    yield `It was published with ${approvers.size} of ${count} approvals.`;
}

/** An import was approved on its remote. */
export async function* checkApprovals(db: Session): AsyncGenerator<DataFault> {
  const published = sql`
    SELECT r.id, r.repository, p.name AS package, number, workspace, digest, authors, approvals,
      made.detail AS record, purged.purges
    FROM revisions r JOIN packages p ON p.id = package_id LEFT JOIN (${PUBLICATIONS}) made ON made.id = r.id
      LEFT JOIN (SELECT id, json_agg(detail ORDER BY position) AS purges
                 FROM (${recorded('revision.purged')}) each GROUP BY id) purged ON purged.id = r.id
    WHERE number IS NOT NULL AND coalesce(made.detail ->> 'origin', '') <> 'import'`;
  for await (const batch of inBatches<AuditedRevision>(db, published)) {
    for (const revision of batch)
      for (const message of approvalFaults(revision))
        yield { subject: revisionRef(revision), message };
  }
}
