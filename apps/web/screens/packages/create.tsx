import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { File as PackageFile } from '#contract/revisions.js';
import { call } from '../../data/call.js';
import { useTask } from '../../data/hooks.js';
import { FormDialog } from '../../ui/dialog.js';
import { Field, TextField } from '../../ui/fields.js';
import { RepositoryField } from '../../ui/repositories.js';
import { filesAddress } from '../revisions/addresses.js';

/** React doesn't know the attribute, though every browser does. */
const FOLDER = { webkitdirectory: '' };

async function read(file: File): Promise<PackageFile> {
  const path = file.webkitRelativePath.replace(/^[^/]*\//, '');
  const bytes = new Uint8Array(await file.arrayBuffer());
  const binary = Array.from(bytes, (byte) => String.fromCharCode(byte)).join('');
  return { path, content: btoa(binary), encoding: 'base64' };
}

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
  const [repository, setRepository] = useState(props.repository ?? '');
  const [name, setName] = useState('');
  const [chosen, setChosen] = useState<File[]>([]);
  const create = useTask(
    async () => {
      const kept = chosen.filter((file) => !file.webkitRelativePath.includes('/.git/'));
      const files = await Promise.all(kept.map(read));
      if (!files.some(({ path }) => path === 'Kptfile')) files.push(kptfileFor(name));
      return call('createRevision', { repository, package: name, files });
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
      <RepositoryField required value={repository} onChange={setRepository} />
      <TextField
        label="Name"
        name="package"
        required
        value={name}
        onChange={setName}
        hint="A path, such as teams/shop"
      />
      <Field
        label="Folder (optional)"
        hint="Its files become the package's. A Kptfile is added if it has none."
      >
        {(wiring) => (
          <input
            type="file"
            {...FOLDER}
            {...wiring}
            onChange={({ target }) => setChosen([...(target.files ?? [])])}
          />
        )}
      </Field>
    </FormDialog>
  );
}
