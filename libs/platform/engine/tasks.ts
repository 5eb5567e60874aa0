/** The engine runs off the event loop. It is given manifests where its tasks take files. */
import type { Prior } from '#core/blame/trace.js';
import type { ListedFunction } from '#core/functions/listing.js';
import type { MergeReport } from '#core/merge/outcome.js';
import type { FileTree } from '#core/package/files.js';
import type { AllTasks, Review } from '#core/tasks.js';
import type { Attempt } from '../attempts.js';
import type { Contents, Manifest } from '../contents/manifest.js';
import type { Section, Split } from '../contents/sections.js';

/** The long runs of its change's differences are in the sections. */
export interface StoredReview extends Review {
  readonly sections: readonly Section[];
}

type StoredValue<V> = V extends FileTree
  ? Manifest
  : V extends MergeReport
    ? Split<V>
    : V extends Review
      ? StoredReview
      : V;

export type Stored<T> = { readonly [K in keyof T]: StoredValue<T[K]> };

export type TaskName = keyof AllTasks;
type InputOf<Name extends TaskName> = Parameters<AllTasks[Name]>[0];
type OutputOf<Name extends TaskName> = Awaited<ReturnType<AllTasks[Name]>>;

type TreeKeys<T> = {
  [K in keyof T]-?: NonNullable<T[K]> extends FileTree ? K : never;
}[keyof T];

/** A task is plain JSON, split so that its files can be found without knowing the task. */
export type Task<Name extends TaskName = TaskName> = {
  [N in Name]: {
    readonly name: N;
    readonly trees: Stored<Pick<InputOf<N>, TreeKeys<InputOf<N>>>>;
    readonly values: Omit<
      InputOf<N>,
      TreeKeys<InputOf<N>> | 'ancestors' | 'formerAncestors' | 'priors' | 'definitions'
    >;
  };
}[Name];

export function treesOf(task: { readonly trees: object }): Map<string, Manifest> {
  const trees = Object.entries(task.trees) as [string, Manifest | undefined][];
  return new Map(trees.flatMap(([name, manifest]) => (manifest ? [[name, manifest]] : [])));
}

export type TaskOutput<Name extends TaskName> = Name extends 'diff' | 'liftedRules' | 'stepFaults'
  ? OutputOf<Name>
  : Stored<OutputOf<Name>>;

export type StoredPrior = Stored<Prior>;

/** A run is a task with the revisions that it is told of. */
export interface TaskRun<Name extends TaskName = TaskName> {
  readonly task: Task<Name>;
  readonly ancestors?: readonly Manifest[];
  readonly formerAncestors?: readonly Manifest[];
  /** This is the hash of its cluster's schemas. */
  readonly clusterSchemas?: string;
  readonly priors?: readonly StoredPrior[];
}

export function manifestsOf(run: TaskRun): Manifest[] {
  return [
    ...treesOf(run.task).values(),
    ...(run.ancestors ?? []),
    ...(run.formerAncestors ?? []),
    ...(run.priors ?? []).map(({ files }) => files),
  ];
}

/** A task or a run has other things in the place of its manifests while it is stored or sent. */
export interface TaskOf<Tree> {
  readonly trees: Readonly<Record<string, Tree | undefined>>;
}

export interface RunOf<Tree> {
  readonly task: TaskOf<Tree>;
  readonly ancestors?: readonly Tree[];
  readonly formerAncestors?: readonly Tree[];
  readonly priors?: readonly { readonly files: Tree }[];
}

export function mapTrees<From, To>(task: TaskOf<From>, map: (tree: From) => To): TaskOf<To> {
  const trees = Object.entries(task.trees).map(([name, tree]) => [name, tree && map(tree)]);
  return { ...task, trees: Object.fromEntries(trees) as TaskOf<To>['trees'] };
}

export function mapManifests<From, To>(run: RunOf<From>, map: (tree: From) => To): RunOf<To> {
  return {
    ...run,
    task: mapTrees(run.task, map),
    ancestors: run.ancestors?.map(map),
    formerAncestors: run.formerAncestors?.map(map),
    priors: run.priors?.map((prior) => ({ ...prior, files: map(prior.files) })),
  };
}

/** This bounds what a batch reads beyond its first task's files, and what it makes. */
export const MOST_NEW_BYTES = 16 * 2 ** 20;

export interface Batch<Name extends TaskName = TaskName> {
  readonly tasks: readonly TaskRun<Name>[];
  readonly definitions: readonly string[];
  /** It holds all that the tasks and the definitions name. */
  readonly contents: Contents;
  /** The contents may leave out the files of the batch's one task, if the thread has kept them. */
  readonly isPartial?: boolean;
}

export interface BatchResult<Name extends TaskName> {
  readonly outputs: Attempt<TaskOutput<Name>>[];
  /** It holds only the contents that the batch didn't name. */
  readonly contents: Contents;
  /** A partial batch has not run, for want of the contents with these hashes. */
  readonly lacking?: readonly string[];
}

export interface Engine {
  functions(): Promise<ListedFunction[]>;
  /**
   * A batch gets one turn on one thread, so it takes several at once to use them all. The outputs are
   * of as many tasks as the turn had room for, and of the first at least.
   */
  run<Name extends TaskName>(batch: Batch<Name>): Promise<BatchResult<Name>>;
}
