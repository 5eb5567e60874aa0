import { isProblem } from '#contract/errors.js';
import './editor.css';
import { Ellipsis, Eraser, Save, Trash2, Undo2, Users } from 'lucide-react';
import { useEffect, useEffectEvent, useMemo, useState, type ReactNode } from 'react';
import { useLocation, useNavigate } from 'react-router';
import type { Finding } from '#contract/common.js';
import { useCaller } from '../../data/caller.js';
import { useFilters } from '../../data/filters.js';
import { useApi } from '../../data/hooks.js';
import { Badge } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { Menu, MenuItem } from '../../ui/menu.js';
import { openDialog } from '../../ui/opened-dialog.js';
import { FindingsCard, Notice, Problem } from '../../ui/problem.js';
import { Loaded } from '../../ui/states.js';
import { filesAddress } from '../revisions/addresses.js';
import { useViewing } from '../revisions/viewing.js';
import { FileList } from './file-list.js';
import { FilePane } from './file-pane.js';
import { Outcome } from './outcome.js';
import { PurgeDialog } from './purge.js';
import {
  findingsOf,
  usePreview,
  useWorkspace,
  type Snapshot,
  type Workspace,
} from './workspace.js';

/** What stands between the typed text and the draft. In every case the text stays. */
function Obstacle(props: {
  workspace: Workspace;
  isReadOnly: boolean;
  onOpen: (finding: Finding) => void;
}): ReactNode {
  const { workspace, isReadOnly, onOpen } = props;
  const { edits, overtaken, save, revert, mergeOvertaken } = workspace;
  if (isReadOnly && edits.size > 0) {
    const drop = (
      <Button size="small" onClick={() => revert([...edits.keys()])}>
        Discard my edits
      </Button>
    );
    return (
      <Notice tone="warning" title="This revision can no longer be edited" action={drop}>
        The files below still show your unsaved edits, so that you can copy them.
      </Notice>
    );
  }
  if (overtaken.length > 0) {
    const merge = (
      <Button size="small" kind="primary" onClick={mergeOvertaken}>
        Merge their changes
      </Button>
    );
    return (
      <Notice
        tone="warning"
        title={`${overtaken.join(', ')} changed while you were editing`}
        action={merge}
      >
        Your text is kept. Where you both changed the same lines, merging shows both for you to
        choose.
      </Notice>
    );
  }
  if (isProblem(save.error, 'STALE_VERSION')) {
    return (
      <Notice tone="warning" title="Someone else saved first">
        Your text is kept. Save again to add it to their changes.
      </Notice>
    );
  }
  return <Problem error={save.error} title="Not saved. Your text is kept." onOpen={onOpen} />;
}

function useSaveKey(save: () => void): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    save();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, []);
}

function Editor({ snapshot }: { snapshot: Snapshot }): ReactNode {
  const { revision, catchUp } = useViewing();
  const { id, render, actions } = revision;
  const isReadOnly = !actions.includes('edit');
  const workspace = useWorkspace(id, snapshot, catchUp);
  const { saved, edits, overtaken, save } = workspace;
  const paths = [...new Set([...saved.keys(), ...edits.keys()])].sort();
  const [filters] = useFilters('file', 'line');
  const path = filters.file ?? paths.find((each) => /\.ya?ml$/.test(each)) ?? 'Kptfile';

  const navigate = useNavigate();
  const location = useLocation();
  const line = Math.floor(Number(filters.line));
  const jump = useMemo(() => (line > 0 ? { line, location } : undefined), [line, location]);
  const open = (finding: Finding): void =>
    void navigate(filesAddress(id, finding), { preventScrollReset: true });

  const isPreviewed = edits.size > 0 && !isReadOnly && overtaken.length === 0;
  const preview = usePreview(id, snapshot.version, workspace, isPreviewed && !save.isPending);
  const previewed = preview.query.data;
  const findings = useMemo(() => {
    const all = isPreviewed
      ? previewed
        ? findingsOf(previewed)
        : []
      : [...render.results, ...render.blockers];
    return all.filter(({ severity }) => severity !== 'info');
  }, [isPreviewed, previewed, render]);

  const { admin } = useCaller();
  const purge = (): void => openDialog(<PurgeDialog {...{ revision, path }} onDone={catchUp} />);

  const maySave = isPreviewed && !save.isPending;
  useSaveKey(() => maySave && save.mutate());
  const [hasBlame, setBlame] = useState(() => innerWidth >= 760);
  return (
    <>
      <Obstacle workspace={workspace} isReadOnly={isReadOnly} onOpen={open} />
      <div className="card editor" data-blame={hasBlame}>
        <FileList {...{ paths, workspace, findings }} current={path} mayAdd={!isReadOnly} />
        <section aria-label={path}>
          <div className="card-head">
            <h2 className="grow truncate">{path}</h2>
            {isReadOnly && <Badge>Read-only</Badge>}
            <Button
              kind="quiet"
              size="small"
              icon={Users}
              aria-pressed={hasBlame}
              onClick={() => setBlame(!hasBlame)}
            >
              Blame
            </Button>
            {admin && saved.has(path) && (
              <Button kind="quiet" size="small" icon={Eraser} onClick={purge}>
                Purge
              </Button>
            )}
            {!isReadOnly && (
              <>
                <Menu
                  trigger={
                    <Button size="small" icon={Ellipsis} aria-label="Actions on this file" />
                  }
                >
                  {edits.has(path) && (
                    <MenuItem icon={Undo2} onSelect={() => workspace.revert([path])}>
                      Undo my edits
                    </MenuItem>
                  )}
                  <MenuItem icon={Trash2} danger onSelect={() => workspace.write(path, null)}>
                    Delete the file
                  </MenuItem>
                </Menu>
                <Button
                  kind="primary"
                  size="small"
                  icon={Save}
                  disabled={!isPreviewed && !save.isPending}
                  busy={save.isPending}
                  onClick={() => save.mutate()}
                >
                  Save
                </Button>
              </>
            )}
          </div>
          <FilePane
            key={path}
            {...{ path, workspace, isReadOnly, jump }}
            findings={!isPreviewed || preview.isCurrent ? findings : undefined}
          />
        </section>
      </div>
      {isPreviewed ? (
        <Outcome preview={preview} findings={findings} onOpen={open} />
      ) : (
        <FindingsCard findings={findings} onOpen={open} />
      )}
    </>
  );
}

export default function Files(): ReactNode {
  const { id, version } = useViewing().revision;
  const files = useApi('getFiles', { id }, { fixedTo: version, keepPrevious: true });
  return <Loaded query={files}>{(snapshot) => <Editor snapshot={snapshot} />}</Loaded>;
}
