/** Files that hold no resources: text by line, anything else whole. */
import { createHash } from 'node:crypto';
import { EngineError, refusal } from '../errors.js';
import { sameBytes, sameFile, type PackageFile } from '../package/files.js';
import { mayHoldResources, yamlOf } from '../package/package.js';
import { decodeText, encodeText, PLAIN_TEXT } from '../yaml/text.js';
import { reasonFor, type Ledger } from './ledger.js';
import { eachSide, pick, type Three } from './sides.js';
import { mergeText } from './text.js';

export type Files = Three<PackageFile | undefined>;

/** A file as reports show it. */
export function fileValue(file: PackageFile | undefined): string | undefined {
  if (!file) return undefined;
  const decoded = decodeText(file.bytes);
  if (decoded)
    return decoded.form.finalLineBreak ? decoded.text : decoded.text.replace(/\r?\n$/, '');
  return `(${file.bytes.length} bytes, sha256 ${createHash('sha256').update(file.bytes).digest('hex')})`;
}

export function withExecutable(file: PackageFile, files: Files): PackageFile {
  const { base, upstream, local } = eachSide(files, (each) => each?.executable);
  // Of two new files, the one that can run was made so on purpose.
  const before = base ?? false;
  const executable = pick({ base: before, upstream: upstream ?? before, local: local ?? before });
  return executable === file.executable ? file : { bytes: file.bytes, executable };
}

function parses(path: string, file: PackageFile): boolean {
  try {
    yamlOf(path, file);
    if (path.endsWith('.json')) JSON.parse(decodeText(file.bytes)?.text ?? '');
    return true;
  } catch (error) {
    if (error instanceof EngineError || error instanceof SyntaxError) return false;
    throw error;
  }
}

/** The merged file, or why there is none. */
function mergeContent(
  path: string,
  files: Files,
  upstream: PackageFile,
  local: PackageFile,
): PackageFile | string {
  if (sameBytes(files.base, upstream) || sameBytes(upstream, local)) return local;
  if (sameBytes(files.base, local)) return upstream;
  const [before, theirs, ours] = [
    files.base?.bytes ?? new Uint8Array(),
    upstream.bytes,
    local.bytes,
  ].map(decodeText);
  if (!before || !theirs || !ours) return `a binary file ${reasonFor(files)}`;
  const text = mergeText({ base: before.text, upstream: theirs.text, local: ours.text });
  if (text === undefined)
    return files.base ? 'both sides changed the same lines' : reasonFor(files);
  const finalLineBreak = pick(
    eachSide({ base: before, upstream: theirs, local: ours }, ({ form }) => form.finalLineBreak),
  );
  const merged = {
    bytes: encodeText({ text, form: { ...ours.form, finalLineBreak } }),
    executable: local.executable,
  };
  const breaks =
    mayHoldResources(path) &&
    !parses(path, merged) &&
    (parses(path, local) || parses(path, upstream));
  return breaks
    ? "with both sides' changes the file would not parse, or would repeat a key"
    : merged;
}

export function mergeOtherFile(
  path: string,
  files: Files,
  ledger: Ledger,
): PackageFile | undefined {
  const { base, upstream, local } = files;
  if (sameFile(base, upstream)) return local;
  if (sameFile(base, local) || (!upstream && !local)) return upstream;
  const merged = upstream && local ? mergeContent(path, files, upstream, local) : reasonFor(files);
  if (typeof merged !== 'string') return withExecutable(merged, files);

  const choice = ledger.decide({
    identity: path,
    file: path,
    reason: merged,
    values: eachSide(files, fileValue),
  });
  if (typeof choice === 'string') {
    const chosen = files[choice];
    return chosen && upstream && local ? withExecutable(chosen, files) : chosen;
  }
  if (choice.value === undefined) return undefined;
  if (typeof choice.value === 'string') {
    const form = (local && decodeText(local.bytes)?.form) ?? PLAIN_TEXT;
    const text = form.byteOrderMark ? choice.value.replace(/^\uFEFF/, '') : choice.value;
    const bytes = encodeText({ text, form: { ...form, finalLineBreak: true } });
    return withExecutable({ bytes, executable: false }, files);
  }
  throw refusal('INVALID_RESOLUTION', [
    { severity: 'error', file: path, message: "a file's value must be its text" },
  ]);
}
