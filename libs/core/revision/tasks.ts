/**
 * Everything that the server asks of the engine. Inputs and outputs survive a structured clone, so
 * a task can run on a thread. A refusal is a thrown `EngineError`.
 */
import type { BindingSummary } from '../bindings/resolve.js';
import type { SourceReadings } from '../bindings/source.js';
import type { ExplainInput, Explanation } from '../blame/explain.js';
import type { Blame } from '../blame/origins.js';
import type { Prior } from '../blame/trace.js';
import type { AddedStep, Admission } from '../control/admission.js';
import type { AskedInput } from '../control/inputs.js';
import type { WaivedField, Waiver } from '../control/waivers.js';
import type { Finding } from '../findings.js';
import type { Change, Conflict, MergeReport, OnConflict, Place, Side } from '../merge/outcome.js';
import type { FileTree } from '../package/files.js';
import type { Criteria } from '../search/criteria.js';
import type { Json, JsonObject } from '../yaml/json.js';

/** What a package is held to, besides its own files. */
export interface TaskContext {
  /** The upstream revision of the result, then that one's upstream, and so on. */
  readonly ancestors: readonly FileTree[];
  /** The CustomResourceDefinitions registered with the server. */
  readonly definitions: readonly JsonObject[];
  /** The repository's policy, and the functions registered for a kind. */
  readonly admission?: Admission;
  /** The package's waivers of its ancestors' locks, with those that have ended. */
  readonly waivers?: readonly Waiver[];
  /** The parent revision. Changes are listed against it, and a schema error that it has too only warns. */
  readonly baseline?: FileTree;
  /** Blame follows values into these: the draft or the copied revision, and then the parent. */
  readonly priors?: readonly Prior[];
  /** With readings, a write may throw `SourcesWanted`. Without, bindings keep what they record. */
  readonly sources?: SourceReadings;
}

/** What a Kptfile's `upstream` and `upstreamLock` say. */
export interface UpstreamPointer {
  readonly repo: string;
  readonly directory: string;
  readonly ref: string;
  readonly commit: string;
}

export interface Finished {
  /** The files are rendered, or, where the render failed, as they went in. */
  readonly files: FileTree;
  readonly render: {
    readonly status: 'Succeeded' | 'Failed';
    readonly results: readonly Finding[];
  };
}

export interface ChangedPaths {
  /**
   * Marks and the upstream pointer don't count. A resource that came or went has no `path`, and a
   * change that no field shows (a comment, a plain file) has only its `file`.
   */
  readonly places: readonly Place[];
  /** This is false where the list was cut off, or there is nothing to compare with. */
  readonly isComplete: boolean;
}

export interface Readiness {
  /** What stands in the way of a proposal: a missing input, a pipeline that doesn't settle. */
  readonly blockers: readonly Finding[];
  /** The Kptfile's readiness gates whose condition isn't "True". */
  readonly openGates: readonly string[];
  /** The changes are those since the baseline. */
  readonly changedPaths: ChangedPaths;
  /** The package lacks an object of the baseline that holds data, or has none of its objects left. */
  readonly dropsData?: true;
  readonly bindings?: readonly BindingSummary[];
  /** The files hold these values only by their waivers. */
  readonly waived?: readonly WaivedField[];
}

export interface Rendered extends Finished {
  readonly render: Finished['render'] & Readiness;
  readonly blame: Blame;
}

export interface WriteInput extends TaskContext {
  readonly files: FileTree;
  /** The last rendered content, against which edits are found. */
  readonly previous?: FileTree;
  /** The draft's last render failed. */
  readonly followsFailure?: boolean;
  /** Takes the upstream out of the Kptfile. */
  readonly detaches?: boolean;
}

export interface FunctionCall extends AddedStep {
  /** This file of the package is the function's config. */
  readonly configPath?: string;
  /** The function gets only the resources that this search finds. */
  readonly within?: Criteria;
}

