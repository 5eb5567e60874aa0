/** Puts merged resources into files: whose layout each file keeps, and the order of its documents. */
import { sameBytes, type FileTree, type PackageFile } from '../package/files.js';
import { groupByFile, withOuterText, writeResources, yamlOf } from '../package/package.js';
import { withRoot, type Resource } from '../package/resource.js';
import { withoutBookkeeping } from './bookkeeping.js';
import { mergeTrivia } from './comments.js';
import type { Ledger } from './ledger.js';
import { mergeOrder } from './order.js';
import { withExecutable, type Files } from './other-files.js';
import type { ResourceMerge } from './resource.js';
import { eachSide, type Three } from './sides.js';

export class ResourceFiles {
  private readonly documents: Three<Map<string, Resource[]>>;
  private readonly merges = new Map<Resource, ResourceMerge>();
  private readonly untouched = new Map<string, boolean>();

  constructor(
    private readonly trees: Three<FileTree>,
    resources: Three<readonly Resource[]>,
    merges: readonly ResourceMerge[],
    private readonly ledger: Ledger,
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

  /** Whether only upstream changed this file, so that the result is upstream's bytes. */
  isUpstreams(path: string): boolean {
    let verdict = this.untouched.get(path);
    if (verdict === undefined) this.untouched.set(path, (verdict = this.compare(path)));
    return verdict;
  }

  private compare(path: string): boolean {
    const { base, upstream, local } = this.filesAt(path);
    if (!base || !local || sameBytes(base, upstream)) return false;
    if (sameBytes(base, local)) return true;
    const [before = [], now = []] = [this.documents.base.get(path), this.documents.local.get(path)];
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
    return sameBytes(unmarked(base, before), unmarked(local, now));
  }

  /** The file whose form and outer comments the result keeps. */
  layout(path: string): PackageFile | undefined {
    const files = this.filesAt(path);
    const { base, upstream, local } = files;
    const chosen = this.isUpstreams(path) ? (upstream ?? local) : (local ?? upstream);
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
    const orders = eachSide(this.documents, (documents) =>
      (documents.get(path) ?? []).flatMap((resource) => {
        const merge = this.merges.get(resource);
        if (!merge) return [];
        const id = ids.get(merge) ?? String(ids.size);
        const result = results.get(merge);
        ids.set(merge, id);
        if (result?.file === path) placed.set(id, result);
        return id;
      }),
    );
    const order = mergeOrder(orders, (id) => placed.has(id), 'local');
    if (order.isClash)
      this.ledger.note(
        { file: path },
        "both sides reordered the documents, and local's order stands",
      );
    return order.ids.flatMap((id) => placed.get(id) ?? []);
  }

  /** What is left of a file that gets no resources: comments, if a side left only those in it. */
  remains(path: string): Files {
    return eachSide(this.filesAt(path), (file, side) =>
      this.documents[side].has(path) ? undefined : file,
    );
  }
}
