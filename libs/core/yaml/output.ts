/** What the block and flow printers share: the text so far, the layout to follow, the anchors. */
import { sameContent, sameValue } from './equality.js';
import { mergedEntries } from './layout.js';
import { splitLines } from './lines.js';
import {
  entryAt,
  type Entry,
  type MapNode,
  type Node,
  type NodeOrigin,
  type Slot,
  type SlotOrigin,
  type SourceText,
} from './node.js';
import { isPartOf } from './origin.js';

export interface FileStyle {
  /** How far a nested map's keys stand from its own key. */
  readonly mapStep: number;
  /** A list's dashes stand this far from its key. It is unknown where the file shows no list. */
  readonly listStep: number | undefined;
  /** The file uses only quoted keys, double-quoted strings and brackets. */
  readonly json: boolean;
  readonly lineBreak: string;
}

interface OpenScalar {
  readonly column: number;
  /** The scalar has the header `|+`, which takes the blank lines after it. */
  readonly keepsBlanks: boolean;
}

/** Tells whether an anchor's value can still stand for a place's. A comment made at that place needs room of its own. */
function holdsAsBefore(anchored: Node | undefined, value: Node, parsed: Node | undefined): boolean {
  return value === parsed ? sameValue(anchored, value) : sameContent(anchored, value);
}

export class Output {
  text = '';
  atLineStart = true;
  /** The block scalar that the text ends with: it would swallow a comment as deep as its lines. */
  openScalar: OpenScalar | undefined;
  private readonly anchors = new Map<string, Node>();
  private expanding = 0;

  constructor(
    /** The text whose bytes are kept. Slots from any other are laid out by `fileStyle`. */
    private readonly home: SourceText | undefined,
    readonly fileStyle: FileStyle,
    readonly allowsComments: boolean,
  ) {}

  write(text: string): void {
    if (text === '') return;
    this.text += text;
    this.atLineStart = text.charCodeAt(text.length - 1) === 10;
    this.openScalar = undefined;
  }

  copy(origin: SlotOrigin, start: number, end: number): void {
    this.write(origin.source.text.slice(start, end));
  }

  endLine(): void {
    if (!this.atLineStart) this.write(this.fileStyle.lineBreak);
  }

  homeOrigin(slot: Slot, inFlow: boolean): SlotOrigin | undefined {
    const { origin } = slot;
    return origin?.inFlow === inFlow && this.isHome(origin) ? origin : undefined;
  }

  isHome(origin: SlotOrigin | NodeOrigin | undefined): boolean {
    return origin !== undefined && isPartOf(origin.source, this.home);
  }

  /** Whole blank and comment lines, kept from becoming part of a block scalar above them. */
  writeTrivia(lines: string, column: number): void {
    const open = this.openScalar;
    if (lines === '') return;
    if (!open) return this.write(lines);
    const [, blanks = '', indent = '', rest = ''] =
      /^((?:[ \t]*\r?\n)*)( *)([^]*)$/.exec(lines) ?? [];
    const tooLong = new RegExp(`^(?: {${open.column}}[ \\t]+|\\t[ \\t]*)`, 'gm');
    if (!open.keepsBlanks) this.write(blanks.replace(tooLong, ''));
    this.write(indent.length < open.column ? indent + rest : ' '.repeat(column) + rest);
    if (rest === '') this.openScalar = open;
  }

  /**
   * Comment lines at `indent`. Those that `written` already holds keep the blank lines before them,
   * and their own bytes too if `keepsBytes`.
   */
  commentLines(comments: string, written: string, indent: string, keepsBytes: boolean): string {
    const { lineBreak } = this.fileStyle;
    const old: { comment: string; text: string }[] = [];
    let [leading, blanks]: [string | undefined, string] = [undefined, ''];
    for (const line of splitLines(written)) {
      const comment = /#[^\r\n]*/.exec(line)?.[0].trimEnd();
      if (comment === undefined) {
        if (/^\s*\n$/.test(line)) blanks += keepsBytes ? line : lineBreak;
        continue;
      }
      const text = keepsBytes && /^\s*#/.test(line) ? line : indent + comment + lineBreak;
      old.push({ comment, text: leading === undefined ? text : blanks + text });
      [leading, blanks] = [leading ?? blanks, ''];
    }
    if (comments === '' || !this.allowsComments) return leading ?? blanks;
    const lines = comments.split('\n').map((comment) => {
      const at = old.findIndex((line) => line.comment === comment);
      return at < 0 ? indent + comment + lineBreak : old.splice(0, at + 1).at(-1)?.text;
    });
    return leading === undefined ? blanks + lines.join('') : leading + lines.join('') + blanks;
  }

