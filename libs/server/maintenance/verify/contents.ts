/** Every hash, digest and commit id is that of what is stored under it. */
import { revisionRef, type RevisionName } from '#core/lifecycle/refs.js';
import { usedContents } from '#kernel/storage/content-holders.js';
import { contentCache, readParts } from '#kernel/storage/content-rows.js';
import type { BlobEntity } from '#kernel/storage/entities.js';
import { commitOf } from '#platform/contents/git-objects.js';
import { describeFile, digestOf } from '#platform/contents/manifest.js';
import { assemble } from '#platform/contents/parts.js';
import { selecting, type DataFault } from '#platform/database/data-checks.js';
import type { Session } from '#platform/database/session.js';
import { sql, type Sql } from '#platform/database/sql.js';
import type { RevisionEntity } from '#revisions/storage/entities.js';
import { scan, type Table } from '../tables.js';

const BLOBS: Table = {
  name: 'blobs',
  columns: ['bytes', 'parts'].map((name) => ({ name, type: 'bytea' })),
};
const REVISIONS: Table = { name: 'revisions', columns: [{ name: 'manifest', type: 'json' }] };

type StoredRevision = RevisionName &
  Pick<RevisionEntity, 'digest' | 'commit' | 'publishedAt' | 'publishedBy' | 'manifest'>;

const REVISION_COLUMNS = sql`
  id, repository, (SELECT name FROM packages WHERE id = package_id) AS package, number, workspace,
  digest, commit, published_at, published_by, manifest`;

/** It maps a stored hash to its content's size and git id, or to null if that has another hash. */
type Measures = Map<string, string | null>;

function measureOf({ size, blob }: { size: number; blob: string }): string {
  return `${size} ${blob}`;
}

function* faultsOf(revision: StoredRevision, measures: Measures): Generator<string> {
  const { manifest, digest, commit, publishedAt, publishedBy } = revision;
  for (const entry of manifest) {
    const measure = measures.get(entry.hash);
    if (measure === undefined) yield `The content of ${entry.path} is missing.`;
    else if (measure !== measureOf(entry)) yield `The content of ${entry.path} has changed.`;
  }
  if (digestOf(manifest) !== digest) yield 'Its digest is not that of its files.';
  if (commit === null) return;
  const published = publishedAt &&
    publishedBy !== null && { ...revision, publishedAt, publishedBy };
  if (!published || commitOf(published, manifest).id !== commit)
    yield 'Its git commit is not that of its files and publication.';
}

const missingContents = (db: Session): Sql =>
  sql`SELECT DISTINCT 'content ' || hash AS subject, 'It is missing, and ' || holder || ' names it.' AS message
      FROM (${usedContents(db)}) used
      WHERE holder <> 'revisions.manifest' AND holder <> 'operations.plan'
        AND NOT EXISTS (SELECT FROM blobs WHERE hash = used.hash)`;

export async function* checkContents(db: Session): AsyncGenerator<DataFault> {
  const measures: Measures = new Map();
  const partCache = contentCache(32);
  for await (const blobs of scan<BlobEntity>(db, BLOBS, sql`hash, bytes, parts`)) {
    for (const { hash, ...outline } of blobs) {
      // A batch of small rows may stand for gigabytes, so they are put together one at a time.
      const bytes = assemble(outline, await readParts(db, partCache, [outline]));
      if (!bytes) {
        yield { subject: `content ${hash}`, message: 'A part of it is missing.' };
        continue;
      }
      const found = describeFile('', { bytes, executable: false });
      measures.set(hash, found.hash === hash ? measureOf(found) : null);
      if (found.hash !== hash)
        yield { subject: `content ${hash}`, message: 'Its bytes have another hash.' };
    }
  }
  for await (const revisions of scan<StoredRevision>(db, REVISIONS, REVISION_COLUMNS)) {
    for (const revision of revisions)
      for (const message of faultsOf(revision, measures))
        yield { subject: revisionRef(revision), message };
  }
  yield* selecting(missingContents(db))(db);
}
