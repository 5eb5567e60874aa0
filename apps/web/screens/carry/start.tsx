import { useState, type ReactNode } from 'react';
import type { Revision, RevisionLink } from '#contract/revisions.js';
import { useApi } from '../../data/hooks.js';
import { Button } from '../../ui/button.js';
import { Form, SelectField, TextField } from '../../ui/fields.js';
import { summaryOf } from '../../ui/revisions.js';
import { keyOf, splitRef } from '../../ui/text.js';

const OLDER = ['older', 'An older revision…'] as const;

interface Props {
  readonly source: Revision;
  readonly value: RevisionLink | undefined;
  readonly onChange: (from: string) => void;
}

/** Chooses the source's revision after which the change starts. */
export function StartField({ source, value, onChange }: Props): ReactNode {
  const [own] = splitRef(source.ref);
  const [typed, setTyped] = useState<string>();
  const { data } = useApi('listRevisions', { ...keyOf(own), lifecycle: 'Published', limit: 100 });
  const timeOf = ({ publishedAt }: Revision): number => Date.parse(publishedAt ?? '');
  const earlier = (data?.items ?? [])
    .filter((each) => timeOf(each) < timeOf(source))
    .sort((a, b) => timeOf(b) - timeOf(a))
    .map((each) => [each.id, `${splitRef(each.ref)[1]} – ${summaryOf(each)}`] as const);
  const isListed = earlier.some(([id]) => id === value?.id);
  const choose = (from: string): void => {
    setTyped(from === OLDER[0] ? '' : undefined);
    if (from !== OLDER[0]) onChange(from);
  };
  return (
    <Form onSubmit={() => choose(`${own}@${typed?.trim()}`)}>
      <SelectField
        label="Changes since"
        value={typed === undefined ? (value?.id ?? '') : OLDER[0]}
        onChange={choose}
        options={[
          ...(isListed ? [] : [[value?.id ?? '', value?.ref ?? ''] as const]),
          ...earlier,
          ...(data?.next ? [OLDER] : []),
        ]}
      />
      {typed !== undefined && (
        <>
          <TextField
            label="Revision"
            required
            autoFocus
            hint="Such as v3"
            value={typed}
            onChange={setTyped}
          />
          <div>
            <Button type="submit">Use this revision</Button>
          </div>
        </>
      )}
    </Form>
  );
}