/** Without `previous`, the files are taken to be rendered already. */
export interface EvalInput extends WriteInput {
  readonly function: FunctionCall;
}

/** The ancestors that a package has, and those that it would have. */
export interface LiftedInput {
  readonly formerAncestors: readonly FileTree[];
  readonly ancestors: readonly FileTree[];
}

export interface CloneInput extends TaskContext {
  readonly upstream: FileTree;
  readonly pointer: UpstreamPointer;
  /** The new package's path in its repository. */
  readonly package: string;
  readonly deployment: boolean;
  readonly context: Readonly<Record<string, string>>;
}

export type Strategy = 'resource-merge' | 'fast-forward' | 'force-delete-replace' | 'copy-merge';

/** A merge's inputs. The server keeps them with a draft, since resolving a conflict needs them. */
export interface MergeSides {
  /** The base is empty where a package adopts an upstream that it never came from. */
  readonly base: FileTree;
  readonly upstream: FileTree;
  readonly local: FileTree;
  /**
   * `refresh` merges revisions of one package: its upstream pointer is a field, and no marks are
   * written. In a `carry`, base and upstream are a parcel of another package's change.
   */
  readonly mode: 'rebase' | 'refresh' | 'carry';
  /** A parcel with these two sides is merged in after the rebase. */
  readonly carriedBefore?: FileTree;
  readonly carriedAfter?: FileTree;
}

export interface MergeInput extends TaskContext, MergeSides {
  /** A rebase points the result at this upstream. */
  readonly pointer?: UpstreamPointer;
  readonly onConflict: OnConflict;
  /** The default is the local Kptfile's `updateStrategy`, else `resource-merge`. */
  readonly strategy?: Strategy;
  /** In a rebase onto another package, the former upstream descends from this revision. */
  readonly commonAncestor?: FileTree;
  readonly commonAncestorRef?: string;
  /** The base and its ancestors are given where the base may hold a waived value. */
  readonly formerAncestors?: readonly FileTree[];
  /** Blame names this revision for the values that a parcel brings. */
  readonly sourceId?: string;
  /** The parcel holds its source's decision on these conflicts of the rebase. */
  readonly decided?: readonly Conflict[];
}

/** `from` and `to` are revisions of the source. With a base and an upstream, local is rebased first. */
export interface CarryInput
  extends
    TaskContext,
    Pick<MergeInput, 'local' | 'pointer' | 'onConflict' | 'sourceId' | 'formerAncestors'>,
    Partial<Pick<MergeSides, 'base' | 'upstream'>> {
  readonly from: FileTree;
  readonly to: FileTree;
  readonly fromUpstream?: FileTree;
  readonly toUpstream?: FileTree;
  readonly blames: Readonly<Record<'from' | 'to', Blame>>;
  /** What the source took from its upstream between the two is no part of the change. */
  readonly leavesUpgradeOut?: boolean;
  /** The ids of the changes to carry. The default is all. */
  readonly only?: readonly string[];
}

/** The sides of the parcel. Only conflicts need them, so they are empty where there is none. */
export type Carried = Required<Pick<MergeSides, 'carriedBefore' | 'carriedAfter'>>;

export interface PreviewedChange extends Change {
  /** What stays in the source can't be chosen, and has none. */
  readonly id?: string;
  readonly state: 'applies' | 'conflict' | 'present' | 'staysBehind';
  readonly reason?: string;
  /** In a conflict, this is the target's value. */
  readonly own?: Json;
}

export interface Merged extends Rendered {
  readonly conflicts: readonly Conflict[];
  readonly report: MergeReport;
}

export interface ImportInput extends TaskContext {
  readonly manifests: FileTree;
  /** The package's latest revision, if it has one. */
  readonly local?: FileTree;
  /** The tree is empty where no earlier import is known. */
  readonly lastImport?: FileTree;
  /** A new package starts from this name and `kind`. */
  readonly name: string;
  readonly kind: 'manifests' | 'kustomize';
}

export interface FirstImport extends Rendered {
  /** The input as a package: what the next import is merged over. */
  readonly imported: FileTree;
}

