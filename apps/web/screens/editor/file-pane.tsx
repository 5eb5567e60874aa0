import { FileQuestion, FileX, LockOpen } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import type { Finding } from '#contract/common.js';
import { useOffers } from '../../data/caller.js';
import { FieldPath } from '../../diff/changes.js';
import { Button } from '../../ui/button.js';
import { openDialog } from '../../ui/opened-dialog.js';
import { Empty } from '../../ui/states.js';
import { RevisionRef, Time } from '../../ui/text.js';
import { OriginBadge, originOf } from '../revisions/origins.js';
import { useViewing } from '../revisions/viewing.js';
import { RequestDialog } from '../waivers/request.js';
import { Code } from './code.js';
import { explanationOf, RESOURCES_NOTED, useNotes, type LineNote, type Notes } from './notes.js';
import type { Workspace } from './workspace.js';

function FieldNote({ note, file }: { note: LineNote; file: string }): ReactNode {
  const { resource, field, origin } = note;
  const { id, ref } = useViewing().revision;
  // A part of a required function is fixed too, but no waiver passes that.
  const mayAsk = useOffers('requestWaiver', ref) && field.control === 'locked' && !field.function;
  const ask = (): void =>
    openDialog(<RequestDialog id={id} field={{ file, resource, path: field.path }} />);
  return (
    <>
      <span className="grow">
        <FieldPath path={field.path} /> <span className="muted">{explanationOf(field)}</span>
      </span>
      {mayAsk && (
        <Button size="small" icon={LockOpen} onClick={ask}>
          Ask for a waiver
        </Button>
      )}
      {origin && <OriginBadge {...originOf(origin)} />}
      {origin?.at && (
        <span className="muted">
          <Time at={origin.at} /> in <RevisionRef to={origin.revision} short />
          {origin.carriedFrom && (
            <>
              , carried from <RevisionRef to={origin.carriedFrom} />
            </>
          )}
        </span>
      )}
    </>
  );
}

function hintOf({ error, isLoading, isPartial }: Notes, isReadOnly: boolean): string {
  if (error) return `Marks and blame could not be read: ${error.message}`;
  if (isLoading) return 'Reading marks and blame…';
  if (isPartial) return `Marks and blame cover the first ${RESOURCES_NOTED} resources.`;
  const hint = 'Put the cursor on a field to see who controls it.';
  return isReadOnly ? hint : `${hint} Esc, then Tab, leaves the editor.`;
}

interface Props {
  readonly path: string;
  readonly workspace: Workspace;
  readonly isReadOnly: boolean;
  readonly findings?: readonly Finding[];
  readonly jump?: { readonly line: number };
}

function TextPane({
  path,
  workspace,
  isReadOnly,
  findings,
  jump,
  text,
}: Props & { text: string }): ReactNode {
  const notes = useNotes(useViewing().revision, path, workspace.saved.get(path)?.text, text);
  const [line, setLine] = useState(0);
  const note = notes.byLine.get(line);
  const own = useMemo(
    () => findings?.filter((each) => each.file === path && each.line),
    [findings, path],
  );
  return (
    <>
      <Code
        {...{ path, text, isReadOnly, jump }}
        notes={notes.byLine}
        findings={own}
        onChange={(typed) => workspace.write(path, typed)}
        onCursor={setLine}
      />
      <div className="status-line row" aria-live="polite" aria-busy={notes.isLoading || undefined}>
        {note ? (
          <FieldNote note={note} file={path} />
        ) : (
          <span className="muted">{hintOf(notes, isReadOnly)}</span>
        )}
      </div>
    </>
  );
}

export function FilePane(props: Props): ReactNode {
  const { path, workspace } = props;
  const [file, edit] = [workspace.saved.get(path), workspace.edits.get(path)];
  const text = edit ? edit.text : file?.text;
  if (text === null) return <Empty icon={FileX} title="Saving will delete this file" />;
  if (text === undefined) {
    const title = file ? 'This file is not text' : 'This revision has no such file';
    return <Empty icon={FileQuestion} title={title} />;
  }
  return <TextPane {...props} text={text} />;
}
