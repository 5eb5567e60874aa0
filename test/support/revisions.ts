/** The engine's tasks over `{ path: text }` packages, as the server would run them. */
import { expect } from 'vitest';
import { builtInFunctions } from '#core/functions/built-in.js';
import { engineTasks } from '#core/revision/engine.js';
import { textsOf, treeOf } from './packages.js';

const engine = engineTasks(builtInFunctions);
const pointer = (ref) => ({
  repo: 'https://example.com/b.git',
  directory: 'b',
  ref,
  commit: 'c0ffee',
});
const setting = (ancestors) => ({ ancestors: ancestors.map(treeOf), definitions: [] });
const asTexts = (result) => ({ ...result, files: textsOf(result.files) });

/** Each edit is `[file, old text, new text]`; with no old text it replaces the file, or removes it. */
export function edited(files, ...edits) {
  const result = { ...files };
  for (const [file, from, to] of edits) {
    if (from !== undefined) expect(result[file]).toContain(from);
    result[file] = from === undefined ? to : result[file].replace(from, () => to);
    if (result[file] === undefined) delete result[file];
  }
  return result;
}

export async function write(files, previous, ...ancestors) {
  return asTexts(
    await engine.write({
      files: treeOf(files),
      previous: previous && treeOf(previous),
      ...setting(ancestors),
    }),
  );
}

/** The files after a write that must succeed. */
export async function written(previous, edits, ...ancestors) {
  const { files, render } = await write(edited(previous, ...edits), previous, ...ancestors);
  expect(render.results.filter(({ severity }) => severity === 'error')).toEqual([]);
  return files;
}

export async function clone(upstream, { deployment = true, context = {}, above = [] } = {}) {
  const input = {
    upstream: treeOf(upstream),
    pointer: pointer('v1'),
    package: 'eu/site',
    deployment,
    context,
  };
  return asTexts(await engine.clone({ ...input, ...setting([upstream, ...above]) }));
}

export async function rebase(base, upstream, local, options = {}) {
  const sides = {
    base: treeOf(base),
    upstream: treeOf(upstream),
    local: treeOf(local),
    mode: 'rebase',
    ...setting([upstream]),
  };
  const result = asTexts(
    await engine.merge({ ...sides, pointer: pointer('v2'), onConflict: 'local', ...options }),
  );
  const resolve = async (resolutions, draft = result) =>
    asTexts(
      await engine.resolve({
        ...sides,
        files: treeOf(draft.files),
        conflicts: draft.conflicts,
        resolutions,
      }),
    );
  return { ...result, resolve };
}

export const diff = (before, after) =>
  engine.diff({ before: treeOf(before), after: treeOf(after), definitions: [] });
