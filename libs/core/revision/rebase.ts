/** A rebase, a refresh or a carry: merge, hold to the policy, render, report. */
import { withValues } from '../bindings/resolve.js';
import { inTargetTerms } from '../carry/target-terms.js';
import { NO_EDITS } from '../control/edits.js';
import { lockedPaths } from '../control/inheritance.js';
import {
  describeOverruled,
  renderControlled,
  type ControlledOutcome,
  type Governance,
} from '../control/render.js';
import { withRequiredFunctions } from '../control/restore.js';
import { kptfileIn } from '../control/steps.js';
import { refusal } from '../errors.js';
import type { Finding } from '../findings.js';
import { withOverlayOrder } from '../imports/item-order.js';
import { changesFromUpstream } from '../merge/changes.js';
import { conflictOf } from '../merge/ledger.js';
import { readSides, type MergeOutcome } from '../merge/merge.js';
import type { MergeOptions, Rendering } from '../merge/options.js';
import type { Conflict } from '../merge/outcome.js';
import type { ResourceMerge } from '../merge/resource.js';
import type { Three } from '../merge/sides.js';
import { requireKptfile, type FileTree } from '../package/files.js';
import { readPackage, type Package } from '../package/package.js';
import { nameOf } from '../package/resource.js';
import { toJson } from '../yaml/json.js';
import { missingDefaults, withContext } from './clone.js';
import { finish } from './governance.js';
import { leavingWarnings, withLeaving } from './leaving.js';
import { replacedLocalEdits } from './local-edits.js';
import { renderingOf } from './local-pipeline.js';
import { mergeRevisions } from './merge.js';
import { pointedAt, withKptfile } from './pointer.js';
import { functionChanges, maskedChanges } from './report.js';
import { baseFor, requireNoEdits, strategyOf } from './strategies.js';
import type { Finished, Merged, MergeInput, MergeSides, Rendered } from './tasks.js';

/** The three sides of one merge, which can be run again with other choices. */
export class Merger {
  readonly sides: Three<Package>;
  private renderedSides: Promise<Rendering> | undefined;
  private rendersUpstream = false;

  constructor(
    sides: Three<Package>,
    private readonly mode: MergeSides['mode'],
    private readonly governance: Governance,
  ) {
    this.sides = mode === 'carry' ? inTargetTerms(sides, governance.definitions) : sides;
  }

  rendering(): Promise<Rendering> {
    const { base, upstream, local } = this.sides;
    return (this.renderedSides ??= renderingOf(
      this.rendersUpstream ? [base, upstream] : [base],
      local,
      this.governance,
    ));
  }

  private once(options: Pick<MergeOptions, 'standing' | 'choices' | 'rendering'>): MergeOutcome {
    const { inheritance, definitions } = this.governance;

    const isRebase = this.mode === 'rebase';
    return mergeRevisions(this.sides, {
      ...options,
      mode: this.mode,
      definitions,
      locks: isRebase ? lockedPaths(inheritance, this.sides.upstream) : undefined,
      holdsOverrides: this.mode !== 'refresh',
    });
  }

  /** Merges again with the values of local's functions known, if they could make a difference. */
  async merge(options: Pick<MergeOptions, 'standing' | 'choices'>): Promise<MergeOutcome> {
    const first = this.once({ standing: options.standing });
    const merges = [...first.resources.keys()];
    const kindsWhere = (test: (sides: ResourceMerge['sides']) => unknown): string[] =>
      merges.flatMap(({ sides }) => {
        const resource = test(sides) ? (sides.upstream ?? sides.local) : undefined;
        return resource ? nameOf(resource.root).kind : [];
      });
    // A function may have renamed a resource that has no marks, or one that both sides added.
    const unmatched = new Set(kindsWhere(({ upstream, local }) => upstream && !local));
    const mayHaveTwin = kindsWhere(({ base, upstream }) => !base && !upstream).some((kind) =>
      unmatched.has(kind),
    );
    const needsUpstream = mayHaveTwin || first.wantsUpstreamRendered;
    if (first.conflicts.length === 0 && !first.wantsRendering && !needsUpstream) return first;
    this.rendersUpstream =
      needsUpstream || merges.some(({ sides }) => !sides.base && sides.upstream && sides.local);
    return this.once({ ...options, rendering: await this.rendering() });
  }
}

export function conflictFinding({ file, resource, path, reason }: Conflict): Finding {
  return { severity: 'error', code: 'MERGE_CONFLICT', file, resource, path, message: reason };
}

/** A conflict that the policy then settled is listed once, as settled. */
function withSettled(conflicts: readonly Conflict[], settled: readonly Conflict[]): Conflict[] {
  const covers = (outer: Conflict, inner: Conflict): boolean =>
    outer.file === inner.file &&
    (outer.path === undefined ||
      (outer.resource === inner.resource && outer.path === inner.path) ||
      ['', '.image', '.tag', '.selectors', '.exclude', '.when'].some(
        (key) => outer.path?.startsWith('pipeline.') && inner.path === outer.path + key,
      ));
  return [
    ...conflicts.filter((each) => each.resolution || !settled.some((outer) => covers(outer, each))),
    ...settled,
  ];
}

