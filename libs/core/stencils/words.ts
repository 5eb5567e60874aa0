/** The words of packages, and which of them a site may call its own. */
import { STAND_IN_MARK } from '../fields/stand-ins.js';
import { memoise } from '../memoise.js';
import type { FileTree, PackageFile } from '../package/files.js';
import { withoutSuffix } from '../package/name-hash.js';
import { readPackage } from '../package/package.js';
import type { SourceText } from '../yaml/node.js';
import { resolvePlain } from '../yaml/scalar-types.js';
import { decodeText } from '../yaml/text.js';

export const WORD = /[\w-]+/g;
export const NUMBER = /^(0|[1-9]\d{0,8})$/;

const DNS_LABEL = /^[a-z]([a-z\d-]*[a-z\d])?$/;
/** In double quotes, these spell a word that the bytes don't show. */
const ESCAPE = /\\(?:x([\da-f]{2})|u([\da-f]{4})|U([\da-f]{8})|\r?\n[ \t]*|.)/gi;

export function wordsIn(text: string): string[] {
  return text.match(WORD) ?? [];
}

function unescaped(text: string): string {
  return text.replace(ESCAPE, (escape, byte?: string, unit?: string, point?: string) => {
    const code = parseInt(byte ?? unit ?? point ?? '20', 16);
    return escape.includes('\n') ? '' : code < 128 ? String.fromCharCode(code) : ' ';
  });
}

/** Gives a text's words, both as they are written and as a parser may read them. */
export function readableWords(text: string): Set<string> {
  // A CRD repeats most of its lines.
  const lines = [...new Set(text.split('\n'))];
  const escaped = /\\\r?\n/.test(text)
    ? text
    : lines.filter((line) => line.includes('\\')).join('\n');
  return new Set(wordsIn(`${lines.join('\n')}\n${unescaped(escaped)}`));
}

/** A block's words are read once, however many files hold it. */
const wordsOfSource = memoise(({ text, blocks = [] }: SourceText): ReadonlySet<string> => {
  const ends = [0, ...blocks.map(({ source, start }) => start + source.text.length)];
  const words = readableWords(ends.map((end, at) => text.slice(end, blocks[at]?.start)).join(''));
  for (const { source } of blocks) for (const word of wordsOfSource(source)) words.add(word);
  return words;
});

const wordsOfBytes = memoise(({ bytes }: PackageFile) =>
  readableWords(decodeText(bytes)?.text ?? ''),
);

const sourcesIn = memoise(
  (files: FileTree) =>
    new Map(readPackage(files).resources.map(({ file, frame }) => [file, frame.source])),
);

export function wordsOfFile(files: FileTree, path: string): ReadonlySet<string> {
  const source = sourcesIn(files).get(path);
  return source ? wordsOfSource(source) : wordsOfBytes(files.get(path) as PackageFile);
}

export const wordsOfTree = memoise((files: FileTree): ReadonlySet<string> => {
  const words = new Set([...files.keys()].flatMap(wordsIn));
  for (const path of files.keys()) for (const word of wordsOfFile(files, path)) words.add(word);
  return words;
});

/**
 * Tells whether a word is a string in every format, and no hashed name. It is no longer than its
 * stand-in either, so it fits wherever that did.
 */
export function isPlainWord(word: string): boolean {
  return (
    word.length <= STAND_IN_MARK.length &&
    DNS_LABEL.test(word) &&
    [word, `.${word}`].every((text) => resolvePlain(text) === text) &&
    withoutSuffix(word) === word
  );
}
