import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { Package } from '#contract/packages.js';
import type { RevisionLink } from '#contract/revisions.js';
import { revisionAddress } from '#contract/web.js';
import { useAction, useApi } from '../../data/hooks.js';
import { FormDialog } from '../../ui/dialog.js';
import { SelectField, TextField } from '../../ui/fields.js';
import { openConflicts } from '../../ui/revisions.js';
import { Loaded } from '../../ui/states.js';
import { keyOf, splitRef } from '../../ui/text.js';
import { mergeAddress } from '../revisions/addresses.js';
import { OpenDraftsNotice, useOpenDrafts } from './open-drafts.js';

const OLDER = ['older', 'An older revision…'] as const;

interface Props {
  readonly pkg: Package;
  readonly upstream: RevisionLink;
  readonly onClose: () => void;
}

export function RebaseDialog({ pkg, upstream, onClose }: Props): ReactNode {
  const navigate = useNavigate();
  const [blueprint] = splitRef(upstream.ref);
  const open = useOpenDrafts(pkg.ref);
  const targets = useApi('listRevisions', {
    ...keyOf(blueprint),
    lifecycle: 'Published',
    limit: 30,
  });
  const newestFirst =
    targets.data?.items.toSorted((a, b) => (b.number ?? 0) - (a.number ?? 0)) ?? [];
  const [chosen, setChosen] = useState<string>();
  const [typed, setTyped] = useState('');
  const choice = chosen ?? newestFirst[0]?.id;
  const isTyped = choice === OLDER[0];
  const to = isTyped
    ? `${blueprint}@${typed.trim().replace(/^.*@/, '').replace(/^\d+$/, 'v$&')}`
    : choice;
  const rebase = useAction('createRevision', (draft) =>
    navigate(openConflicts(draft).length > 0 ? mergeAddress(draft.id) : revisionAddress(draft.id)),
  );
  const options = newestFirst.map(
    ({ id, ref, title }) =>
      [
        id,
        [splitRef(ref)[1], id === upstream.id ? '(current)' : title && `– ${title}`].join(' '),
      ] as const,
  );
  return (
    <FormDialog
      title={`Rebase ${pkg.ref}`}
      description={`It stands on ${upstream.ref}. A new draft takes upstream's changes and keeps the local edits. Where both changed the same thing, you decide.`}
      submit="Rebase"
      action={rebase}
      onSubmit={() => rebase.mutate({ ...keyOf(pkg.ref), rebase: { to } })}
      onClose={onClose}
    >
      <OpenDraftsNotice {...open} />
      <Loaded query={targets}>
        {({ next }) => (
          <SelectField
            label="Onto"
            value={choice ?? ''}
            onChange={setChosen}
            options={next ? [...options, OLDER] : options}
          />
        )}
      </Loaded>
      {isTyped && (
        <TextField
          label="Revision"
          required
          autoFocus
          hint="Such as v3"
          value={typed}
          onChange={setTyped}
        />
      )}
    </FormDialog>
  );
}