function overruledConflicts(
  outcome: ControlledOutcome,
  merges: readonly (ResourceMerge | undefined)[],
): Conflict[] {
  if (outcome.status === 'Failed') return [];
  return outcome.overruled.map((each) => {
    const { file = '', resource, path, message } = describeOverruled(each, outcome.schemas);
    const merge = merges[each.id];
    const values = {
      base: undefined,
      upstream: each.value && toJson(each.value),
      local: each.lost && toJson(each.lost),
    };
    const place = { file, resource: merge?.place([]).resource ?? resource, path };
    return conflictOf(
      { ...place, identity: merge?.identity ?? `${file}/${resource}`, reason: message, values },
      'upstream',
      'policy',
    );
  });
}

export interface RebaseOutcome extends Finished, Omit<Merged, keyof Rendered> {
  /** These details serve callers that follow values through the rebase. */
  readonly detail: {
    readonly outcome: MergeOutcome;
    /** The package that was rendered, and the merge that gave each of its resources. */
    readonly merged: Package;
    readonly merges: readonly (ResourceMerge | undefined)[];
    readonly render: ControlledOutcome;
  };
}

/** Follows the merge's resources through the repairs made since, which keep their frames. */
function mergesOf(pkg: Package, outcome: MergeOutcome): (ResourceMerge | undefined)[] {
  const byFrame = new Map([...outcome.resources].map(([merge, result]) => [result?.frame, merge]));
  return pkg.resources.map(({ frame }) => (frame.source ? byFrame.get(frame) : undefined));
}

/** A schema error that one of these has only warns. A carry's local may be a rebase's result, which excuses nothing. */
function excusingTrees(input: MergeInput): (FileTree | undefined)[] {
  const { mode, local, upstream, baseline, ancestors } = input;
  return mode === 'carry' ? [baseline, upstream, ancestors[0]] : [local, upstream];
}

export async function rebasePackage(
  input: MergeInput,
  governance: Governance,
): Promise<RebaseOutcome> {
  const { inheritance } = governance;
  const read = readSides(input);
  const strategy =
    input.mode === 'rebase'
      ? (input.strategy ?? strategyOf(kptfileIn(read.local, '')))
      : 'resource-merge';
  if (strategy === 'fast-forward') await requireNoEdits(read, governance);
  const base = baseFor(strategy, read);
  const overwrites = base !== read.base;
  const merger = new Merger({ ...read, base }, input.mode, governance);
  const { sides } = merger;
  const outcome = await merger.merge({
    standing: overwrites || input.onConflict === 'upstream' ? 'upstream' : 'local',
  });
  requireKptfile(outcome.package.files);

  const required = withRequiredFunctions(outcome.package, inheritance);
  const { pointer } = input;
  let merged = pointer
    ? withKptfile(required.package, (root) => pointedAt(root, pointer))
    : required.package;
  if (input.mode === 'rebase')
    merged = withContext(merged, missingDefaults(merged, inheritance.inputs));
  // A refresh takes the values that were published since, over the draft's own.
  const priors = input.mode === 'refresh' ? input.priors?.toReversed() : input.priors;
  merged = withValues(merged, { sources: input.sources, priors });
  const merges = mergesOf(merged, outcome);
  if (input.mode === 'rebase') merged = withOverlayOrder(merged, merges);

  let render = await renderControlled(merged, governance, NO_EDITS);
  const search = {
    outcome: render,
    merges,
    sides,
    governance,
    rendering: () => merger.rendering(),
  };
  const edits = overwrites ? undefined : await replacedLocalEdits(search);
  if (edits) render = await renderControlled(merged, governance, edits);

  const found = outcome.conflicts.map((each): Conflict => ({
    ...(overwrites && { resolution: 'upstream' }),
    ...each,
    ...(input.mode === 'carry' && { merge: 'carry' }),
  }));
  const conflicts = withSettled(found, [
    ...required.conflicts,
    ...overruledConflicts(render, merges),
  ]);
  const open = conflicts.filter(({ resolution }) => !resolution);
  if (input.onConflict === 'fail' && open.length > 0)
    throw refusal('MERGE_CONFLICT', open.map(conflictFinding));

  const finals = new Map(merges.map((merge, id) => [merge, render.finalForms[id]]));
  const changes = {
    fromUpstream: changesFromUpstream(outcome, sides.local, (merge) => finals.get(merge)),
    fromFunctions: render.status === 'Failed' ? [] : functionChanges(render.written),
    masked: maskedChanges(render, merged.resources, merges),
    notes: outcome.notes,
  };
  const { commonAncestor, commonAncestorRef = 'their common ancestor' } = input;
  const overAncestor =
    commonAncestor && !overwrites
      ? new Merger({ ...sides, base: readPackage(commonAncestor) }, input.mode, governance)
      : undefined;
  const report = overAncestor
    ? withLeaving(changes, outcome, await overAncestor.merge({ standing: 'local' }), sides.local)
    : changes;
  // What the rebase can't put right itself fails the render, so that the draft is there to be mended.
  const rendered = finish(render, excusingTrees(input), render.violations);
  const results = [...rendered.render.results, ...leavingWarnings(report, commonAncestorRef)];
  const detail = { outcome, merged, merges, render };
  return { conflicts, report, detail, ...rendered, render: { ...rendered.render, results } };
}
