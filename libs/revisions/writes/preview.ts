import type { Output } from '#contract/operations.js';
import type { QueryContext } from '#kernel/operations/handlers.js';
import { known, only } from '#platform/attempts.js';
import { treesOf } from '#platform/engine/tasks.js';
import { renderView } from '../views/views.js';
import { computePlans } from './compute.js';
import { diffManifests } from './diff.js';
import type { EditIntent } from './intents.js';
import { checkNotOld } from './old-files.js';
import { planIntents } from './planning.js';
import { Snapshot } from './snapshot.js';

/** It computes just what a worker would, and commits nothing. It works on any revision. */
export async function previewEdit(
  context: QueryContext,
  intent: EditIntent,
  reveal?: boolean,
): Promise<Output<'previewFunction'>> {
  const { db, caller } = context;
  const snapshot = new Snapshot(db);
  const planning = { snapshot, caller, publicUrl: '', isPreview: true };
  const plan = only(await planIntents(planning, [intent]));
  const asWriter = { ...context, writer: caller };
  const { drafts, contents } = await computePlans(asWriter, [plan], plan.uploads, snapshot);
  const { manifest, render } = only(drafts);
  await checkNotOld(context, plan, manifest, contents);
  const trees = { before: known(treesOf(plan.task), 'files'), after: manifest };
  const files = await diffManifests(context, trees, { reveal }, contents);
  return { version: intent.draft.version, render: renderView(render), files };
}
