/** The one way from nodes to text: edits are spliced in, and every other byte stays. */
import { EngineError, refusal } from '../errors.js';
import {
  NEW_FRAME,
  type Frame,
  type ParsedYaml,
  type YamlDocument,
  type YamlFile,
} from './document.js';
import { sameValue } from './equality.js';
import { commentsIn, withLineBreak } from './lines.js';
import { scalar, slotsOf, type Node, type NodeOrigin, type Slot, type SourceText } from './node.js';
import { Output, type FileStyle } from './output.js';
import { parseLeniently } from './parse.js';
import { isBlockCollection, printBlock } from './print-block.js';
import { printInline } from './print-flow.js';
import { encodeText, lineBreakOf, PLAIN_TEXT } from './text.js';

/** How far the first nested map or list under `node` stands from its key. */
function indentationOf(node: Node | undefined, kind: 'map' | 'list'): number | undefined {
  if (!isBlockCollection(node)) return undefined;
  for (const { value, origin } of slotsOf(node)) {
    if (!origin || origin.properties?.alias !== undefined || !isBlockCollection(value)) continue;
    const isNested = node.kind === 'map' && value.kind === kind && value.origin !== undefined;
    const step = isNested ? value.origin.column - origin.column : indentationOf(value, kind);
    if (step !== undefined) return step;
  }
  return undefined;
}

/** The text whose bytes a document keeps. */
function homeOf({ block, source }: Frame): SourceText | undefined {
  return block?.source ?? source;
}

function ownOrigin({ root: { origin }, frame }: YamlDocument): NodeOrigin | undefined {
  return origin?.source === homeOf(frame) ? origin : undefined;
}

function fileStyleOf(document: YamlDocument, file: YamlFile, isJson: boolean): FileStyle {
  const { source } = document.frame;
  const own = ownOrigin(document)?.parsed;
  const step = (kind: 'map' | 'list'): number | undefined => {
    let found = indentationOf(own, kind);
    // A few neighbours are enough, and keep a file of thousands of documents linear.
    for (const { root } of file.documents.slice(0, 8))
      found ??= indentationOf(root.origin?.parsed, kind);
    return found;
  };
  const first = own && slotsOf(own)[0]?.origin;
  let listStep: { value: number | undefined } | undefined;
  return {
    mapStep: (first?.inFlow && first.ownLine ? first.column : step('map')) || 2,
    get listStep() {
      return (listStep ??= { value: step('list') }).value;
    },
    json: isJson || (first?.inFlow === true && source?.text[first.keyStart] === '"'),
    lineBreak: source ? lineBreakOf(source.text) : file.form.lineBreak,
  };
}

function printDocument(document: YamlDocument, file: YamlFile, isJson: boolean): string {
  const { root, frame } = document;
  const origin = ownOrigin(document);
  if (origin?.parsed === root && !(isJson && isBlockCollection(root))) {
    const text = frame.above + origin.source.text.slice(origin.start, origin.end) + frame.below;
    return inLineBreaksOf(file, text, frame.source?.text);
  }
  const out = new Output(homeOf(frame), fileStyleOf(document, file, isJson), !isJson);
  const wasInline = origin !== undefined && !isBlockCollection(origin.parsed);
  if (!isJson || wasInline) out.write(frame.above);
  if (isBlockCollection(root) && !out.fileStyle.json) {
    out.endLine();
    printBlock(out, root, origin && !wasInline ? origin.column : 0);
    out.writeTrivia(frame.below, 0);
  } else {
    const previous = wasInline ? origin.parsed : undefined;
    printInline(out, root, { indent: '', previous, inFlow: true, isTall: true });
    if (!wasInline) out.endLine();
    if (!isJson || wasInline) out.write(frame.below);
  }
  out.endLine();
  return inLineBreaksOf(file, out.text, frame.source?.text);
}

/** Converts a document that came from a file with other line breaks. */
function inLineBreaksOf(file: YamlFile, text: string, source: string | undefined): string {
  const isSame = source === undefined || lineBreakOf(source) === file.form.lineBreak;
  return isSame ? text : withLineBreak(text, file.form.lineBreak);
}

