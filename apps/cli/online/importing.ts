/** The steps of an import. Each finds what an earlier run left, so an import can be run again. */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Client } from '#client/client.js';
import type { Revision } from '#contract/revisions.js';
import { describeFinding, type Finding } from '#core/findings.js';
import { importResources } from '#core/imports/blueprint.js';
import { differencesFrom } from '#core/imports/exported.js';
import { readManifests, type Manifests } from '#core/imports/manifests.js';
import { importOverEdits, importOverlay, type BuiltOverlay } from '#core/imports/overlay.js';
import { readRelease } from '#core/imports/release.js';
import { packageRef } from '#core/lifecycle/refs.js';
import { baseName, KPTFILE, type FileTree } from '#core/package/files.js';
import { mayHoldResources, readPackage } from '#core/package/package.js';
import type { Resource } from '#core/package/resource.js';
import { CommandError } from '../failure.js';
import { renderTwice, type ChartOptions } from '../helm.js';
import { buildBase, buildOverlay } from '../kustomize.js';
import { filesToSend } from '../upload.js';
import { ignoring } from './advice.js';
import type { PackageName, Pairs } from './arguments.js';
import { decodeFiles, encodeFiles, snapshotOf } from './files.js';
import { publishDraft } from './publishing.js';
import { rememberSeen } from './seen.js';
import { openConflicts } from './views/revision.js';

const OVERLAY_WORKSPACE = 'import';

export interface ImportOptions {
  readonly label?: Pairs;
  readonly publish?: boolean;
  readonly kustomizeFlag?: string[];
}

export interface Outcome {
  readonly source: string;
  readonly revision: Revision;
  /** This is false where the package was left as it is. */
  readonly changed: boolean;
  readonly notes: readonly string[];
  /** These are its differences from what kustomize builds. Plain manifests have null. */
  readonly differences: readonly Finding[] | null;
  /** Its blueprint has edits of its own, so it is meant to differ. */
  readonly edited: boolean;
}

type Drafted = Pick<Outcome, 'revision' | 'changed' | 'notes'>;

export interface OverlayTarget {
  readonly folder: string;
  readonly name: PackageName;
}

function findRevision(client: Client, id: string): Promise<Revision | undefined> {
  return client.call('getRevision', { id }).catch(ignoring('NOT_FOUND'));
}

async function differencesOf(
  client: Client,
  revision: Revision,
  built: readonly Resource[],
): Promise<Finding[]> {
  return differencesFrom(built, (await snapshotOf(client, revision)).files);
}

export function hasFailed({ changed, revision, differences, edited }: Outcome): boolean {
  const differs = !edited && Boolean(differences?.length);
  return changed && (revision.render.status === 'Failed' || openConflicts(revision) > 0 || differs);
}

/** Publishes, if asked to, only what has not failed. The approval rule still holds. */
async function finish(
  client: Client,
  outcome: Outcome,
  { publish }: ImportOptions,
): Promise<Outcome> {
  const { revision } = outcome;
  if (!outcome.changed) return outcome;
  rememberSeen(revision.id, revision.reviewDigest);
  if (!publish || hasFailed(outcome)) return outcome;
  return { ...outcome, revision: await publishDraft(client, revision, `Import ${outcome.source}`) };
}

async function lastImportOf(client: Client, { id }: Revision): Promise<FileTree> {
  return decodeFiles((await client.call('getFiles', { id, imported: true })).files);
}

async function mergeNotes(client: Client, draft: Revision, latest: Revision): Promise<string[]> {
  const { fromUpstream, notes } = await client.call('getMergeReport', { id: draft.id });
  const unknown = `${latest.ref} has no last import to merge over, so each value that differs is a conflict, and nothing is removed.`;
  return [
    ...((await lastImportOf(client, latest)).size > 0 ? [] : [unknown]),
    ...fromUpstream
      .filter(({ change, path }) => change === 'removed' && path === undefined)
      .map(({ file, resource = file }) => `${resource} is gone from the input, and is removed.`),
    ...notes.map((note) => describeFinding({ severity: 'info', ...note })),
  ];
}

async function draftBlueprint(
  client: Client,
  name: PackageName,
  kind: 'manifests' | 'kustomize',
  { resources, notes }: Manifests,
  { label: labels }: ImportOptions,
): Promise<Drafted> {
  const latest = await findRevision(client, packageRef(name));
  const files = encodeFiles(importResources(new Map(), resources));
  const stamp = createHash('sha256')
    .update(JSON.stringify([latest?.id, kind, files, labels]))
    .digest('hex');
  const workspace = `import-${stamp.slice(0, 10)}`;
  const revision =
    (await findRevision(client, `${packageRef(name)}@${workspace}`)) ??
    (await client.call('createRevision', { ...name, workspace, labels, import: { files, kind } }));
  if (revision.number !== null) return { revision, changed: false, notes: [] };
  const merged = latest ? await mergeNotes(client, revision, latest) : [];
  return { revision, changed: true, notes: [...notes, ...merged] };
}

/** Whether the package's latest revision differs from its last import. */
async function hasEdits(client: Client, name: PackageName): Promise<boolean> {
  const latest = await findRevision(client, packageRef(name));
  if (!latest) return false;
  const { resources } = readPackage(await lastImportOf(client, latest));
  return (await differencesOf(client, latest, resources)).length > 0;
}

