import { PencilLine } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { RevisionLink } from '#contract/revisions.js';
import { useAction, useApi } from '../../data/hooks.js';
import { Button } from '../../ui/button.js';
import { FormDialog } from '../../ui/dialog.js';
import { Notice } from '../../ui/problem.js';
import { keyOf, splitRef } from '../../ui/text.js';
import { filesAddress } from '../revisions/addresses.js';
import { OpenDraftsNotice, useOpenDrafts } from './open-drafts.js';

/** Starts a draft from a published revision. It asks first only where there is something to know. */
export function EditButton({ source }: { source: RevisionLink }): ReactNode {
  const [packageRef, name] = splitRef(source.ref);
  const navigate = useNavigate();
  const open = useOpenDrafts(packageRef);
  const pkg = useApi('getPackage', { ref: packageRef });
  const [isAsking, setAsking] = useState(false);
  const edit = useAction('createRevision', ({ id }) => navigate(filesAddress(id)));
  const latest = pkg.data?.latest;
  const later = latest && latest.id !== source.id ? splitRef(latest.ref)[1] : undefined;
  const start = (): void => edit.mutate({ ...keyOf(packageRef), copy: { revision: source.id } });
  const close = (): void => {
    setAsking(false);
    edit.reset();
  };
  return (
    <>
      <Button
        icon={PencilLine}
        disabled={!open.isKnown || !pkg.isFetched}
        busy={edit.isPending}
        onClick={later || open.drafts.length > 0 ? () => setAsking(true) : start}
      >
        Edit
      </Button>
      {(isAsking || edit.isError) && (
        <FormDialog
          title={`Start a draft from ${source.ref}`}
          submit="Start a new draft"
          action={edit}
          onSubmit={start}
          onClose={close}
        >
          {later && (
            <Notice title={`${later} is the latest revision`}>
              The draft starts with the files of {name}. Before it is published, Refresh merges the
              later changes into it. To drop those instead, roll back to {name}.
            </Notice>
          )}
          <OpenDraftsNotice {...open} />
        </FormDialog>
      )}
    </>
  );
}
