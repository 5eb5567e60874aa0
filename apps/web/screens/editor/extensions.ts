/** CodeMirror, set up for a package's files. */
import { defaultKeymap, historyKeymap, indentWithTab } from '@codemirror/commands';
import { yaml } from '@codemirror/lang-yaml';
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  syntaxHighlighting,
} from '@codemirror/language';
import { lintGutter, lintKeymap } from '@codemirror/lint';
import { searchKeymap } from '@codemirror/search';
import { EditorState, RangeSet, StateEffect, StateField, type Extension } from '@codemirror/state';
import {
  Decoration,
  EditorView,
  gutter,
  GutterMarker,
  highlightActiveLineGutter,
  keymap,
  lineNumbers,
  type DecorationSet,
} from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { pageSettings } from '../../app/page-settings.js';
import { ORIGIN_LOOKS, originOf, type Origin } from '../revisions/origins.js';
import { ownHistory } from './history.js';
import { isYaml, markOf, type LineNote } from './notes.js';

class BlameMarker extends GutterMarker {
  constructor(
    private readonly origin: Origin,
    /** A run of lines with one origin names it once. */
    private readonly isNamed: boolean,
  ) {
    super();
  }

  override toDOM(): Node {
    const { tone, word } = ORIGIN_LOOKS[this.origin.kind];
    const element = document.createElement('div');
    element.dataset.tone = tone;
    element.title = `${word}: ${this.origin.name}`;
    element.textContent = this.isNamed ? this.origin.name : '';
    return element;
  }
}

interface Margins {
  readonly marks: DecorationSet;
  readonly blame: RangeSet<GutterMarker>;
}

export const setNotes = StateEffect.define<readonly LineNote[]>();

const TONES: Partial<Record<string, string>> = {
  locked: 'danger',
  waived: 'success',
  hard: 'warning',
  soft: 'info',
};

function marginsOf({ doc }: EditorState, notes: readonly LineNote[]): Margins {
  const placed = notes
    .filter(({ line }) => line <= doc.lines)
    .sort((a, b) => a.line - b.line)
    .map((note) => ({ ...note, at: doc.line(note.line).from }));
  const marks = placed.flatMap(({ field, at }) => {
    const mark = markOf(field);
    const attributes = { 'data-mark': mark ?? '', 'data-tone': TONES[field.control] ?? 'violet' };
    return mark ? Decoration.line({ attributes }).range(at) : [];
  });
  let above: string | undefined;
  const blame = placed.flatMap(({ origin, at }) => {
    const shown = origin ? originOf(origin) : undefined;
    const isNamed = shown?.name !== above;
    above = shown?.name;
    return shown ? new BlameMarker(shown, isNamed).range(at) : [];
  });
  return { marks: Decoration.set(marks), blame: RangeSet.of(blame) };
}

const margins = StateField.define<Margins>({
  create: () => ({ marks: Decoration.none, blame: RangeSet.of<GutterMarker>([]) }),
  update({ marks, blame }, { effects, changes, state }) {
    const notes = effects.find((effect) => effect.is(setNotes));
    return notes
      ? marginsOf(state, notes.value)
      : { marks: marks.map(changes), blame: blame.map(changes) };
  },
  provide: (field) => EditorView.decorations.from(field, ({ marks }) => marks),
});

const colours = HighlightStyle.define([
  { tag: [tags.propertyName, tags.definition(tags.propertyName)], color: 'var(--accent)' },
  { tag: [tags.string, tags.special(tags.string)], color: 'var(--info)' },
  { tag: [tags.comment, tags.meta, tags.separator, tags.punctuation], color: 'var(--muted)' },
  { tag: [tags.labelName, tags.typeName, tags.keyword], color: 'var(--violet)' },
]);

/** Left alone, CodeMirror would rewrite every line break of a file at its first edit. */
function keepingLineBreaks(text: string): Extension {
  const separator = text.includes('\r\n') ? '\r\n' : '\n';
  return [
    EditorState.lineSeparator.of(separator),
    EditorView.clipboardInputFilter.of((pasted) => pasted.replace(/\r?\n/g, separator)),
  ];
}

export function extensionsFor(path: string, text: string, isReadOnly: boolean): Extension {
  return [
    EditorView.cspNonce.of(pageSettings.styleNonce),
    EditorView.contentAttributes.of({ 'aria-label': `Text of ${path}`, tabindex: '0' }),
    EditorState.readOnly.of(isReadOnly),
    keepingLineBreaks(text),
    margins,
    gutter({ class: 'cm-blame', markers: ({ state }) => state.field(margins).blame }),
    lineNumbers(),
    lintGutter(),
    highlightActiveLineGutter(),
    ownHistory(),
    indentOnInput(),
    bracketMatching(),
    syntaxHighlighting(colours),
    isYaml(path) ? yaml() : [],
    keymap.of([
      ...defaultKeymap,
      ...historyKeymap,
      ...searchKeymap,
      ...lintKeymap,
      ...(isReadOnly ? [] : [indentWithTab]),
    ]),
  ];
}