async function readSource(source: string): Promise<Map<string, Uint8Array>> {
  if (source === '-') return new Map([['standard input', await buffer(process.stdin)]]);
  if (!fs.statSync(source).isDirectory()) return new Map([[source, fs.readFileSync(source)]]);
  const files = filesToSend(source);
  if (files.has(KPTFILE))
    throw new CommandError('INVALID_INPUT', `${source} is a package already`, {
      hint: 'Send it with `stemma push`.',
    });
  const manifests = [...files].filter(
    ([file]) => mayHoldResources(file) && baseName(file) !== KPTFILE,
  );
  return new Map(manifests.map(([file, { bytes }]) => [path.join(source, file), bytes]));
}

export async function importManifests(
  client: Client,
  source: string,
  name: PackageName,
  options: ImportOptions,
): Promise<Outcome> {
  const manifests = readManifests(await readSource(source));
  const drafted = await draftBlueprint(client, name, 'manifests', manifests, options);
  const shown = source === '-' ? 'standard input' : source;
  return finish(client, { source: shown, ...drafted, differences: null, edited: false }, options);
}

export async function importChart(
  client: Client,
  chart: string,
  name: PackageName,
  options: ImportOptions & ChartOptions,
): Promise<Outcome> {
  const renders = await renderTwice(chart, baseName(name.package), options);
  const latest = await findRevision(client, packageRef(name));
  const stored = latest && (await lastImportOf(client, latest));
  const { resources, notes, madeUp } = readRelease({ ...renders, stored });
  const shared = madeUp.map(
    ({ resource, path: field }) =>
      `The chart makes up ${field} of ${resource}. Later imports keep it, and all copies share it.`,
  );
  const manifests = { resources, notes: [...notes, ...shared] };
  const drafted = await draftBlueprint(client, name, 'manifests', manifests, options);
  return finish(client, { source: chart, ...drafted, differences: null, edited: false }, options);
}

interface BuiltTarget extends OverlayTarget {
  readonly built: BuiltOverlay;
}

/** A package that is past its first draft may have edits of its own, so it is only compared. */
async function draftOverlay(
  client: Client,
  blueprint: Revision,
  { name, built }: BuiltTarget,
  editedBase: Manifests | undefined,
  { label: labels }: ImportOptions,
): Promise<Drafted> {
  const ref = packageRef(name);
  const latest = await findRevision(client, ref);
  const earlier = latest ?? (await findRevision(client, `${ref}@${OVERLAY_WORKSPACE}`));
  if (earlier && !earlier.upstream?.ref.startsWith(`${packageRef(blueprint)}@`))
    throw new CommandError(
      'ALREADY_EXISTS',
      `${ref} exists, and is no copy of ${packageRef(blueprint)}`,
    );
  if (earlier && (latest || earlier.version > 1)) {
    const isBehind = earlier.upstream?.id !== blueprint.id;
    const rebase = `stemma bulk start --upstream ${packageRef(blueprint)} --rebase ${blueprint.ref}`;
    return {
      revision: earlier,
      changed: !latest,
      notes: isBehind ? [`It is behind its blueprint: ${rebase}`] : [],
    };
  }
  const source = { workspace: OVERLAY_WORKSPACE, labels, clone: { upstream: blueprint.id } };
  const clone = await snapshotOf(
    client,
    earlier ?? (await client.call('createRevision', { ...name, ...source })),
  );
  const { files, notes } = editedBase
    ? importOverEdits(clone.files, editedBase, built)
    : importOverlay(clone.files, built);
  const { id, version } = clone.revision;
  return {
    revision: await client.call('replaceFiles', { id, version, files: encodeFiles(files) }),
    changed: true,
    notes,
  };
}

/** The overlays follow only once the blueprint is published. Nothing is sent until all of them build. */
export async function* importKustomize(
  client: Client,
  base: OverlayTarget,
  targets: readonly OverlayTarget[],
  options: ImportOptions,
): AsyncGenerator<Outcome> {
  const flags = options.kustomizeFlag ?? [];
  const manifests = { ...(await buildBase(base.folder, flags)), folder: base.folder };
  const overlays: BuiltTarget[] = [];
  for (const target of targets)
    overlays.push({ ...target, built: await buildOverlay(target.folder, manifests, flags) });
  for (const name of new Set(targets.map((each) => each.name.repository)))
    await client.call('getRepository', { name });

  const checked = async (
    source: string,
    drafted: Drafted,
    built: readonly Resource[],
    edited: boolean,
  ): Promise<Outcome> => {
    const differences = await differencesOf(client, drafted.revision, built);
    return finish(client, { source, ...drafted, edited, differences }, options);
  };
  const blueprint = await checked(
    base.folder,
    await draftBlueprint(client, base.name, 'kustomize', manifests, options),
    manifests.resources,
    await hasEdits(client, base.name),
  );
  yield blueprint;
  if (blueprint.revision.number === null) return;
  const editedBase = blueprint.differences?.length ? manifests : undefined;
  for (const overlay of overlays)
    yield checked(
      overlay.folder,
      await draftOverlay(client, blueprint.revision, overlay, editedBase, options),
      overlay.built.resources,
      editedBase !== undefined,
    );
}
