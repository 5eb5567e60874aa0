import { CircleAlert, FilePlus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import type { Finding } from '#contract/common.js';
import { useFields } from '../../data/form.js';
import { useTask } from '../../data/hooks.js';
import { Button } from '../../ui/button.js';
import { FormDialog } from '../../ui/dialog.js';
import { SearchFilter, TextField } from '../../ui/fields.js';
import { filesAddress } from '../revisions/addresses.js';
import { useViewing } from '../revisions/viewing.js';
import type { Workspace } from './workspace.js';

const FILTERED_FROM = 20;
const MOST_SHOWN = 300;

interface Props {
  readonly paths: readonly string[];
  readonly current: string;
  readonly workspace: Workspace;
  readonly findings: readonly Finding[];
  readonly mayAdd: boolean;
}

function NewFileDialog({ workspace, onClose }: Props & { onClose: () => void }): ReactNode {
  const { id } = useViewing().revision;
  const navigate = useNavigate();
  const { bind, values } = useFields({ path: '' });
  const add = useTask(workspace.add, (_, file) => {
    onClose();
    return navigate(filesAddress(id, { file }));
  });
  return (
    <FormDialog
      title="New file"
      submit="Add"
      action={add}
      onSubmit={() => add.mutate(values.path.trim())}
      onClose={onClose}
    >
      <TextField label="Path" required {...bind('path')} hint="Such as monitoring/alerts.yaml" />
    </FormDialog>
  );
}

export function FileList(props: Props): ReactNode {
  const { paths, current, workspace, findings, mayAdd } = props;
  const { id } = useViewing().revision;
  const [part, setPart] = useState('');
  const [isAdding, setAdding] = useState(false);
  const matching = paths.filter((path) => path.toLowerCase().includes(part.toLowerCase()));
  const faulty = new Set(
    findings.flatMap(({ severity, file }) => (severity === 'error' ? file : [])),
  );
  return (
    <nav className="file-list" aria-label="Files">
      <div className="card-head">
        <h2 className="grow">Files</h2>
        {mayAdd && (
          <Button
            kind="quiet"
            size="small"
            icon={FilePlus}
            aria-label="New file"
            onClick={() => setAdding(true)}
          />
        )}
      </div>
      {paths.length >= FILTERED_FROM && (
        <SearchFilter label="Find a file" value={part} onChange={setPart} />
      )}
      <ul>
        {matching.slice(0, MOST_SHOWN).map((file) => (
          <li key={file} data-row>
            <Link
              to={filesAddress(id, { file })}
              title={file}
              aria-current={file === current}
              preventScrollReset
            >
              <span className="grow truncate">
                {workspace.edits.get(file)?.text === null ? <del>{file}</del> : file}
              </span>
              {faulty.has(file) && (
                <CircleAlert role="img" aria-hidden={false} aria-label="has errors" />
              )}
              {workspace.edits.has(file) && (
                <span className="dot" role="img" aria-label="unsaved" />
              )}
            </Link>
          </li>
        ))}
        {matching.length > MOST_SHOWN && (
          <li className="hint">and {matching.length - MOST_SHOWN} more</li>
        )}
      </ul>
      {isAdding && <NewFileDialog {...props} onClose={() => setAdding(false)} />}
    </nav>
  );
}
