import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { Output } from '#client/client.js';
import type { RevisionLink } from '#contract/revisions.js';
import { useFields } from '../../data/form.js';
import { useAction, useApi } from '../../data/hooks.js';
import { FormDialog } from '../../ui/dialog.js';
import { SelectField, TextField } from '../../ui/fields.js';
import { RepositoryField, useWritableRepositories } from '../../ui/repositories.js';
import { Loaded } from '../../ui/states.js';
import { filesAddress } from '../revisions/addresses.js';

interface InputProps {
  readonly input: Output<'getInputs'>['inputs'][number];
  readonly value: string;
  readonly onChange: (value: string) => void;
}

function InputField({ input, ...control }: InputProps): ReactNode {
  const { key, required, type, description, pattern, choices } = input;
  const hint = [description?.replace(/\.$/, ''), pattern && `Must match ${pattern}`]
    .filter(Boolean)
    .join('. ');
  const label = required ? key : `${key} (optional)`;
  const field = { label, name: `clone.context.${key}`, required, hint, ...control };
  // An input that is left empty keeps the blueprint's value.
  const kept = input.value || undefined;
  const options = choices.length === 0 && type === 'boolean' ? ['true', 'false'] : choices;
  if (options.length > 0)
    return (
      <SelectField
        {...field}
        options={kept && options.includes(kept) ? options : [['', kept ?? ''], ...options]}
      />
    );
  return <TextField {...field} placeholder={kept} type={type === 'integer' ? 'number' : 'text'} />;
}

export function CloneDialog({
  upstream,
  onClose,
}: {
  upstream: RevisionLink;
  onClose: () => void;
}): ReactNode {
  const navigate = useNavigate();
  const { bind, values } = useFields({ repository: '', package: '' });
  const [given, setGiven] = useState<ReadonlyMap<string, string>>(new Map());
  const inputs = useApi('getInputs', { id: upstream.id }, { fixedTo: upstream.id });
  const clone = useAction('createRevision', ({ id }) => navigate(filesAddress(id)));
  const context = Object.fromEntries([...given].filter(([, value]) => value.trim() !== ''));
  const key = { repository: values.repository.trim(), package: values.package.trim() };
  return (
    <FormDialog
      title={`Clone ${upstream.ref}`}
      description="The copy starts as a draft, and can be rebased when the blueprint changes."
      submit="Clone"
      action={clone}
      onSubmit={() => clone.mutate({ ...key, clone: { upstream: upstream.id, context } })}
      onClose={onClose}
    >
      <RepositoryField required suggestions={useWritableRepositories()} {...bind('repository')} />
      <TextField label="Name" required {...bind('package')} />
      <Loaded query={inputs}>
        {({ inputs }) =>
          inputs.length > 0 && (
            <>
              <h3 className="divider">The blueprint's inputs</h3>
              {inputs.map((input) => (
                <InputField
                  key={input.key}
                  input={input}
                  value={given.get(input.key) ?? input.value ?? ''}
                  onChange={(value) => setGiven(new Map(given).set(input.key, value))}
                />
              ))}
            </>
          )
        }
      </Loaded>
    </FormDialog>
  );
}
