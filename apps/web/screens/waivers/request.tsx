import type { ReactNode } from 'react';
import { useFields, yamlValue } from '../../data/form.js';
import { ActionDialog } from '../../ui/action-dialog.js';
import { Checkbox, TextArea, TextField } from '../../ui/fields.js';

interface Props {
  /** The request is checked against this revision. */
  readonly id: string;
  readonly field?: { readonly file: string; readonly resource: string; readonly path: string };
}

export function RequestDialog({ id, field }: Props): ReactNode {
  const { values, bind } = useFields({
    resource: field?.resource ?? '',
    path: field?.path ?? '',
    value: '',
    remove: false,
    reason: '',
    expires: '30d',
  });
  const { resource, path, value, remove, reason, expires } = values;
  return (
    <ActionDialog
      title="Ask for a waiver"
      description="An approver of the blueprint that locks the field decides. Once it is granted, this package alone may hold that value there."
      submit="Ask"
      done="The blueprint's approvers have been asked"
      operation="requestWaiver"
      input={() => ({
        id,
        resource,
        file: resource === field?.resource ? field.file : undefined,
        path,
        ...(remove ? { remove } : { value: yamlValue('value', value) }),
        reason,
        expires: expires.trim(),
      })}
    >
      <TextField label="Resource" placeholder="Deployment/web" required {...bind('resource')} />
      <TextField label="Field" placeholder="spec.replicas" required {...bind('path')} />
      {!remove && (
        <TextArea label="Value" hint="As YAML" code rows={2} required {...bind('value')} />
      )}
      <Checkbox label="Remove the field instead" {...bind('remove')} />
      <TextArea label="Reason" required {...bind('reason')} />
      <TextField
        label="Expires"
        hint="A span such as 30d or 12h, or a date. Stemma then proposes the locked value again."
        required
        {...bind('expires')}
      />
    </ActionDialog>
  );
}