export interface MergedImport extends FirstImport, Merged, MergeSides {}

export type Resolution =
  | { readonly id: string; readonly take: Side }
  /** Without a `value`, the field, resource or file is removed. */
  | { readonly id: string; readonly take: 'value'; readonly value?: Json };

export interface ResolveInput extends TaskContext, MergeSides {
  /** The draft's files as they are now. */
  readonly files: FileTree;
  /** This is the draft's last rendered content, where its render has failed since. */
  readonly previous?: FileTree;
  readonly conflicts: readonly Conflict[];
  readonly resolutions: readonly Resolution[];
  readonly sourceId?: string;
}

export interface Resolved extends Rendered {
  /** All of the draft's conflicts, with those just resolved marked so. */
  readonly conflicts: readonly Conflict[];
  /** Where the render failed, the next write's edits are found against these files. */
  readonly lastRendered?: FileTree;
}

export interface DiffInput extends Pick<TaskContext, 'definitions'> {
  readonly before: FileTree;
  readonly after: FileTree;
  /** Shows the values of Secrets. */
  readonly reveal?: boolean;
  /** Leaves out the patches, and gives each new resource's content. */
  readonly isForSummary?: boolean;
  /** Gives only these files, and only as many as fit in `room` characters, but at least one. */
  readonly page?: { readonly files: readonly string[]; readonly room: number };
}

export interface FieldDiff extends Pick<Change, 'change' | 'before' | 'after'> {
  readonly path: string;
}

export interface ResourceDiff {
  readonly resource: string;
  readonly change: Change['change'];
  /** The file that held it before, where it moved. */
  readonly movedFrom?: string;
  readonly fields: readonly FieldDiff[];
  /** Only a summary's diff has this, for a new resource. */
  readonly content?: Change['after'];
}

export interface FileDiff {
  readonly file: string;
  readonly change: Change['change'];
  /** This is a unified diff. A binary file has none. */
  readonly patch?: string;
  /** The new executable bit, where it changed. */
  readonly executable?: boolean;
  /** Nothing changed but the identity marks that a copy gets. */
  readonly marksOnly?: boolean;
  readonly resources: readonly ResourceDiff[];
}

export interface EngineTasks {
  /** Writes a new package, or an edit of a draft. */
  write(input: WriteInput): Promise<Rendered>;
  /** Runs one function, and then writes its output. Throws `FUNCTION_FAILED`. */
  eval(input: EvalInput): Promise<Rendered>;
  clone(input: CloneInput): Promise<Rendered>;
  /** Throws `MERGE_CONFLICT` under `onConflict: 'fail'`, and `NOT_FAST_FORWARD`. */
  merge(input: MergeInput): Promise<Merged>;
  /** Works out the source's change, and gives it to `merge`. */
  carry<Output extends Merged>(
    input: CarryInput,
    merge: (input: MergeInput) => Promise<Output>,
  ): Promise<Output & Carried>;
  previewCarry(input: CarryInput): Promise<{ readonly changes: readonly PreviewedChange[] }>;
  import(input: ImportInput): Promise<FirstImport | MergedImport>;
  resolve(input: ResolveInput): Promise<Resolved>;
  /** The inherited rules that a change of upstream would free a package from. */
  liftedRules(input: LiftedInput): Promise<readonly string[]>;
  /** Lists the inputs that a clone of `upstream`, the first of the ancestors, must supply. */
  inputs(
    input: TaskContext & { readonly upstream: FileTree },
  ): Promise<{ readonly inputs: readonly AskedInput[] }>;
  /** Returns each chosen field's origin and control. */
  explain(input: TaskContext & ExplainInput): Promise<Explanation>;
  /** Says why these steps would fail on any package, if they would. */
  stepFaults(input: { readonly steps: readonly AddedStep[] }): Promise<readonly Finding[]>;
  diff(input: DiffInput): Promise<readonly FileDiff[]>;
}
