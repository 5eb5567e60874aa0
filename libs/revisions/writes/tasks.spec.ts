import { describe, expect, it } from 'vitest';
import type { Batch } from '#platform/engine/tasks.js';
import { Postponed, runTasks } from './tasks.js';

const MIB = 2 ** 20;
const BYTES = new Uint8Array(1);

/** A task's one file is named by its hash, and the engine answers with that name. */
function taskOn(hash: string, size = 1) {
  const files = [{ path: hash, hash, size, executable: false, blob: hash }];
  return { task: { name: 'inspect', trees: { files }, values: {} } as const };
}

function fakes({ definitions = [] as string[], takesOneTurn = false } = {}) {
  const batches: string[] = [];
  const brought: string[][] = [];
  const run = async ({ tasks, contents }: Batch<'inspect'>) => {
    const all = tasks.map(({ task }) => task.trees.files[0]!.hash);
    const names = all.slice(0, all.indexOf('slow') + 1 || undefined);
    batches.push(names.join(' '));
    brought.push([...contents.keys()].sort());
    return { outputs: names, contents: new Map(names.map((name) => [`made-${name}`, BYTES])) };
  };
  const db = {
    repository: () => ({ values: async () => definitions }),
    blobCache: { get: () => BYTES, has: () => true },
  };
  return { context: { db, engine: { run }, takesOneTurn } as never, batches, brought };
}

describe('runTasks', () => {
  it.each([
    ['nothing', [], []],
    ['small tasks together', [taskOn('a'), taskOn('b')], ['a b']],
    ['one large task as it is', [taskOn('a', 20 * MIB)], ['a']],
    [
      'tasks that share a large file together',
      [taskOn('a', 20 * MIB), taskOn('a', 20 * MIB)],
      ['a a'],
    ],
    [
      'too many new bytes in parts',
      [...'abcde'].map((name) => taskOn(name, 6 * MIB)),
      ['a b c', 'd e'],
    ],
  ])('runs %s', async (_, tasks, expected) => {
    const { context, batches } = fakes();
    const { outputs } = await runTasks<'inspect'>(context, tasks);
    expect(batches).toEqual(expected);
    expect(outputs).toEqual(expected.flatMap((batch) => batch.split(' ')));
  });

  const withSlow = [taskOn('a'), taskOn('slow'), taskOn('b')];

  it('gives what a turn leaves another turn', async () => {
    const { outputs, contents } = await runTasks<'inspect'>(fakes().context, withSlow);
    expect(outputs).toEqual(['a', 'slow', 'b']);
    expect([...contents.keys()]).toEqual(['made-a', 'made-slow', 'made-b']);
  });

  it('postpones what a turn leaves, for a job that takes one', async () => {
    const { outputs } = await runTasks<'inspect'>(fakes({ takesOneTurn: true }).context, withSlow);
    expect(outputs).toEqual(['a', 'slow', expect.any(Postponed)]);
  });

  it('brings the uploads that the batch needs, even one that is a registered definition', async () => {
    const { context, brought } = fakes({ definitions: ['crd'] });
    const uploads = new Map(['a', 'crd', 'other'].map((hash) => [hash, BYTES]));
    await runTasks<'inspect'>(context, [taskOn('a')], uploads);
    expect(brought).toEqual([['a', 'crd']]);
  });
});
