import { indent, table } from '../../output.js';

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Any value as a table's cell. A link to a revision shows as its ref. */
export function cell(value: unknown): string {
  if (value === undefined || value === null || value === '') return '-';
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (Array.isArray(value)) return cell(value.map(cell).join(', '));
  if (!isRecord(value)) return typeof value === 'string' ? value : JSON.stringify(value);
  if (typeof value.ref === 'string') return value.ref;
  return cell(Object.entries(value).map(([key, member]) => `${key}=${cell(member)}`));
}

/** A field's value in a change or a conflict, where `"1"` and `1` differ. */
export function brief(value: unknown): string {
  if (value === undefined) return '(absent)';
  const text = JSON.stringify(value);
  return text.length > 72 ? `${text.slice(0, 71)}…` : text;
}

export function listLines(items: readonly unknown[], columns?: readonly string[]): string[] {
  const rows = items.map((item) => (isRecord(item) ? item : { value: item }));
  if (rows.length === 0) return ['Nothing found.'];
  const keys = columns ?? [...new Set(rows.flatMap((row) => Object.keys(row)))];
  return table([
    keys.map((key) => key.replace(/[A-Z]/g, ' $&').toUpperCase()),
    ...rows.map((row) => keys.map((key) => cell(row[key]))),
  ]);
}

export function recordLines(value: unknown): string[] {
  if (!isRecord(value)) return [cell(value)];
  return table(Object.entries(value).map(([key, member]) => [`${key}:`, cell(member)]));
}

/** A titled block, or nothing where it has no lines. */
export function section(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ['', `${title}:`, ...indent(lines)];
}
