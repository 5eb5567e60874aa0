import { setDiagnostics, type Diagnostic } from '@codemirror/lint';
import type { Text } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import {
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useRef,
  useState,
  type ReactNode,
} from 'react';
import type { Finding } from '#contract/common.js';
import { extensionsFor, setNotes } from './extensions.js';
import { given, showText } from './history.js';
import type { LineNote } from './notes.js';

function diagnosticOf(doc: Text, { line = 1, severity, message }: Finding): Diagnostic {
  const { from, to, text } = doc.line(Math.max(1, Math.min(line, doc.lines)));
  return {
    from: Math.min(to, from + text.length - text.trimStart().length),
    to,
    severity,
    message,
  };
}

interface Props {
  readonly path: string;
  readonly text: string;
  readonly isReadOnly: boolean;
  readonly notes: ReadonlyMap<number, LineNote>;
  /** These are absent while they are being worked out, and the last ones then move with the text. */
  readonly findings?: readonly Finding[];
  /** Each new object moves the cursor to its line. */
  readonly jump?: { readonly line: number };
  readonly onChange: (text: string) => void;
  readonly onCursor: (line: number) => void;
}

export function Code({
  path,
  text,
  isReadOnly,
  notes,
  findings,
  jump,
  onChange,
  onCursor,
}: Props): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const [view, setView] = useState<EditorView>();
  const changed = useEffectEvent(onChange);
  const moved = useEffectEvent(onCursor);
  const firstText = useEffectEvent(() => text);

  useLayoutEffect(() => {
    const listener = EditorView.updateListener.of(
      ({ state, docChanged, selectionSet, transactions }) => {
        if (docChanged && !transactions.some((each) => each.annotation(given)))
          changed(state.sliceDoc());
        if (docChanged || selectionSet) moved(state.doc.lineAt(state.selection.main.head).number);
      },
    );
    const doc = firstText();
    const made = new EditorView({
      doc,
      parent: parent.current!,
      extensions: [extensionsFor(path, doc, isReadOnly), listener],
    });
    setView(made);
    return () => made.destroy();
  }, [path, isReadOnly]);

  // Before the next key press, or that would be undone.
  useLayoutEffect(() => view && showText(view, text), [view, text]);
  useEffect(() => view?.dispatch({ effects: setNotes.of([...notes.values()]) }), [view, notes]);
  useEffect(() => {
    if (!view || !findings) return;
    view.dispatch(
      setDiagnostics(
        view.state,
        findings.map((finding) => diagnosticOf(view.state.doc, finding)),
      ),
    );
  }, [view, findings]);
  useEffect(() => {
    if (!view || !jump) return;
    const { to: anchor } = view.state.doc.line(Math.min(jump.line, view.state.doc.lines));
    view.dispatch({
      selection: { anchor },
      effects: EditorView.scrollIntoView(anchor, { y: 'center' }),
    });
    view.focus();
  }, [view, jump]);

  return <div className="code" ref={parent} />;
}
