/** What runs on an engine thread. It never touches the database. */
import { LRUCache } from 'lru-cache';
import { known, refusalIn } from '#application/attempts.js';
import {
  describeFile,
  manifestOf,
  type Contents,
  type Manifest,
  type ManifestEntry,
} from '#application/contents/manifest.js';
import { treesOf, type Batch } from '#application/ports/engine.js';
import type { Problem } from '#contract/common.js';
import { builtInFunctions } from '#core/functions/built-in.js';
import type { FileTree, PackageFile } from '#core/package/files.js';
import { engineTasks } from '#core/revision/engine.js';
import type { JsonObject } from '#core/yaml/json.js';

export interface Reply {
  readonly outputs: ({ readonly output: unknown } | { readonly refusal: Problem })[];
  readonly contents: Contents;
}

const engine = engineTasks(builtInFunctions);

// The engine keeps each file's parse for as long as its object lives, and a parse is many times the
// size of its text. So this small cache bounds a thread's memory, and a fleet's shared files stay in it.
const files = new LRUCache<string, PackageFile>({
  maxSize: 4 * 2 ** 20,
  sizeCalculation: ({ bytes }) => bytes.length + 256,
});
const descriptions = new WeakMap<PackageFile, ManifestEntry>();

/** The same objects for as long as the registered set is the same, so they are compiled once. */
let registered = { key: '', definitions: [] as readonly JsonObject[] };

function definitionsOf({ definitions: hashes, contents }: Batch): readonly JsonObject[] {
  const key = hashes.join();
  if (key !== registered.key) {
    const texts = hashes.map((hash) => new TextDecoder().decode(known(contents, hash)));
    registered = { key, definitions: texts.map((text) => JSON.parse(text) as JsonObject) };
  }
  return registered.definitions;
}

/** Turns one task's manifests into trees. A content is one object in all of them, however large. */
function treeMaker(contents: Contents): (manifest: Manifest) => FileTree {
  const used = new Map<string, PackageFile>();
  const fileOf = (entry: ManifestEntry): PackageFile => {
    const { hash, executable } = entry;
    const key = executable ? `${hash}x` : hash;
    let file = used.get(key) ?? files.get(key);
    if (!file) {
      file = { bytes: known(contents, hash), executable };
      files.set(key, file);
      descriptions.set(file, entry);
    }
    used.set(key, file);
    return file;
  };
  return (manifest) => new Map(manifest.map((entry) => [entry.path, fileOf(entry)]));
}

function manifestFor(tree: FileTree, given: Contents, made: Map<string, Uint8Array>): Manifest {
  const entries = [...tree].map(([path, file]) => {
    const entry = { ...(descriptions.get(file) ?? describeFile(path, file)), path };
    // Copied out of any larger buffer, all of which would travel with it.
    if (!given.has(entry.hash)) made.set(entry.hash, new Uint8Array(file.bytes));
    return entry;
  });
  return manifestOf(entries);
}

async function runTask(
  batch: Batch,
  { task, ancestors }: Batch['tasks'][number],
  made: Map<string, Uint8Array>,
): Promise<unknown> {
  const treeOf = treeMaker(batch.contents);
  const input = {
    ...task.values,
    ...Object.fromEntries([...treesOf(task)].map(([name, manifest]) => [name, treeOf(manifest)])),
    ancestors: ancestors.map(treeOf),
    definitions: definitionsOf(batch),
  };
  // `Task` has checked the parts of the input against the task's name.
  const output = await engine[task.name](input as never);
  if (!('files' in output)) return output;
  return { ...output, files: manifestFor(output.files, batch.contents, made) };
}

export default async function runBatch(batch: Batch): Promise<Reply> {
  const made = new Map<string, Uint8Array>();
  const outputs: Reply['outputs'] = [];
  for (const each of batch.tasks) {
    try {
      outputs.push({ output: await runTask(batch, each, made) });
    } catch (error) {
      const refusal = refusalIn(error);
      if (!refusal) throw error;
      outputs.push({ refusal: refusal.toProblem() });
    }
  }
  return { outputs, contents: made };
}
