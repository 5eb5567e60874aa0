import type { fileOperations } from '#contract/files.js';
import type { Revision } from '#contract/revisions.js';
import type { Deferred, Handlers, MutationContext } from '#kernel/operations/handlers.js';
import type { ScopeFinders } from '#kernel/operations/scopes.js';
import { blobStore } from '#kernel/storage/blobs.js';
import { refusalIn } from '#platform/attempts.js';
import { hashesOf, type Manifest } from '#platform/contents/manifest.js';
import { getFiles, getRevision } from '../lookups/lookup.js';
import { theRevision } from '../lookups/scopes.js';
import { encodeFiles, patchSome, replaceAll, type Submission } from '../lookups/transfer.js';
import { reviewDigestOf } from '../rules/proposal.js';
import type { RevisionRecord } from '../storage/records.js';
import { revisionStore } from '../storage/revisions.js';
import { deletionView, linkTo } from '../views/views.js';
import { comparisonOf, diffManifests } from '../writes/diff.js';
import type { EditIntent } from '../writes/intents.js';
import { previewEdit } from '../writes/preview.js';
import { startWrite } from '../writes/write.js';

type Submit = (stored: Manifest) => Submission;

function editIntent(draft: RevisionRecord, submit: Submit): EditIntent {
  return { kind: 'edit', draft, change: { kind: 'files', submit } };
}

async function edit(
  context: MutationContext,
  { id, version }: { id: string; version?: number },
  submit: Submit,
): Promise<Revision | Deferred> {
  const draft = await getRevision(context.db, id);
  return startWrite(context, { ...editIntent(draft, submit), version });
}

export const fileScopes: ScopeFinders<keyof typeof fileOperations> = {
  getFiles: theRevision,
  replaceFiles: theRevision,
  patchFiles: theRevision,
  previewFiles: theRevision,
  diffRevision: theRevision,
};

export const fileHandlers: Handlers<keyof typeof fileOperations> = {
  async getFiles({ id, imported }, { db }) {
    const revision = await getRevision(db, id);
    const { version, manifest: own } = await getFiles(db, revision.id);
    const manifest = imported ? await revisionStore(db).lastImport(revision.id) : own;
    return {
      version,
      files: encodeFiles(manifest, await blobStore(db).read(hashesOf([manifest]))),
    };
  },

  replaceFiles: (input, context) =>
    edit(context, input, (stored) => replaceAll(stored, input.files)),

  patchFiles: (input, context) =>
    edit(context, input, (stored) => patchSome(stored, input.files ?? [], input.delete ?? [])),

  async previewFiles({ id, files = [], delete: deletions = [], reveal }, context) {
    // A published revision shows what its next draft would come to.
    const revision = await getRevision(context.db, id);
    try {
      const intent = editIntent(revision, (stored) => patchSome(stored, files, deletions));
      return { ...(await previewEdit(context, intent, reveal)), refusal: null };
    } catch (error) {
      const refusal = refusalIn(error);
      if (!refusal) throw error;
      return { version: revision.version, refusal: refusal.toProblem(), render: null, files: [] };
    }
  },

  async diffRevision({ id, against, reveal }, context) {
    const { db } = context;
    const revision = await getRevision(db, id);
    const { other, isLeaving, digest, trees } = await comparisonOf(db, revision, against);
    const files = await diffManifests(context, trees, reveal);
    const reviewDigest = reviewDigestOf({ ...revision, digest }, 'publication');
    const shown = { digest, reviewDigest, labels: revision.labels, files };
    if (!isLeaving)
      return { from: other && linkTo(other), to: linkTo(revision), deletion: null, ...shown };
    const deletion = deletionView(revision);
    return { from: linkTo(revision), to: linkTo(other ?? revision), deletion, ...shown };
  },
};
