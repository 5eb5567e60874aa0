/** What becomes of one matched resource: kept, deleted, or merged field by field. */
import { refusal } from '../errors.js';
import type { FieldChange } from '../fields/diff.js';
import { KPTFILE } from '../package/files.js';
import { formatIdentity, identityOf, markAsCopyOf, takesMarks } from '../package/marks.js';
import { overrideLines } from '../package/overrides.js';
import { describeResource, isKptfile, isPackageContext, withRoot } from '../package/resource.js';
import type { Resource } from '../package/resource.js';
import { sameContent, sameValue } from '../yaml/equality.js';
import { fromJson } from '../yaml/json.js';
import { item, nodeAt, type MapNode, type Node } from '../yaml/node.js';
import { reconcileExactly } from '../yaml/reconcile.js';
import { withBookkeepingOf, withoutBookkeeping } from './bookkeeping.js';
import { addsComments, frameComments, mergeFrame } from './comments.js';
import { isUnedited } from './function-values.js';
import { withHashedNames } from './hashed-names.js';
import { reasonFor } from './ledger.js';
import { LOCKED } from './locks.js';
import { Matched } from './matched.js';
import type { Side } from './outcome.js';
import { withMergedOverrides } from './override-lines.js';
import { namesItsPackage, POINTER_KEYS } from './owned-fields.js';
import { withoutReleaseLabels } from './release-labels.js';
import { ResourceFields } from './resource-fields.js';
import { allSides, eachSide } from './sides.js';

const isFlowMap = (node: Node | undefined): boolean =>
  node?.kind === 'map' && node.flow && node.entries.length > 0;

export class ResourceMerge extends Matched {
  /** Upstream's changes that gave way to an override, each from local's value to upstream's. */
  heldByOverrides: readonly FieldChange[] = [];

  /**
   * Returns nothing where the resource is deleted. With `takesLayout`, the result is upstream's as
   * it is written. With `holdsComments`, deleting it would lose what local wrote around the file's
   * documents.
   */
  run(takesLayout: boolean, holdsComments: boolean): Resource | undefined {
    const { base, upstream, local } = this.sides;
    let result = upstream ?? local;
    if (upstream && local) {
      this.noteMatch(upstream, local);
      result = takesLayout
        ? withRoot(upstream, withBookkeepingOf(upstream.root, this.plain.upstream ?? upstream.root))
        : this.mergeBoth(upstream, local);
    } else if (base && result) result = this.mergeDeletion(base, result, holdsComments);
    result &&= withRoot(result, withHashedNames(result.root, this.setting.hashedNames));
    if (result && result.file !== this.file) result = { ...result, file: this.file };
    return result && upstream ? this.withMarks(result, upstream) : result;
  }

  /** Tells whether a person added, deleted, moved or changed the resource. */
  hasLocalEdits(): boolean {
    const { base, local } = this.sides;
    const rendered = base && this.setting.options.rendering?.(base);
    if (!base || !local) return local ? !isPackageContext(local.root) : rendered !== null;
    return local.file !== base.file || this.isEdited('local', rendered ?? undefined);
  }

  /** Values, the name and comments count as edits. Layout, the file and functions' values don't. */
  isEdited(name: Side, rendered?: MapNode): boolean {
    const { base, [name]: side } = this.sides;
    const { base: before, [name]: now } = this.plain;
    if (!base || !side || !before || !now) return true;
    if (!rendered || sameValue(before, now)) {
      if (!sameContent(before, now)) return true;
    } else if (!isUnedited(before, withoutBookkeeping(rendered), now)) return true;
    else if (addsComments(item(before), item(now))) return true;
    return (
      frameComments(base.frame) !== frameComments(side.frame) ||
      overrideLines(base.root).join() !== overrideLines(side.root).join()
    );
  }

