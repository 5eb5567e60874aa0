/** A CEL test on a package's resources. CEL is slow to load: import this module only when needed. */
import { LRUCache } from 'lru-cache';
import { Budget } from '../cel/cost.js';
import { compileExpression, type Expression } from '../cel/expression.js';
import { listValue } from '../cel/values.js';
import type { FileTree } from '../package/files.js';
import { readPackage } from '../package/package.js';

const COST = 10_000_000;

const compiled = new LRUCache<string, Expression<'resources'>>({
  max: 32,
  memoMethod: (source) => compileExpression(source, ['resources']),
});

/** Throws `ExpressionError` for a source that doesn't compile, as the test does where it fails. */
export function packageTest(source: string): (files: FileTree) => boolean {
  const expression = compiled.memo(source);
  return (files) => {
    const resources = listValue(readPackage(files).resources.map(({ root }) => root));
    return expression.test({ resources }, new Budget(COST));
  };
}
