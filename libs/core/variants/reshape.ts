import type { Finding } from '../findings.js';
import { sameFile } from '../package/files.js';
import type { EngineTasks, Rendered, TaskContext } from '../revision/tasks.js';
import { reshaped, type Lineage, type Reshape } from './shape.js';

export function withWarnings<Output extends Rendered>(
  output: Output,
  warnings: readonly Finding[],
): Output {
  return {
    ...output,
    render: { ...output.render, results: [...output.render.results, ...warnings] },
  };
}

/** A variant set's change on top of a clone or a merge. It is held to all that a person's edit is. */
export async function withReshape<Output extends Rendered>(
  engine: EngineTasks,
  input: TaskContext & Lineage & { reshape?: Reshape },
  first: Output,
): Promise<Output> {
  const { reshape, ancestors, definitions, admission, waivers, baseline, sources } = input;
  if (!reshape) return first;
  const { files, kept } = reshaped(first.files, reshape, input);
  const isSame =
    files.size === first.files.size &&
    [...files].every(([path, file]) => sameFile(file, first.files.get(path)));
  const last = isSame
    ? first
    : await engine.write({
        ...{ ancestors, definitions, admission, waivers, baseline, sources },
        files,
        previous: first.files,
        followsFailure: first.render.status === 'Failed',
        priors: [{ files: first.files, blame: first.blame }],
      });
  return withWarnings({ ...first, ...last }, kept);
}
