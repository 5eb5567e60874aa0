import type { fileOperations } from '#contract/files.js';
import type { Output } from '#contract/operations.js';
import type { Db } from '#kernel/db.js';
import { eventStore } from '#kernel/storage/events.js';
import { countedPage } from '../views/line-pages.js';
import type { Revision } from '#contract/revisions.js';
import type { Deferred, Handlers, MutationContext } from '#kernel/operations/handlers.js';
import type { ScopeFinders } from '#kernel/operations/scopes.js';
import { blobStore } from '#kernel/storage/blobs.js';
import { refusalIn } from '#platform/attempts.js';
import { digestOf, hashesOf, type Manifest } from '#platform/contents/manifest.js';
import { getFiles, getRevision } from '../lookups/lookup.js';
import { theRevision } from '../lookups/scopes.js';
import { encodeFiles, patchSome, replaceAll, type Submission } from '../lookups/transfer.js';
import { reviewDigestOf } from '../rules/proposal.js';
import type { RevisionRecord } from '../storage/records.js';
import { revisionStore } from '../storage/revisions.js';
import { deletionView, linkTo } from '../views/views.js';
import { comparisonOf, differingPaths, diffManifests, type Trees } from '../writes/diff.js';
import type { EditIntent } from '../writes/intents.js';
import { previewEdit } from '../writes/preview.js';
import { startWrite } from '../writes/write.js';

/** The diff of one CRD or dashboard may be longer than a hundred others. */
const PAGE_CHARACTERS = 1_000_000;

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

async function compare(
  db: Db,
  { id, against }: { id: string; against?: string },
): Promise<{ trees: Trees; heading: Omit<Output<'diffRevision'>, 'files'> }> {
  const revision = await getRevision(db, id);
  const { other, isLeaving, digest, trees } = await comparisonOf(db, revision, against);
  // The diff of a retirement holds all that its approval is bound to.
  const subject = isLeaving && revision.retirement ? 'deletion' : 'publication';
  const reviewDigest = reviewDigestOf({ ...revision, digest }, subject);
  const sides = isLeaving
    ? { from: linkTo(revision), to: linkTo(other ?? revision), deletion: deletionView(revision) }
    : { from: other && linkTo(other), to: linkTo(revision), deletion: null };
  return { trees, heading: { ...sides, digest, reviewDigest, labels: revision.labels } };
}

export const fileScopes: ScopeFinders<keyof typeof fileOperations> = {
  getFiles: theRevision,
  replaceFiles: theRevision,
  patchFiles: theRevision,
  previewFiles: theRevision,
  diffRevision: theRevision,
  listFileDiffs: theRevision,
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

  async diffRevision(input, context) {
    const { trees, heading } = await compare(context.db, input);
    return { ...heading, files: await diffManifests(context, trees, { reveal: input.reveal }) };
  },

  async listFileDiffs({ file, reveal, limit, cursor, ...input }, context) {
    const resourceVersion = String((await eventStore(context.db).range()).last);
    const { trees, heading } = await compare(context.db, input);
    const order = [heading.reviewDigest, digestOf(trees.before), digestOf(trees.after)];
    const { from, cursorAt } = countedPage(cursor, order, `diff of ${heading.to.ref}`);
    const differing = differingPaths(trees);
    const paths = differing.filter((path) => path === (file ?? path));
    const page = { files: paths.slice(from, from + limit), room: PAGE_CHARACTERS };
    const items = await diffManifests(context, trees, { reveal, page });
    const next = cursorAt(from + items.length, paths.length);
    return { ...heading, items, next, total: differing.length, resourceVersion };
  },
};
