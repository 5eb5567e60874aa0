/** The local side of a conflict is a site's own value, so sites with the same conflict read alike. */
import { parseJson, printJson } from '#json/numbers.js';
import type { Conflict } from '../merge/outcome.js';
import type { Json } from '../yaml/json.js';
import { MASK } from '../yaml/masked-text.js';
import type { Difference } from './differences.js';

/** A package's `values` have the local side under this name, as JSON. */
export function localName({ id }: Pick<Conflict, 'id'>): string {
  return `local.${id}`;
}

export function localPlaceholder(conflict: Pick<Conflict, 'id'>): string {
  return `\${${localName(conflict)}}`;
}

/** `value` is a member's. One that holds a mask or was purged stays in the table. */
export function withLocal(conflict: Conflict, value: string): Conflict {
  if (value.includes(MASK)) return conflict;
  try {
    return { ...conflict, local: parseJson(value) as Json };
  } catch {
    return conflict;
  }
}

function isAt({ resource, path = '' }: Difference, conflict: Conflict): boolean {
  const outer = conflict.path ?? '';
  return resource === conflict.resource && (outer.startsWith(path) || path.startsWith(outer));
}

/** Tells whether a difference takes away just the local side, which `local` gives as it is shown. */
export function removesLocal(difference: Difference, conflict: Conflict, local: Json): boolean {
  const { kind, file, removed } = difference;
  if (removed === undefined) return false;
  if (!(file ? file === conflict.file : isAt(difference, conflict))) return false;
  if (kind === 'lines' && Array.isArray(removed))
    return (
      typeof local === 'string' && (removed as string[]).join('\n') === local.replace(/\n$/, '')
    );
  return [removed, ...(kind === 'item' ? [[removed]] : [])].some(
    (each) => printJson(each) === printJson(local),
  );
}

/** It follows the wording of `maskedChanges` in revision/report.ts. */
const KEPT = /^(.*?, but (?:an override keeps|\S+ put) )(.*)(?=\. Remove its line| back\. Change)/s;

/** Replaces the value that stayed, in a masked change's message. `cause` is the text before it. */
export function withKeptValue(
  message: string,
  replace: (kept: string, cause: string) => string,
): string {
  return message.replace(KEPT, (_, cause: string, kept: string) => cause + replace(kept, cause));
}
