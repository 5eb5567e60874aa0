/** Recognises a copy of a file that leaked, though a clone has marked, rendered or edited it. */
import { unlessRefused } from '../errors.js';
import { mayHoldResources } from '../package/package.js';
import { parseLeniently } from '../yaml/parse.js';
import { decodeText, encodeText, PLAIN_TEXT } from '../yaml/text.js';
import { secretsIn } from './values.js';

/** A comment, or a key's `-----BEGIN` line, is the same in files that have nothing else in common. */
export function linesOf(text: string): string[] {
  const lines = text.split('\n').map((line) => line.trim());
  return lines.filter((line) => /\w/.test(line) && !/^(#|-----)/.test(line));
}

export function textOf(bytes: Uint8Array): string {
  return decodeText(bytes)?.text ?? Buffer.from(bytes).toString();
}

export function secretValuesOf(path: string, bytes: Uint8Array): string[] {
  if (!mayHoldResources(path) || !textOf(bytes).includes('ecret')) return [];
  const documents = unlessRefused(() => parseLeniently(bytes, path))?.documents ?? [];
  return documents.flatMap(({ root }) => secretsIn(root).map(({ text }) => text)).filter(Boolean);
}

/** What a file can give away: its Secrets' values, or else its lines. A binary file has none. */
export function valuesOf(path: string, bytes: Uint8Array): string[] {
  const values = secretValuesOf(path, bytes);
  return values.length > 0 ? values : linesOf(decodeText(bytes)?.text ?? '');
}

/** A Secret's `data` holds its values in base64. */
export function spellingsOf(value: string): string[] {
  return [value, Buffer.from(value, 'base64').toString()];
}

/** Tells whether a file holds one of the texts, as it is or encoded in a Secret's `data`. */
export function holdsAny(path: string, bytes: Uint8Array, texts: readonly string[]): boolean {
  return [textOf(bytes), ...secretValuesOf(path, bytes).flatMap(spellingsOf)].some((it) =>
    texts.some((text) => it.includes(text)),
  );
}

/** Throws `INVALID_YAML` where what is left would not parse. */
export function withoutText(path: string, bytes: Uint8Array, text: string): Uint8Array {
  const { form = PLAIN_TEXT } = decodeText(bytes) ?? {};
  const left = encodeText({ text: textOf(bytes).replaceAll(text, 'purged'), form });
  if (mayHoldResources(path)) parseLeniently(left, path);
  return left;
}
