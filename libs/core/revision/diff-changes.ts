import type { Change } from '../merge/outcome.js';
import type { FileDiff } from './tasks.js';

/** Gives a diff as one list, of the finest changes that it knows. */
export function changesOf(files: readonly FileDiff[]): Change[] {
  return files.flatMap(({ file, change, executable, resources }): Change[] => {
    const within = resources.flatMap(({ resource, change, fields, content }): Change[] =>
      change === 'changed' && fields.length > 0
        ? fields.map((field) => ({ file, resource, ...field }))
        : [{ file, resource, change, ...(content !== undefined && { after: content }) }],
    );
    return within.length === 0 || executable !== undefined ? [{ file, change }, ...within] : within;
  });
}
