import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { File as PackageFile } from '#contract/revisions.js';
import { call } from '../../data/call.js';
import { useFields } from '../../data/form.js';
import { useTask } from '../../data/hooks.js';
import { FormDialog } from '../../ui/dialog.js';
import { Field, TextField } from '../../ui/fields.js';
import { Notice } from '../../ui/problem.js';
import { RepositoryField, useWritableRepositories } from '../../ui/repositories.js';
import { filesAddress } from '../revisions/addresses.js';
import { read, sortOut } from './chosen-folder.js';

/** React doesn't know the attribute, though every browser does. */
const FOLDER = { webkitdirectory: '' };

function kptfileFor(name: string): PackageFile {
  const content = `apiVersion: kpt.dev/v1
kind: Kptfile
metadata:
  name: ${JSON.stringify(name.split('/').at(-1))}
  annotations:
    config.kubernetes.io/local-config: "true"
`;
  return { path: 'Kptfile', content };
}

export function CreateDialog(props: { repository?: string; onClose: () => void }): ReactNode {
  const navigate = useNavigate();
  const { bind, values } = useFields({ repository: props.repository ?? '', package: '' });
  const [chosen, setChosen] = useState<File[]>([]);
  const [leftOut, setLeftOut] = useState<readonly string[]>([]);
  const choose = async (files: File[]): Promise<void> => {
    setChosen(files);
    setLeftOut((await sortOut(files)).leftOut);
  };
  const create = useTask(
    async () => {
      const { kept } = await sortOut(chosen);
      const files = await Promise.all(kept.map(read));
      const key = { repository: values.repository.trim(), package: values.package.trim() };
      if (!files.some(({ path }) => path === 'Kptfile')) files.push(kptfileFor(key.package));
      return call('createRevision', { ...key, files, onlyIfNew: true });
    },
    ({ id }) => navigate(filesAddress(id)),
  );
  return (
    <FormDialog
      title="New package"
      description="It starts as a draft. To copy a blueprint, open it and choose Clone."
      submit="Create"
      action={create}
      onSubmit={() => create.mutate()}
      onClose={props.onClose}
    >
      <RepositoryField required suggestions={useWritableRepositories()} {...bind('repository')} />
      <TextField label="Name" required {...bind('package')} hint="A path, such as teams/shop" />
      <Field
        label="Folder (optional)"
        hint="Its files become the package's. A Kptfile is added if it has none."
      >
        {(wiring) => (
          <input
            type="file"
            {...FOLDER}
            {...wiring}
            onChange={({ target }) => void choose([...(target.files ?? [])])}
          />
        )}
      </Field>
      {leftOut.length > 0 && (
        <Notice tone="info" title="Left out, as git-ignored or a tool's leftover">
          <p className="prose">{leftOut.join(', ')}</p>
        </Notice>
      )}
    </FormDialog>
  );
}
