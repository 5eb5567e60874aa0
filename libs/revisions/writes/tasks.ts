/** Tasks never run inside a transaction. */

import { ProblemError } from '#contract/errors.js';
import type { Db } from '#kernel/db.js';
import type { Author } from '#kernel/rights/author.js';
import type { Caller } from '#kernel/rights/caller.js';
import type { Storage } from '#kernel/storage.js';
import { blobStore } from '#kernel/storage/blobs.js';
import { only } from '#platform/attempts.js';
import { isLong, type Contents, type Manifest } from '#platform/contents/manifest.js';
import { distinct } from '#platform/distinct.js';
import {
  manifestsOf,
  MOST_NEW_BYTES,
  type Batch,
  type BatchResult,
  type Engine,
  type TaskName,
  type TaskOutput,
  type TaskRun,
} from '#platform/engine/tasks.js';
import { definitionStore } from '../storage/definitions.js';

export interface JobNeeds {
  readonly storage: Storage;
  readonly engine: Engine;
}

/** A write reads what lies outside its package on this user's behalf. */
export type Writer = Pick<Caller, 'name'> & Pick<Author, 'narrowing'>;

export interface TaskContext {
  readonly db: Db;
  readonly engine: Engine;
  /** Without one, no source is read, and bindings keep the values that their files record. */
  readonly writer?: Writer;
  /** The tasks that one turn leaves are `Postponed`, for a job that stores its progress first. */
  readonly takesOneTurn?: boolean;
}

/** This stands for the output of a task that has not run. */
export class Postponed extends ProblemError {
  constructor() {
    super('UNAVAILABLE', 'Its turn has not come yet.');
  }
}

/** It counts the first tasks that fit in one batch, and gives the hashes of their contents. */
function fitting(tasks: readonly TaskRun[]): { count: number; hashes: Set<string> } {
  const [seen, hashes] = [new Set<Manifest>(), new Set<string>()];
  let newBytes = 0;
  for (const [index, run] of tasks.entries()) {
    const added = new Map<string, number>();
    for (const manifest of manifestsOf(run)) {
      if (seen.has(manifest)) continue;
      seen.add(manifest);
      for (const { hash, size } of manifest) if (!hashes.has(hash)) added.set(hash, size);
    }
    // The first task brings the releases that a fleet shares, however large they are.
    if (index > 0) for (const size of added.values()) newBytes += size;
    if (newBytes > MOST_NEW_BYTES) return { count: index, hashes };
    for (const hash of added.keys()) hashes.add(hash);
    if (run.clusterSchemas) hashes.add(run.clusterSchemas);
  }
  return { count: tasks.length, hashes };
}

const readsUnderWay = new WeakMap<Db, Map<string, Promise<unknown>>>();

/** A fleet's first batches all lack the same files. One reads them, and the rest find them cached. */
async function readOnce(db: Db, hashes: readonly string[]): Promise<Contents> {
  const underWay = readsUnderWay.get(db) ?? new Map<string, Promise<unknown>>();
  readsUnderWay.set(db, underWay);
  const lacking = hashes.filter((hash) => !db.blobCache.has(hash));
  const others = new Set(lacking.flatMap((hash) => underWay.get(hash) ?? []));
  const own = lacking.filter((hash) => !underWay.has(hash));
  const read = Promise.allSettled(others).then(() => blobStore(db).read(hashes));
  for (const hash of own) underWay.set(hash, read);
  return read.finally(() => own.forEach((hash) => underWay.delete(hash)));
}

async function gather(db: Db, hashes: ReadonlySet<string>, uploads: Contents): Promise<Contents> {
  const stored = await readOnce(
    db,
    [...hashes].filter((hash) => !uploads.has(hash)),
  );
  return new Map([...stored, ...[...uploads].filter(([hash]) => hashes.has(hash))]);
}

/** A thread that has just worked on a package has most of its files, so it is asked which it lacks. */
async function runOnKeptFiles<Name extends TaskName>(
  { db, engine }: TaskContext,
  run: TaskRun<Name>,
  definitions: readonly string[],
  uploads: Contents,
): Promise<BatchResult<Name> | undefined> {
  const hashes = new Set(distinct([...definitions, run.clusterSchemas, ...uploads.keys()]));
  for (let tries = 0; tries < 2; tries++) {
    const contents = await gather(db, hashes, uploads);
    const result = await engine.run({ tasks: [run], definitions, contents, isPartial: true });
    if (!result.lacking) return result;
    for (const hash of result.lacking) hashes.add(hash);
  }
  return undefined;
}

async function runTurn<Name extends TaskName>(
  context: TaskContext,
  tasks: Batch<Name>['tasks'],
  uploads: Contents,
): Promise<BatchResult<Name>> {
  const { db, engine } = context;
  const definitions = await definitionStore(db).hashes();
  const [first] = tasks;
  if (first && tasks.length === 1 && manifestsOf(first).some(isLong)) {
    const result = await runOnKeptFiles(context, first, definitions, uploads);
    if (result) return result;
  }
  const { count, hashes } = fitting(tasks);
  for (const hash of definitions) hashes.add(hash);
  const contents = await gather(db, hashes, uploads);
  return engine.run({ tasks: tasks.slice(0, count), definitions, contents });
}

/** Tasks run in turns, each of which ends when it has taken enough time or memory. */
export async function runTasks<Name extends TaskName>(
  context: TaskContext,
  tasks: Batch<Name>['tasks'],
  uploads: Contents = new Map(),
): Promise<BatchResult<Name>> {
  const outputs: BatchResult<Name>['outputs'] = [];
  const contents = new Map<string, Uint8Array>();
  while (outputs.length < tasks.length) {
    const left = tasks.slice(outputs.length);
    if (context.takesOneTurn && outputs.length > 0) {
      const postponed = new Postponed();
      return { outputs: [...outputs, ...left.map(() => postponed)], contents };
    }
    const turn = await runTurn(context, left, uploads);
    for (const output of turn.outputs) outputs.push(output);
    for (const [hash, bytes] of turn.contents) contents.set(hash, bytes);
  }
  return { outputs, contents };
}

/** It throws the task's refusal. */
export async function runTask<Name extends TaskName>(
  context: TaskContext,
  run: TaskRun<Name>,
  uploads?: Contents,
): Promise<TaskOutput<Name>> {
  return only((await runTasks(context, [run], uploads)).outputs);
}
