import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { Package } from '#contract/packages.js';
import { revisionAddress } from '#contract/web.js';
import { optional, useFields } from '../../data/form.js';
import { useApi } from '../../data/hooks.js';
import { ActionDialog } from '../../ui/action-dialog.js';
import { Checkbox, TextArea } from '../../ui/fields.js';
import { Notice } from '../../ui/problem.js';
import { Loaded } from '../../ui/states.js';
import { RetirementPlan } from '../revisions/retirement.js';

export function RetireDialog({ pkg: { ref } }: { pkg: Package }): ReactNode {
  const navigate = useNavigate();
  const [openedAt] = useState(Date.now);
  const { bind, values } = useFields({ removeObjects: false, comment: '' });
  const { removeObjects, comment } = values;
  const options = { fixedTo: openedAt, keepPrevious: true };
  const preview = useApi('previewRetirement', { ref, removeObjects }, options);
  return (
    <ActionDialog
      title={`Retire ${ref}?`}
      description="This starts one review. Nothing is deleted until that is approved."
      wide
      danger
      submit="Propose retirement"
      operation="retirePackage"
      input={() => ({ ref, removeObjects, comment: optional(comment) })}
      onDone={({ id }) => navigate(revisionAddress(id))}
    >
      <Loaded query={preview}>
        {({ retirement, obstacles }) => (
          <>
            {obstacles.map((message) => (
              <Notice key={message} tone="danger" title={message} />
            ))}
            <p>{retirement.message}</p>
            {retirement.cluster && (
              <Checkbox
                label={`Take its objects out of ${retirement.cluster}`}
                hint="Deleting an object that holds data also needs an approver's yes."
                {...bind('removeObjects')}
              />
            )}
            <RetirementPlan retirement={retirement} />
          </>
        )}
      </Loaded>
      <TextArea label="Comment" {...bind('comment')} />
    </ActionDialog>
  );
}
