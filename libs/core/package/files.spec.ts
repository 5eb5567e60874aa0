import { expect, it } from 'vitest';
import { pathFault } from './files.js';

it('refuses each spelling of .git that would stop a checkout, and no other name', () => {
  for (const path of ['a/.GIT /b', 'git~1', '.git::$INDEX_ALLOCATION/a', '.g\u200cit/config'])
    expect(pathFault(path), path).toBe('the path holds a .git segment');
  for (const path of ['.gitignore', '.github/a', 'a.git']) expect(pathFault(path)).toBeUndefined();
});
