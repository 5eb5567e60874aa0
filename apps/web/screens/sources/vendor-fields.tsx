/** What a source of each kind follows. Only the server's admins may change its address. */
import { Eye } from 'lucide-react';
import type { ReactNode } from 'react';
import type { SourceSpec } from '#contract/sources.js';
import type { Fields } from '../../data/form.js';
import { useAction } from '../../data/hooks.js';
import { yamlOf } from '../../diff/lines.js';
import { TaskButton } from '../../ui/button.js';
import { TextArea, TextField } from '../../ui/fields.js';
import { Problem } from '../../ui/problem.js';
import type { SourceForm } from './form.js';

type Props = Fields<SourceForm> & { readonly readOnly: boolean };

function Values({ bind, values: { repository, name } }: Fields<SourceForm>): ReactNode {
  const { value, ...field } = bind('values', 'helm.values');
  const reveal = useAction('getSource', ({ spec }) =>
    field.onChange(yamlOf((spec as SourceSpec).helm?.values ?? {})),
  );
  if (value !== undefined) {
    const hint = 'As in values.yaml. A change makes a new revision.';
    return <TextArea label="Values" code rows={6} {...{ hint, value, ...field }} />;
  }
  return (
    <>
      <Problem error={reveal.error} />
      <div className="row">
        <TaskButton icon={Eye} task={reveal} input={{ repository, name, reveal: true }}>
          Show the values
        </TaskButton>
        <span className="hint">They may hold secrets. Unless you change them, they stay.</span>
      </div>
    </>
  );
}

function Chart({ bind, values, readOnly }: Props): ReactNode {
  return (
    <>
      <div className="columns">
        <TextField
          label="Chart repository"
          required
          readOnly={readOnly}
          placeholder="https://… or oci://…"
          {...bind('address', 'helm.repository')}
        />
        <TextField label="Chart" required readOnly={readOnly} {...bind('chart', 'helm.chart')} />
      </div>
      <div className="columns narrow">
        <TextField
          label="Release name"
          placeholder={values.name}
          {...bind('releaseName', 'helm.releaseName')}
        />
        <TextField
          label="Namespace"
          placeholder="default"
          {...bind('namespace', 'helm.namespace')}
        />
        <TextField label="Kubernetes version" {...bind('kubeVersion', 'helm.kubeVersion')} />
        <TextField
          label="Other APIs"
          placeholder="example.com/v1"
          {...bind('apiVersions', 'helm.apiVersions')}
        />
      </div>
      <Values {...{ bind, values }} />
    </>
  );
}

function GitRelease({ bind, readOnly }: Props): ReactNode {
  return (
    <>
      <TextField label="Git URL" required readOnly={readOnly} {...bind('address', 'git.url')} />
      <div className="columns">
        <TextField
          label="Path"
          hint="A file, or a folder of manifests or with a kustomization."
          {...bind('path', 'git.path')}
        />
        <TextField
          label="Tag prefix"
          hint="What stands before the version in a tag."
          {...bind('tagPrefix', 'git.tagPrefix')}
        />
      </div>
    </>
  );
}

function Image({ bind, readOnly }: Props): ReactNode {
  return (
    <TextField
      label="Image name"
      required
      readOnly={readOnly}
      placeholder="nginx"
      hint="As the packages name it, with no tag."
      {...bind('address', 'image.name')}
    />
  );
}

export const VENDOR_FIELDS = { helm: Chart, git: GitRelease, image: Image };