/** Nothing checks this text: call `printYaml`, which does. */
export function splicedText(file: YamlFile, isJson: boolean): string {
  let text = file.preamble;
  file.documents.forEach((document, index) => {
    const { separator, source } = document.frame;
    let marker = separator === '' ? '' : inLineBreaksOf(file, separator, source?.text);
    if (index > 0) marker ||= `---${file.form.lineBreak}`;
    else if (commentsIn(marker) === '') marker = '';
    const opening = marker || (index === 0 ? file.preamble : '');
    const sharesLine = opening !== '' && !opening.endsWith('\n');
    const needsBreak =
      sharesLine && (isBlockCollection(document.root) || document.frame.above !== '');
    text +=
      marker + (needsBreak ? file.form.lineBreak : '') + printDocument(document, file, isJson);
  });
  return text + file.trailer;
}

/** The same values and comments with no layout to keep, in the safest syntax. */
function withoutLayout(node: Node): Node {
  const plain = <S extends Slot>(slot: S): S => ({
    ...slot,
    value: withoutLayout(slot.value),
    origin: undefined,
  });
  if (node.kind === 'map')
    return { ...node, entries: node.entries.map(plain), flow: false, origin: undefined };
  if (node.kind === 'list')
    return { ...node, items: node.items.map(plain), flow: false, origin: undefined };
  const needsQuotes = typeof node.value === 'string' && node.value.includes('\n');
  return needsQuotes ? scalar(node.value, 'double') : { ...node, origin: undefined };
}

const LAYOUT_LOST =
  'the edit could not be made in place, so the edited documents were written afresh: their values and comments are kept, but not their layout';

export interface PrintedFile {
  readonly bytes: Uint8Array;
  /** What those bytes parse to. */
  readonly parsed: ParsedYaml;
  /** The caller must tell the user this: the splice failed, and the edited documents lost their layout. */
  readonly warning?: string;
}

/** The file, or why it doesn't read back. */
function printChecked(file: YamlFile, path: string): PrintedFile | string {
  const bytes = encodeText({ text: splicedText(file, path.endsWith('.json')), form: file.form });
  try {
    const parsed = parseLeniently(bytes, path);
    if (parsed.misleading && !file.misleading) return parsed.misleading.message;
    const isFaithful =
      parsed.documents.length === file.documents.length &&
      parsed.documents.every(({ root }, index) => sameValue(root, file.documents[index]?.root));
    return isFaithful ? { bytes, parsed } : 'a value would change';
  } catch (error) {
    if (error instanceof EngineError && error.code === 'INVALID_YAML')
      return error.results[0]?.message ?? error.message;
    throw error;
  }
}

/**
 * The text is read back before it is trusted. Should a splice ever change a value, the edited
 * documents are written afresh, which gives up their layout and keeps their values and comments.
 */
export function printYaml(file: YamlFile, path: string): PrintedFile {
  const spliced = printChecked(file, path);
  if (typeof spliced !== 'string') return spliced;
  const onlyComments = (text: string): string =>
    commentsIn(text) && commentsIn(text) + file.form.lineBreak;
  const documents = file.documents.map(({ root, frame }) =>
    ownOrigin({ root, frame })?.parsed === root
      ? { root, frame }
      : {
          root: withoutLayout(root),
          frame: { ...frame, above: onlyComments(frame.above), below: onlyComments(frame.below) },
        },
  );
  const fresh = printChecked({ ...file, documents }, path);
  if (typeof fresh !== 'string') return { ...fresh, warning: LAYOUT_LOST };
  // This happens with a key of more than 1,024 characters.
  const message = `the file can't be written so that it reads back the same: ${fresh}`;
  throw refusal('INVALID_YAML', [{ severity: 'error', file: path, message }]);
}

/** A node alone as a YAML document, with its comments. */
export function printNode(node: Node): string {
  const documents = [{ root: node, frame: NEW_FRAME }];
  return splicedText({ form: PLAIN_TEXT, preamble: '', documents, trailer: '' }, false);
}
