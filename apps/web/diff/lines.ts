import { diffWordsWithSpace, parsePatch, structuredPatch, type StructuredPatchHunk } from 'diff';
import { parse, stringify } from 'yaml';
import { WITH_SPELLINGS } from '#json/yaml.js';

export interface Line {
  readonly kind: 'same' | 'added' | 'removed' | 'gap' | 'note';
  readonly text: string;
  readonly before?: number;
  readonly after?: number;
  /** The text in pieces, where it replaces a similar line. The odd ones differ. */
  pieces?: string[];
}

/** A field's value as it would stand in a file, where `"1"` and `1` differ. */
export function yamlOf(value: unknown): string {
  return stringify(value, { ...WITH_SPELLINGS, lineWidth: 0, compat: 'yaml-1.1' }).replace(
    /\n$/,
    '',
  );
}

export function valueOf(yaml: string): unknown {
  return parse(yaml, WITH_SPELLINGS);
}

function markWords(removed: Line, added: Line): void {
  const parts = diffWordsWithSpace(removed.text, added.text, { maxEditLength: 12 }) ?? [];
  if (!parts.some((part) => !part.added && !part.removed && part.value.trim())) return;
  for (const [line, other] of [
    [removed, 'added'],
    [added, 'removed'],
  ] as const) {
    line.pieces = parts
      .filter((part) => !part[other])
      .flatMap((part) => (part.added || part.removed ? ['', part.value] : [part.value, '']));
  }
}

/** Pairs a run of removed lines with as many added ones after it. */
function markReplacements(lines: readonly Line[]): void {
  const runFrom = (start: number, kind: Line['kind']): number => {
    let end = start;
    while (lines[end]?.kind === kind) end++;
    return end - start;
  };
  for (let at = 0; at < lines.length;) {
    const size = runFrom(at, 'removed');
    if (size > 0 && size === runFrom(at + size, 'added')) {
      for (let each = at; each < at + size; each++) markWords(lines[each]!, lines[each + size]!);
    }
    at += Math.max(size, 1);
  }
}

function linesOf(hunks: readonly StructuredPatchHunk[]): Line[] {
  const lines = hunks.flatMap((hunk): Line[] => {
    let { oldStart: before, newStart: after } = hunk;
    const gap: Line[] = before > 1 && after > 1 ? [{ kind: 'gap', text: '⋯' }] : [];
    return gap.concat(
      hunk.lines.map((line): Line => {
        const text = line.slice(1);
        if (line.startsWith('+')) return { kind: 'added', text, after: after++ };
        if (line.startsWith('-')) return { kind: 'removed', text, before: before++ };
        if (line.startsWith('\\')) return { kind: 'note', text: text.trim() };
        return { kind: 'same', text, before: before++, after: after++ };
      }),
    );
  });
  markReplacements(lines);
  return lines;
}

export function linesOfPatch(patch: string): Line[] {
  return linesOf(parsePatch(patch).flatMap(({ hunks }) => hunks));
}

/** Either text may be absent. Two that differ too much to compare quickly are shown whole. */
export function linesBetween(before: string | undefined, after: string | undefined): Line[] {
  const ended = (text?: string): string => (text === undefined ? '' : `${text}\n`);
  const options = { context: 3, maxEditLength: 500 };
  const patch = structuredPatch('', '', ended(before), ended(after), '', '', options);
  const signed = (sign: string, text?: string): string[] =>
    text?.split('\n').map((line) => sign + line) ?? [];
  const lines = [...signed('-', before), ...signed('+', after)];
  return linesOf(patch?.hunks ?? [{ oldStart: 1, newStart: 1, oldLines: 0, newLines: 0, lines }]);
}
