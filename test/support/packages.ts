import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';

export { treeOf } from '../../bench/workload.js';

export function textsOf(tree) {
  return Object.fromEntries(
    [...tree].map(([name, { bytes }]) => [name, Buffer.from(bytes).toString()]),
  );
}

/** The texts of the files below a folder of the repository, such as `examples/webapp/v1`. */
export function textsIn(folder) {
  const root = path.resolve(import.meta.dirname, '../..', folder);
  const names = readdirSync(root, { recursive: true, encoding: 'utf8' }).sort();
  return Object.fromEntries(
    names
      .filter((name) => statSync(path.join(root, name)).isFile())
      .map((name) => [name, readFileSync(path.join(root, name), 'utf8')]),
  );
}
