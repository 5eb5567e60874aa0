/** Puts merged resources into files: whose layout each file keeps, and the order of its documents. */
import { KeysMemo } from '../memoise.js';
import { sameBytes, type FileTree, type PackageFile } from '../package/files.js';
import { groupByFile, withOuterText, writeResources, yamlOf } from '../package/package.js';
import { withRoot, type Resource } from '../package/resource.js';
import { commentsIn } from '../yaml/lines.js';
import { withoutBookkeeping } from './bookkeeping.js';
import { mergeTrivia } from './comments.js';
import type { Ledger } from './ledger.js';
import { mergeOrder } from './order.js';
import { withExecutable, type Files } from './other-files.js';
import type { Side } from './outcome.js';
import type { ResourceMerge } from './resource.js';
import { eachSide, type Three } from './sides.js';

const differsOnlyInMarks = new KeysMemo<boolean>();

export class ResourceFiles {
  private readonly documents: Three<Map<string, Resource[]>>;
  private readonly merges = new Map<Resource, ResourceMerge>();
  private readonly untouched = new Map<string, boolean>();

  constructor(
    private readonly trees: Three<FileTree>,
    resources: Three<readonly Resource[]>,
    merges: readonly ResourceMerge[],
    private readonly ledger: Ledger,
    private readonly takesLayouts: boolean,
  ) {
    this.documents = eachSide(resources, groupByFile);
    for (const merge of merges) {
      const { base, upstream, local } = merge.sides;
      for (const resource of [base, upstream, local])
        if (resource) this.merges.set(resource, merge);
    }
  }

  private filesAt(path: string): Files {
    return eachSide(this.trees, (tree) => tree.get(path));
  }

  /** Tells whether only upstream changed this file, so that the result is upstream's bytes. */
  isUpstreams(path: string): boolean {
    let verdict = this.untouched.get(path);
    if (verdict === undefined) this.untouched.set(path, (verdict = this.compare(path)));
    return verdict;
  }

  private compare(path: string): boolean {
    const { base, upstream, local } = this.filesAt(path);
    if (!this.takesLayouts || !base || !local || sameBytes(base, upstream)) return false;
    if (sameBytes(base, local)) return true;
    const before = this.documents.base.get(path) ?? [];
    const now = this.documents.local.get(path) ?? [];
    const isSame = (resource: Resource, index: number): boolean => {
      const merge = this.merges.get(resource);
      return merge !== undefined && merge.sides.base === before[index] && !merge.isEdited('local');
    };
    if (now.length === 0 || before.length !== now.length || !now.every(isSame)) return false;
    const unmarked = (file: PackageFile, resources: readonly Resource[]): PackageFile =>
      writeResources(
        path,
        resources.map((each) => withRoot(each, withoutBookkeeping(each.root))),
        file,
      );
    return differsOnlyInMarks.obtain([local, base, path], () =>
      sameBytes(unmarked(base, before), unmarked(local, now)),
    );
  }

  private mergesIn(side: keyof Three<unknown>, path: string): ResourceMerge[] {
    return (this.documents[side].get(path) ?? []).flatMap((each) => this.merges.get(each) ?? []);
  }

  /** The comments that a side wrote before a file's first `---` or after its last. */
  private addedComments(side: Side, path: string): string[] {
    const outer = (tree: FileTree, name: string): string[] => {
      const file = tree.get(name);
      const yaml = file && yamlOf(name, file);
      return yaml ? commentsIn(`${yaml.preamble}\n${yaml.trailer}`).split('\n') : [];
    };
    const sources = this.mergesIn(side, path).flatMap(({ sides }) => sides.base?.file ?? []);
    const known = [...new Set([path, ...sources])].flatMap((name) => outer(this.trees.base, name));
    return outer(this.trees[side], path).filter((line) => line !== '' && !known.includes(line));
  }

  /** Tells whether this is the first resource of a file that upstream deleted, and local wrote outer comments in. */
  holdsLocalComments({ sides: { upstream, local } }: ResourceMerge): boolean {
    if (upstream || !local || this.trees.upstream.has(local.file)) return false;
    return (
      this.documents.local.get(local.file)?.[0] === local &&
      this.mergesIn('local', local.file).every(({ sides }) => sides.base && !sides.upstream) &&
      this.addedComments('local', local.file).length > 0
    );
  }

  /** Serves a file that gets no resources. Under a new name, a side's comments live on unless it has that file too. */
  noteLostComments(path: string, newName: string | undefined): void {
    for (const side of ['local', 'upstream'] as const) {
      if (newName !== undefined && !this.trees[side].has(newName)) continue;
      const lost = this.documents[side].has(path) ? this.addedComments(side, path).join('\n') : '';
      if (lost !== '')
        this.ledger.note(
          { file: path },
          `no resource stays in the file, so the comment that ${side} wrote in it is left out: ${JSON.stringify(lost)}`,
        );
    }
  }

  /** The file whose form and outer comments the result keeps. */
  layout(path: string, old = path): PackageFile | undefined {
    const files = eachSide(this.trees, (tree) => tree.get(path) ?? tree.get(old));
    const { base, upstream, local } = files;
    const chosen = this.isUpstreams(old) ? (upstream ?? local) : (local ?? upstream);
    if (!chosen) return undefined;
    if (!upstream || chosen !== local || sameBytes(base, upstream))
      return withExecutable(chosen, files);

    const [before, theirs, ours] = [
      base && yamlOf(path, base),
      yamlOf(path, upstream),
      yamlOf(path, local),
    ];
    const merge = (part: 'preamble' | 'trailer'): string =>
      mergeTrivia(
        { base: before?.[part] ?? '', upstream: theirs[part], local: ours[part] },
        ours.form.lineBreak,
        (message) => this.ledger.note({ file: path }, message),
      );
    return withExecutable(withOuterText(path, local, merge('preamble'), merge('trailer')), files);
  }

  /** The results that belong in one file, in their merged order. */
  ordered(path: string, results: ReadonlyMap<ResourceMerge, Resource>): Resource[] {
    const placed = new Map<string, Resource>();
    const ids = new Map<ResourceMerge, string>();
    const orders = eachSide(this.documents, (documents) => {
      const order: string[] = [];
      for (const resource of documents.get(path) ?? []) {
        const merge = this.merges.get(resource);
        if (!merge) continue;
        const id = ids.get(merge) ?? String(ids.size);
        const result = results.get(merge);
        ids.set(merge, id);
        if (result?.file === path) placed.set(id, result);
        order.push(id);
      }
      return order;
    });
    const order = mergeOrder(orders, (id) => placed.has(id), 'local');
    if (order.isClash)
      this.ledger.note(
        { file: path },
        "both sides reordered the documents, and local's order stands",
      );
    return order.ids.map((id) => placed.get(id)).filter((each) => each !== undefined);
  }

  /** What is left of a file that gets no resources: comments, if a side left only those in it. */
  remains(path: string): Files {
    return eachSide(this.filesAt(path), (file, side) =>
      this.documents[side].has(path) ? undefined : file,
    );
  }
}