  private mergeBoth(upstream: Resource, local: Resource): Resource {
    if (upstream === this.sides.base && this.locks.length === 0) return local;
    const fields = new ResourceFields(this);
    const merged = fields.merge(
      this.plain.upstream ?? upstream.root,
      this.plain.local ?? local.root,
    );
    this.heldByOverrides = fields.heldByOverrides;
    const root = withMergedOverrides(
      withBookkeepingOf(local.root, merged),
      eachSide(this.sides, (each) => each?.root),
      fields.changedKeys,
    );
    const frame = mergeFrame(this.sides.base?.frame, upstream.frame, local.frame, (message) =>
      this.note([], message),
    );
    return root === local.root && frame === local.frame ? local : { file: local.file, root, frame };
  }

  private noteMatch(upstream: Resource, local: Resource): void {
    const { base } = this.sides;
    if (!base) return;
    if (this.match.isGuessed) {
      const [from, to] = [describeResource(base.root), describeResource(upstream.root)];
      this.note([], `upstream renamed ${from} to ${to}; they were matched by their content`);
    }
    const movesPointer =
      local.file !== KPTFILE &&
      isKptfile(local) &&
      POINTER_KEYS.some((key) => !sameValue(nodeAt(base.root, key), nodeAt(upstream.root, key)));
    if (movesPointer && this.setting.options.mode === 'folders')
      this.note(
        [],
        "upstream changed where this subpackage comes from, and local's upstream and upstreamLock stay",
      );
    if (upstream.file === base.file || upstream.file === local.file) return;
    const stays = `upstream moved it to ${upstream.file}, and it stays in local's file`;
    this.note([], local.file === base.file ? `upstream moved it here from ${base.file}` : stays);
  }

  /** Each release rewrites its version labels, which is no reason to ask about a deletion again. */
  private changedOnlyRelease(): boolean {
    const { base, upstream } = eachSide(this.plain, (root) => root && withoutReleaseLabels(root));
    return !sameValue(this.plain.base, this.plain.upstream) && sameValue(base, upstream);
  }

  private mergeDeletion(
    base: Resource,
    remaining: Resource,
    holdsComments: boolean,
  ): Resource | undefined {
    const { ledger, options } = this.setting;
    const { upstream } = this.sides;
    if (this.locks.length > 0) {
      ledger.overrule(this.clashAt([], `removed locally, but ${LOCKED} in part`, this.plain));
      return upstream;
    }
    if (!upstream && options.mode === 'rebase' && namesItsPackage(remaining, base))
      return remaining;
    const rendered = options.rendering?.(base);
    const isEdited = upstream
      ? this.isEdited('upstream') && !this.changedOnlyRelease()
      : holdsComments || this.isEdited('local', rendered ?? undefined);
    if (!isEdited) return undefined;
    // A function removed the resource, and will do so again.
    if (upstream && rendered === null) return upstream;

    const choice = ledger.decide(this.clashAt([], reasonFor(this.sides), this.plain));
    if (typeof choice === 'string') return this.sides[choice];
    if (choice.value === undefined) return undefined;
    const root = reconcileExactly(remaining.root, fromJson(choice.value));
    if (root.kind === 'map') return withRoot(remaining, root);
    throw refusal('INVALID_RESOLUTION', [
      { severity: 'error', ...this.place([]), message: 'a resource must be a map' },
    ]);
  }

  private withMarks(result: Resource, upstream: Resource): Resource {
    const { mode } = this.setting.options;
    if (mode === 'refresh' || mode === 'carry') return result;
    if (!takesMarks(result) || !takesMarks(upstream)) return result;
    const metadata = nodeAt(result.root, 'metadata');
    const isItem = allSides(this.sides).some((side) => side?.frame.within);
    if (
      mode === 'folders' &&
      (isItem || isFlowMap(metadata) || isFlowMap(nodeAt(metadata, 'annotations')))
    ) {
      const [ours, theirs] = [result, upstream].map(({ root }) => formatIdentity(identityOf(root)));
      if (ours === theirs) return result;
    }
    return withRoot(result, markAsCopyOf(result.root, upstream.root));
  }
}
