import { revisionRef } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import { byId } from '#platform/attempts.js';
import type { Manifest } from '#platform/contents/manifest.js';
import { distinct } from '#platform/distinct.js';
import { notFound } from '#platform/input.js';
import { mergeStore } from '../storage/merges.js';
import type { Ancestor, MergeRecord, RevisionRecord, StoredFiles } from '../storage/records.js';
import { lineIn, revisionStore } from '../storage/revisions.js';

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
    const missing = (part: keyof SnapshotNeeds): string[] =>
      distinct(needs.flatMap((each) => each[part])).filter((id) => !this[part].has(id));
    const lines = missing('ancestry');
    const read = byId(await revisionStore(this.db).filesAndLines(missing('files'), lines));
    // A plan may stand on files that were read before, so those stay.
    for (const [id, files] of read) if (!this.files.has(id)) this.files.set(id, files);
    for (const id of lines) this.ancestry.set(id, lineIn(read, id));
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
