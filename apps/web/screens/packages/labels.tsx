import { useState, type ReactNode } from 'react';
import type { Package } from '#contract/packages.js';
import { useAction } from '../../data/hooks.js';
import { FormDialog } from '../../ui/dialog.js';
import { TextArea } from '../../ui/fields.js';

function labelsIn(text: string): Record<string, string> {
  const lines = text.split('\n').filter((line) => line.trim());
  const pairs = lines.map((line) => line.split('='));
  return Object.fromEntries(
    pairs.map(([key = '', ...value]) => [key.trim(), value.join('=').trim()]),
  );
}

export function LabelsDialog({ pkg, onClose }: { pkg: Package; onClose: () => void }): ReactNode {
  const [text, setText] = useState(
    Object.entries(pkg.labels)
      .map((pair) => pair.join('='))
      .join('\n'),
  );
  const save = useAction('setPackageLabels', onClose);
  return (
    <FormDialog
      title="Edit labels"
      description="Labels decide which bulk updates reach a package. They change at once, with no review."
      submit="Save"
      action={save}
      onSubmit={() => save.mutate({ ref: pkg.ref, labels: labelsIn(text) })}
      onClose={onClose}
    >
      <TextArea
        label="Labels"
        name="labels"
        hint="One key=value a line"
        code
        rows={6}
        value={text}
        onChange={setText}
      />
    </FormDialog>
  );
}
