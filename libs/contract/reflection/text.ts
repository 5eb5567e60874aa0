import { itemOf, kindOf, type Field } from './field.js';

/**
 * A field's value from the text of a query parameter or a flag; a list takes one text an item.
 * Text that doesn't fit stays text, for the schema to refuse in its own words.
 */
export function fromText(field: Field, text: string | readonly string[]): unknown {
  const item = itemOf(field, 'input');
  if (item) return [text].flat().map((each) => fromText(item, each));
  if (typeof text !== 'string' || kindOf(field) === 'string') return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** The texts that `fromText` reads as this value. */
export function toTexts(field: Field | undefined, value: unknown): string[] {
  const item = field && itemOf(field, 'input');
  if (item && Array.isArray(value)) return value.flatMap((each) => toTexts(item, each));
  const isPlain = typeof value === 'string' && (!field || kindOf(field) === 'string');
  return [isPlain ? value : JSON.stringify(value)];
}
