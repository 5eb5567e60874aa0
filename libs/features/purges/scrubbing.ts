/** Reports quote the files that they are about, so a purge goes through them too. */
import { linesOf } from '#core/secrets/copies.js';
import { SHORT } from '#core/secrets/messages.js';
import { isExactNumber, numberText, parseJson, printJson } from '#json/numbers.js';

/** It gives a JSON value without what was purged. */
export type Rewrite = <Value>(value: Value) => Value;

export const PURGED = '(purged)';
/** Reports and operations hold values from files in these members. */
const VALUES =
  /^(base|upstream|local|before|after|removed|added|value|placeholders|config|configMap)$/;

/** The rewrite takes out what these texts hold, and all that findings say of these files. */
export function scrubbing(texts: readonly string[], paths: readonly string[] = []): Rewrite {
  const lines = new Set(texts.flatMap(linesOf));
  const whole = [...lines].join('\n');
  const isQuoted = (text: string): boolean =>
    linesOf(text).some((line) => (line.length < SHORT ? lines.has(line) : whole.includes(line)));
  const scrub = (value: unknown, isValue: boolean): unknown => {
    if (Array.isArray(value)) return value.map((each) => scrub(each, isValue));
    if (isExactNumber(value)) return isValue && isQuoted(numberText(value)) ? PURGED : value;
    if (typeof value !== 'object' || value === null)
      return isValue && isQuoted(String(value)) ? PURGED : value;
    const { file, ref } = value as { file?: unknown; ref?: unknown };
    const isElsewhere = typeof file === 'string' && !paths.includes(file);
    // A revision's `upstream` is a link, and no value.
    if (isValue ? ref !== undefined && 'id' in value : isElsewhere) return value;
    const members = Object.entries<unknown>({ ...value }).map(([key, member]) => {
      if (isValue || key !== 'message' || typeof member !== 'string')
        return [key, scrub(member, isValue || VALUES.test(key))];
      const isAbout = file !== undefined || paths.some((path) => member.includes(`${path}:`));
      return [key, isAbout ? PURGED : member];
    });
    return Object.fromEntries(members);
  };
  return <Value>(value: Value) => scrub(value, false) as Value;
}

/** A package's own value in a bulk update may be JSON, or a list of settings. It goes as a whole. */
export function scrubbedValues(values: object, rewrite: Rewrite): Record<string, string> {
  const scrubbed = (text: string): string => {
    const parsed = [text, ...text.split(', ')].map(jsonOrText);
    const parts = [text, ...text.split(/, |=/), ...parsed];
    return printJson(rewrite({ value: parts }).value) === printJson(parts) ? text : PURGED;
  };
  const entries = Object.entries(values) as [string, string][];
  return Object.fromEntries(entries.map(([name, text]) => [name, scrubbed(text)]));
}

function jsonOrText(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}
