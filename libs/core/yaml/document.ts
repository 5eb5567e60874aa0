import type { Finding } from '../findings.js';
import type { MapNode, Node, PlacedBlock, Slot, SourceText } from './node.js';
import type { TextForm } from './text.js';

/** The text around a document's root, as written. */
export interface Frame {
  /** The document keeps the layout of this text. A new document has none. */
  readonly source: SourceText | undefined;
  /** The root's offsets count from this part of `source`, where it is a block. */
  readonly block?: PlacedBlock;
  /** The `---` before it, with any empty documents; `''` for a file's first. */
  readonly separator: string;
  readonly above: string;
  readonly below: string;
  /** Where the root stands if it is an item of a List. The comments around it are in this frame. */
  readonly within?: { readonly wrapper: Wrapper; readonly slot: Slot };
  /** The `sops` map of its file, if SOPS encrypted that. */
  readonly seal?: Node;
}

/** A List, whose items count as documents. */
export interface Wrapper {
  readonly file: string;
  readonly root: MapNode;
  readonly frame: Frame;
  /** This is the List's index among the file's documents. A nested or moved List has none. */
  readonly position: number | undefined;
}

export const NEW_FRAME: Frame = { source: undefined, separator: '', above: '', below: '' };

export interface YamlDocument {
  readonly root: Node;
  readonly frame: Frame;
}

export interface YamlFile {
  readonly form: TextForm;
  /** What stands before the first document, up to and with its `---`. */
  readonly preamble: string;
  /** Empty and comment-only documents are no documents: their text is in the frames. */
  readonly documents: readonly YamlDocument[];
  /** What follows the last document, from its `---` or `...` on. */
  readonly trailer: string;
  /** The first character that a person or Kubernetes would read otherwise than we do. */
  readonly misleading?: Finding;
}

export interface ParsedYaml extends YamlFile {
  /** Counts the file's values as the limits do. */
  readonly values: number;
  /** How often a key stands again with the same value, and was read once. */
  readonly repeatedKeys: number;
}
