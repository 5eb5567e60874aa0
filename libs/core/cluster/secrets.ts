/** Keeps a Secret's values out of everything that people and other systems read. */
import type { Json, JsonObject } from '../yaml/json.js';

export const MASK = '***';
export const SECRET_FIELDS = ['data', 'stringData'];
/** kubectl keeps a copy of the whole object in this annotation. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** A value shorter than this is masked only as a whole word, or it would blot out the message. */
const SHORT = 6;

export function isSecret({ apiVersion, kind }: { apiVersion?: Json; kind?: Json }): boolean {
  return kind === 'Secret' && apiVersion === 'v1';
}

function leaves(value: Json | undefined): string[] {
  if (value === undefined || value === null) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(leaves) : [String(value)];
}

/** Each value as a message may quote it: plain or in base64, escaped, or a line at a time. */
function spellings({ data, stringData }: JsonObject): string[] {
  const forms = [
    ...leaves(data).flatMap((text) => [text, Buffer.from(text, 'base64').toString()]),
    ...leaves(stringData).flatMap((text) => [text, Buffer.from(text).toString('base64')]),
  ].flatMap((text) => [text, ...text.split('\n').map((line) => line.trim())]);
  return forms.flatMap((text) => [text, JSON.stringify(text).slice(1, -1)]).filter(Boolean);
}

function maskWord(text: string, word: string): string {
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return text.replace(new RegExp(`(?<![\\w.])${literal}(?!\\w)`, 'g'), MASK);
}

/** A message without the values of those objects that are Secrets. */
export function withoutSecrets(message: string, objects: readonly JsonObject[]): string {
  return [...new Set(objects.filter(isSecret).flatMap(spellings))]
    .sort((a, b) => b.length - a.length)
    .reduce(
      (text, value) =>
        value.length < SHORT ? maskWord(text, value) : text.replaceAll(value, MASK),
      message,
    );
}
