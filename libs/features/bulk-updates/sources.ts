import type { Labels } from '#core/selectors/labels.js';
import type { ReviewRequest } from '#core/tasks.js';
import type { Db } from '#kernel/db.js';
import type { Caller } from '#kernel/rights/caller.js';
import { byId, known } from '#platform/attempts.js';
import { distinct } from '#platform/distinct.js';
import { notFound } from '#platform/input.js';
import type { RevisionRecord } from '#revisions/storage/records.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import type { Destination } from '#revisions/writes/intents.js';
import type { PreviewedTarget, TargetRecord, UpdateRecord } from './records.js';
import { bulkStore } from './store.js';
import type { TargetOperation, UpdateSettings } from './values.js';

/** What a chunk's targets refer to is read in a fixed number of statements. */
export class ChunkSources {
  private parents = new Map<number, TargetRecord>();
  private previews = new Map<number, PreviewedTarget>();
  private revisions = new Map<string, RevisionRecord>();

  private constructor(
    readonly settings: UpdateSettings,
    readonly caller: Caller,
  ) {}

  static async load(
    db: Db,
    update: UpdateRecord,
    caller: Caller,
    targets: readonly TargetRecord[],
  ): Promise<ChunkSources> {
    const sources = new ChunkSources(update.settings, caller);
    const drafts = distinct(targets.map(({ revisionId }) => revisionId));
    if (drafts.length > 0) sources.revisions = byId(await revisionStore(db).get(drafts));
    else await sources.loadPublished(db, update.id, targets);
    return sources;
  }

  operationOf(target: TargetRecord): TargetOperation {
    const operation = target.operation ?? this.settings.operation;
    if (!operation) throw new Error(`target ${target.position} has no operation`);
    return operation;
  }

  reviewOf(target: TargetRecord): ReviewRequest {
    return { package: target.package, expect: this.settings.expect ?? undefined };
  }

  parentOf({ parent }: TargetRecord): TargetRecord | undefined {
    return parent === null ? undefined : known(this.parents, parent);
  }

  previewOf({ position }: TargetRecord): PreviewedTarget | undefined {
    return this.previews.get(position);
  }

  find(id: string | null): RevisionRecord | undefined {
    return this.revisions.get(id ?? '');
  }

  get(id: string | null): RevisionRecord {
    const found = this.find(id);
    if (!found) throw notFound(`revision ${id} any more`);
    return found;
  }

  destinationOf({ repository, package: name }: TargetRecord, labels: Labels = {}): Destination {
    return { repository, package: name, workspace: this.settings.workspace, labels };
  }

  private async loadPreviews(db: Db, id: string, targets: readonly TargetRecord[]): Promise<void> {
    const shown = await bulkStore(db).shown(
      id,
      targets.map(({ position }) => position),
    );
    const changes = await bulkStore(db).changesOf(id, distinct(shown.map((it) => it.groupKey)));
    for (const each of shown)
      this.previews.set(each.position, {
        ...each,
        change: changes.get(each.groupKey ?? '') ?? null,
      });
  }

  private async loadPublished(
    db: Db,
    updateId: string,
    targets: readonly TargetRecord[],
  ): Promise<void> {
    const parents = await bulkStore(db).targets(updateId, distinct(targets.map((it) => it.parent)));
    this.parents = new Map(parents.map((parent) => [parent.position, parent]));
    if (this.settings.previewed) await this.loadPreviews(db, this.settings.previewed.id, targets);
    const operations = targets.map((target) => this.operationOf(target));
    const upstreams = distinct([
      ...parents.map(({ revisionId, latestId }) => revisionId ?? latestId),
      ...operations.map((each) =>
        each.kind === 'rebase' || each.kind === 'variant' ? each.to : null,
      ),
    ]);
    const reverted = distinct(
      operations.map((it) => (it.kind === 'revert' ? it.revisionId : null)),
    );
    const locals = distinct([
      ...targets.map(({ latestId }) => latestId),
      ...operations.map((each) => (each.kind === 'variant' ? each.clone?.draft?.id : null)),
    ]);
    const carried = distinct(
      operations.flatMap((it) => (it.kind === 'carry' ? [it.from, it.to] : [])),
    );
    const named = [...locals, ...upstreams, ...reverted, ...carried];
    this.revisions = byId(await revisionStore(db).get(named));
    const linked = distinct([
      ...reverted.map((id) => this.find(id)?.parentId),
      ...carried.map((id) => this.find(id)?.upstreamId),
    ]);
    for (const each of await revisionStore(db).get(linked)) this.revisions.set(each.id, each);
  }
}
