import { buffer } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { gitObjectId } from '#application/contents/git-objects.js';
import { describeWith } from '../../../test/support/components.js';
import { git, runGit } from '../../../test/support/git.js';
import { scratchFolder } from '../../../test/support/scratch.js';
import { writePack } from './pack.js';

describeWith('git', 'a pack', () => {
  it('is read by git, whatever the size of its objects', async () => {
    const folder = scratchFolder();
    const sizes = [0, 15, 16, 2047, 2048, 300_000];
    const blobs = sizes.map((size) => ({ type: 'blob' as const, bytes: Buffer.alloc(size, 'ab') }));
    await git(folder, 'init');
    const input = await buffer(writePack(blobs.length, blobs));
    await runGit(folder, ['index-pack', '--strict', '--stdin'], { input });
    expect(await git(folder, 'cat-file', '--batch-all-objects', '--batch-check')).toBe(
      blobs
        .map(({ bytes }) => `${gitObjectId('blob', bytes)} blob ${bytes.length}`)
        .sort()
        .join('\n'),
    );
  });

  it('is not finished with a wrong count', async () => {
    await expect(buffer(writePack(1, []))).rejects.toThrow('a pack of 1 objects was given 0');
  });
});
