import type { mergeOperations } from '#contract/merges.js';
import type { MergeReport, Place } from '#core/merge/outcome.js';
import { isInRange } from '#core/package/files.js';
import { maskConflict, maskReport } from '#core/secrets/places.js';
import type { Db } from '#kernel/db.js';
import type { Handlers } from '#kernel/operations/handlers.js';
import type { ScopeFinders } from '#kernel/operations/scopes.js';
import { getManifest, getRevision, loadTree } from '../lookups/lookup.js';
import { theRevision } from '../lookups/scopes.js';
import { checkDraft, isStale } from '../rules/checks.js';
import type { RevisionRecord } from '../storage/records.js';
import { draftValues } from '../views/draft-values.js';
import { revisionView } from '../views/views.js';
import { acceptConflicts, readResolutions } from '../writes/resolutions.js';
import { Snapshot } from '../writes/snapshot.js';
import { startWrite } from '../writes/write.js';
import { single } from './lifecycle.js';

export async function reportOf(
  db: Db,
  revision: RevisionRecord,
  reveal?: boolean,
): Promise<MergeReport> {
  const snapshot = new Snapshot(db);
  await snapshot.load([{ merges: [revision.id] }]);
  const { report } = snapshot.mergeOf(revision);
  return reveal ? report : maskReport(report);
}

export const mergeScopes: ScopeFinders<keyof typeof mergeOperations> = {
  getMergeReport: theRevision,
  acceptConflicts: theRevision,
  resolveConflicts: theRevision,
  refreshRevision: theRevision,
};

export const mergeHandlers: Handlers<keyof typeof mergeOperations> = {
  async getMergeReport({ id, reveal, ...range }, { db }) {
    const revision = await getRevision(db, id);
    const report = await reportOf(db, revision, reveal);
    const chosen = <Item extends Place>(items: readonly Item[]): Item[] =>
      items.filter(({ file }) => isInRange(file, range));
    const conflicts = chosen(revision.conflicts);
    const files = await loadTree(
      db,
      conflicts.length > 0 ? await getManifest(db, revision.id) : [],
    );
    return {
      fromUpstream: chosen(report.fromUpstream),
      fromFunctions: chosen(report.fromFunctions),
      masked: chosen(report.masked),
      notes: chosen(report.notes),
      conflicts: reveal ? conflicts : conflicts.map(maskConflict),
      inDraft: draftValues(conflicts, files, reveal),
    };
  },

  acceptConflicts: single(acceptConflicts),

  async resolveConflicts(input, context) {
    const resolutions = readResolutions(input.resolutions);
    const draft = await getRevision(context.db, input.id);
    return startWrite(context, { kind: 'resolve', draft, version: input.version, resolutions });
  },

  async refreshRevision({ id, version, onConflict = 'local' }, context) {
    const draft = await getRevision(context.db, id);
    if (isStale(draft)) return startWrite(context, { kind: 'refresh', draft, version, onConflict });
    checkDraft(draft, 'refresh', version);
    return revisionView(draft);
  },
};
