/** The API carries a UTF-16 file as base64. The editor shows its text, and saves it as UTF-16 again. */
import type { File } from '#contract/revisions.js';

/** The byte order mark tells which it is. */
function utf16Of(file: File | undefined): 'utf-16le' | 'utf-16be' | undefined {
  if (!file?.encoding) return undefined;
  const mark = atob(file.content.slice(0, 4)).slice(0, 2);
  return mark === '\xff\xfe' ? 'utf-16le' : mark === '\xfe\xff' ? 'utf-16be' : undefined;
}

/** Returns nothing for a file that is not text. */
export function textOf(file: File): string | undefined {
  if (!file.encoding) return file.content;
  const encoding = utf16Of(file);
  if (!encoding) return undefined;
  try {
    const bytes = Uint8Array.from(atob(file.content), (character) => character.charCodeAt(0));
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}

/** The file keeps the encoding of the one that it replaces. */
export function fileOf(path: string, text: string, replaced: File | undefined): File {
  const encoding = utf16Of(replaced);
  if (!encoding) return { path, content: text };
  const bytes = `\uFEFF${text}`.replace(/[^]/g, (unit) => {
    const [high, low] = [unit.charCodeAt(0) >> 8, unit.charCodeAt(0) & 0xff];
    return encoding === 'utf-16le'
      ? String.fromCharCode(low, high)
      : String.fromCharCode(high, low);
  });
  return { path, content: btoa(bytes), encoding: 'base64' };
}