  /** The spaces and comment that end a slot's line. */
  tail(slot: Slot, home: SlotOrigin | undefined): string {
    const { origin, inline } = slot;
    const written = origin?.source.text.slice(origin.tailStart, origin.tailEnd) ?? '';
    if (home && inline === home.parsed?.inline) return written;
    if (inline === '' || !this.allowsComments) return '';
    return (/^[ \t]+(?=#)/.exec(written)?.[0] ?? ' ') + inline.replaceAll(/\r?\n/g, ' ');
  }

  /** The slot's `*alias`, while its anchor still holds what the slot does. */
  aliasFor(slot: Slot): string | undefined {
    const { origin, value } = slot;
    const name = origin?.properties?.alias;
    if (name === undefined) return undefined;
    const target = this.anchors.get(name);
    return target && holdsAsBefore(target, value, origin?.parsed?.value) ? `*${name}` : undefined;
  }

  /** Tells whether an anchor from another text can come along without hiding one of this text's. */
  private isFree(anchor: string): boolean {
    return (
      !this.fileStyle.json && !this.anchors.has(anchor) && !this.home?.text.includes(`&${anchor}`)
    );
  }

  /** Prints a slot's value by `print`, which is given its anchor and tag, each after a space. */
  withProperties(slot: Slot, print: (properties: string, areUnchanged: boolean) => void): void {
    const { origin, value } = slot;
    if (!origin?.properties) return print('', true);
    const { alias, anchor, tag } = origin.properties;
    const hasRoom = this.isHome(origin) || (anchor !== undefined && this.isFree(anchor));
    const keptAnchor = hasRoom && this.expanding === 0 ? anchor : undefined;
    // `!!str` and its like would change what a new value means; a custom tag is the user's.
    const isCustom = tag !== undefined && /^![^!<]/.test(tag);
    const keptTag = isCustom || (this.isHome(origin) && value === origin.parsed?.value);
    const properties = (keptAnchor ? ` &${keptAnchor}` : '') + (keptTag && tag ? ` ${tag}` : '');
    this.expanding += Number(alias !== undefined);
    print(properties, alias === undefined && keptAnchor === anchor && (keptTag || !tag));
    this.expanding -= Number(alias !== undefined);
    if (keptAnchor) this.anchors.set(keptAnchor, value);
  }

  /** A map's entries as they are written: with its `<<` key, unless an inherited key was removed. */
  entriesOf(map: MapNode): readonly Entry[] {
    const merge = this.fileStyle.json ? undefined : map.origin?.merge;
    if (!merge) return map.entries;
    const value = this.currentValue(merge.entry);
    const inherited = value && mergedEntries(value);
    if (!value || !inherited || [...inherited.keys()].some((key) => !entryAt(map, key))) {
      return map.entries;
    }
    const original = mergedEntries(merge.entry.value);
    const isInherited = (each: Entry): boolean =>
      !each.origin &&
      each.above + each.inline + each.below === '' &&
      holdsAsBefore(inherited.get(each.key), each.value, original.get(each.key));
    const own = map.entries.filter((each) => !isInherited(each));
    // go-yaml lets a merge key overwrite what stands before it, so new overrides go after it.
    const firstOverride = own.findIndex((each) => !each.origin && inherited.has(each.key));
    const position = firstOverride < 0 ? merge.position : Math.min(merge.position, firstOverride);
    return own.toSpliced(position, 0, { ...merge.entry, value });
  }

  /** What the aliases in a merge key's value stand for now. */
  private currentValue(slot: Slot): Node | undefined {
    const alias = slot.origin?.properties?.alias;
    const { value } = slot;
    if (alias !== undefined) {
      const target = this.anchors.get(alias);
      return target?.kind === value.kind ? target : undefined;
    }
    if (value.kind !== 'list') return value;
    const items = value.items.flatMap((each) => {
      const current = this.currentValue(each);
      return current ? [{ ...each, value: current }] : [];
    });
    return items.length === value.items.length ? { ...value, items } : undefined;
  }
}
