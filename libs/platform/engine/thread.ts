/** This runs on an engine thread, and never touches the database. */
import { parentPort } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import { SourcesWanted } from '#core/bindings/source.js';
import type { FileTree } from '#core/package/files.js';
import { engineTasks } from '#core/revision/engine.js';
import { allTasks } from '#core/tasks.js';
import type { JsonObject } from '#core/yaml/json.js';
import { known, refusalIn } from '../attempts.js';
import { pack } from '../contents/differences.js';
import { runnerFor } from '../functions/available.js';
import { takeFunctionRuns, tallied } from './function-runs.js';
import { Inbox, type MayStart } from './inbox.js';
import type { ThreadBatch, ThreadReply } from './orders.js';
import { SharedReports } from './shared-reports.js';
import { manifestsOf, treesOf, type Batch, type TaskRun } from './tasks.js';
import { lackingFor, TaskTrees } from './trees.js';

/** A set keeps its objects while it stays the same, so that they are compiled once. */
const definitionSets = new LRUCache<string, readonly JsonObject[]>({ max: 8 });

/** Registered definitions win over a cluster's, whose one blob holds a list. */
function definitionsOf(
  { definitions, contents }: Batch,
  ofCluster?: string,
): readonly JsonObject[] {
  const hashes = ofCluster ? [...definitions, ofCluster] : definitions;
  const key = hashes.join();
  let set = definitionSets.get(key);
  if (!set) {
    const texts = hashes.map((hash) => new TextDecoder().decode(known(contents, hash)));
    set = texts.flatMap<JsonObject>((text) => JSON.parse(text) as JsonObject | JsonObject[]);
    definitionSets.set(key, set);
  }
  return set;
}

async function runTask(
  batch: ThreadBatch,
  run: TaskRun,
  trees: TaskTrees,
  made: Map<string, Uint8Array>,
): Promise<unknown> {
  const { task, formerAncestors, priors, clusterSchemas } = run;
  const input = {
    ...task.values,
    ...Object.fromEntries(
      [...treesOf(task)].map(([name, manifest]) => [name, trees.named(name, manifest)]),
    ),
    ancestors: trees.ancestors,
    formerAncestors: formerAncestors?.map((manifest) => trees.of(manifest)),
    priors: priors?.map((prior) => ({ ...prior, files: trees.of(prior.files) })),
    definitions: definitionsOf(batch, clusterSchemas),
  };
  const engine = allTasks(engineTasks(tallied(runnerFor(batch.functions))));
  // `Task` has checked the parts of the input against the task's name.
  const output = await engine[task.name](input as never);
  if (!('files' in output)) return output;
  // Each map in such an output is a tree of files.
  return Object.fromEntries(
    Object.entries(output).map(([name, value]) => [
      name,
      value instanceof Map
        ? pack(trees.manifestFor(value as FileTree, made), manifestsOf(run))
        : value,
    ]),
  );
}

async function runBatch(batch: ThreadBatch, mayStart: MayStart): Promise<ThreadReply> {
  const made = new Map<string, Uint8Array>();
  const lacking = batch.isPartial
    ? lackingFor(batch.tasks.flatMap(manifestsOf), batch.contents)
    : [];
  if (lacking.length > 0) return { outputs: [], contents: made, lacking, functionRuns: [] };
  const outputs: ThreadReply['outputs'] = [];
  const reports = new SharedReports(made);
  const use = batch.tasks.length > 1 ? 'batch' : 'single';
  for (const each of batch.tasks) {
    if (!(await mayStart(outputs.length, made))) break;
    try {
      const trees = new TaskTrees(batch.contents, each.ancestors ?? [], use);
      outputs.push({
        kind: 'output',
        output: reports.share(await runTask(batch, each, trees, made)),
      });
    } catch (error) {
      const refusal = refusalIn(error);
      if (refusal) outputs.push({ kind: 'refusal', refusal: refusal.toProblem() });
      else if (error instanceof SourcesWanted)
        outputs.push({ kind: 'output', output: { wanted: error.refs } });
      else throw error;
    }
  }
  return { outputs, contents: made, functionRuns: takeFunctionRuns() };
}

if (parentPort) new Inbox(parentPort, runBatch).open();
