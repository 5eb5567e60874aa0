import { revisionRef } from '#core/lifecycle/refs.js';
import { may } from '#kernel/rights/caller.js';
import { byId } from '#platform/attempts.js';
import { checkConflictsExist, checkNoOpenConflict } from '../rules/checks.js';
import type { RevisionRecord } from '../storage/records.js';
import type {
  DetachIntent,
  EditIntent,
  RefreshIntent,
  RenderIntent,
  ResolveIntent,
} from './intents.js';
import { refreshedImport } from './last-import.js';
import { badLineage, editOf, updateOf, type Planner } from './plan.js';
import { checkNoMask } from './resolutions.js';
import type { Snapshot, SnapshotNeeds } from './snapshot.js';

function ownFiles({ draft }: { readonly draft: RevisionRecord }): SnapshotNeeds {
  return { files: [draft.id] };
}

export const editPlanner: Planner<EditIntent> = {
  needs: ownFiles,
  plan({ draft, change }, { snapshot }) {
    const stored = snapshot.filesOf(draft.id);
    const { trees, values } = editOf(draft, stored);
    const target = updateOf(draft, 'edited');
    if (change.kind === 'function')
      return {
        task: { name: 'eval', trees, values: { ...values, function: change.call } },
        target,
      };
    const { manifest: files, uploads } = change.submit(stored.manifest);
    return { task: { name: 'write', trees: { ...trees, files }, values }, target, uploads };
  },
};

export const renderPlanner: Planner<RenderIntent> = {
  needs: ownFiles,
  plan: ({ draft }, { snapshot, caller }) => ({
    task: editOf(draft, snapshot.filesOf(draft.id), { sources: { readings: {}, rereads: true } }),
    target: updateOf(draft, 'rendered'),
    mayLift: may(caller, 'administer', draft),
  }),
};

export const detachPlanner: Planner<DetachIntent> = {
  needs: ownFiles,
  plan({ draft }, { snapshot, caller }) {
    if (draft.upstreamId === null) throw badLineage(`${revisionRef(draft)} has no upstream.`);
    return {
      task: editOf(draft, snapshot.filesOf(draft.id), { detaches: true }),
      target: { ...updateOf(draft, 'detached'), upstreamId: null },
      formerUpstreamId: draft.upstreamId,
      mayLift: may(caller, 'administer', draft),
    };
  },
};

export const resolvePlanner: Planner<ResolveIntent> = {
  needs: ({ draft }) => ({ files: [draft.id], merges: [draft.id] }),
  plan({ draft, resolutions, review: asked }, { snapshot }) {
    const { conflicts } = draft;
    checkConflictsExist(draft, [...byId(resolutions).keys()]);
    checkNoMask(resolutions, conflicts);
    const {
      sides: { mode, ...sides },
      report,
    } = snapshot.mergeOf(draft);
    const { manifest, lastRendered } = snapshot.filesOf(draft.id);
    const trees = { ...sides, files: manifest, previous: lastRendered ?? undefined };
    const review = asked && { ...asked, written: report.fromFunctions };
    const sourceId = draft.carriedToId ?? undefined;
    return {
      task: { name: 'resolve', trees, values: { mode, conflicts, resolutions, review, sourceId } },
      target: updateOf(draft, 'resolved'),
    };
  },
};

/** The upstream merges three ways. If both sides moved it, no one revision is a true next base. */
function refreshedUpstreamId(snapshot: Snapshot, draft: RevisionRecord): string | null {
  const upstreamOf = (id: string | null): string | null =>
    snapshot.findFiles(id)?.upstreamId ?? null;
  const [base, latest] = [upstreamOf(draft.parentId), upstreamOf(draft.latestId)];
  if (draft.upstreamId === base) return latest;
  if (latest === base || latest === draft.upstreamId) return draft.upstreamId;
  throw badLineage(
    `${revisionRef(draft)} and the package's latest revision have moved to different upstreams. Start a new rebase from the latest revision.`,
  );
}

export const refreshPlanner: Planner<RefreshIntent> = {
  needs: ({ draft }) => ({ files: [draft.id, draft.parentId, draft.latestId] }),
  async plan({ draft, onConflict }, { snapshot }) {
    // The new merge replaces the old one's conflicts, so none of them may be open.
    checkNoOpenConflict(draft);
    const imported = await refreshedImport(snapshot.db, draft);
    const upstreamId = refreshedUpstreamId(snapshot, draft);
    const trees = {
      base: snapshot.manifestOf(draft.parentId),
      upstream: snapshot.manifestOf(draft.latestId),
      local: snapshot.manifestOf(draft.id),
    };
    const values = { mode: 'refresh', onConflict, strategy: 'resource-merge' } as const;
    return {
      task: { name: 'merge', trees, values },
      target: { ...updateOf(draft, 'refreshed'), parentId: draft.latestId, upstreamId, imported },
      sideIds: { base: snapshot.sideId(draft.parentId), upstream: snapshot.sideId(draft.latestId) },
    };
  },
};
