import { revisionRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import type { Manifest } from '#platform/contents/manifest.js';
import { distinct } from '#platform/distinct.js';
import { notFound } from '#platform/input.js';
import { mergeStore } from '../storage/merges.js';
import type { Ancestor, MergeRecord, RevisionRecord, StoredFiles } from '../storage/records.js';
import { revisionStore } from '../storage/revisions.js';

type Ids = readonly (string | null | undefined)[];

export interface SnapshotNeeds {
  readonly files?: Ids;
  readonly ancestry?: Ids;
  readonly merges?: Ids;
}

/** A snapshot holds what a batch of writes stands on. Each part is read once. */
export class Snapshot {
  private readonly files = new Map<string, StoredFiles>();
  private readonly ancestry = new Map<string, Ancestor[]>();
  private readonly merges = new Map<string, MergeRecord>();

  constructor(readonly db: Db) {}

  async load(needs: readonly SnapshotNeeds[]): Promise<void> {
    const revisions = revisionStore(this.db);
    const missing = (part: keyof SnapshotNeeds): string[] =>
      distinct(needs.flatMap((each) => each[part])).filter((id) => !this[part].has(id));
    for (const each of await revisions.files(missing('files'))) this.files.set(each.id, each);
    for (const [id, line] of await revisions.ancestry(missing('ancestry')))
      this.ancestry.set(id, line);
    for (const each of await mergeStore(this.db).get(missing('merges')))
      this.merges.set(each.id, each);
  }

  findFiles(id: string | null | undefined): StoredFiles | undefined {
    return this.files.get(id ?? '');
  }

  filesOf(id: string): StoredFiles {
    const found = this.findFiles(id);
    if (!found) throw notFound(`revision ${id} any more`);
    return found;
  }

  /** Where there is no revision, as before a first one, the manifest is empty. */
  manifestOf(id: string | null): Manifest {
    return id === null ? [] : this.filesOf(id).manifest;
  }

  /** Only a published revision's files stay as they are, so only it can stand for a merge's side. */
  sideId(id: string | null): string | undefined {
    const found = this.findFiles(id);
    return found?.number === null ? undefined : found?.id;
  }

  /** It gives that revision, its upstream, and so on. */
  lineOf(id: string | null | undefined): readonly Ancestor[] {
    return this.ancestry.get(id ?? '') ?? [];
  }

  mergeOf(revision: RevisionRecord): MergeRecord {
    const found = this.merges.get(revision.id);
    if (found) return found;
    throw notFound(`report for ${revisionRef(revision)}: no rebase or refresh made it`);
  }
}
