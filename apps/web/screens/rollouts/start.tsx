import { Rocket } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { useOffers } from '../../data/caller.js';
import { optional } from '../../data/form.js';
import { useApi } from '../../data/hooks.js';
import { ActionDialog } from '../../ui/action-dialog.js';
import { Button } from '../../ui/button.js';
import { TextField } from '../../ui/fields.js';
import { openDialog } from '../../ui/opened-dialog.js';
import { rolloutAddress } from './address.js';

function StartDialog(): ReactNode {
  const navigate = useNavigate();
  const [ref, setRef] = useState('');
  const found = useApi(
    'listPackages',
    { search: optional(ref), limit: 20 },
    { keepPrevious: true },
  );
  return (
    <ActionDialog
      title="Start a rollout"
      description="The package's latest revision is applied to its cluster now, as publishing it would."
      submit="Roll out"
      operation="startRollout"
      input={() => ({ ref: ref.trim() })}
      onDone={({ id }) => navigate(rolloutAddress(id))}
    >
      <TextField
        label="Package"
        name="ref"
        required
        placeholder="sites/edge"
        suggestions={found.data?.items.map((each) => each.ref)}
        value={ref}
        onChange={setRef}
      />
    </ActionDialog>
  );
}

export function StartRollout(): ReactNode {
  return (
    useOffers('startRollout') && (
      <Button kind="primary" icon={Rocket} onClick={() => openDialog(<StartDialog />)}>
        Start a rollout
      </Button>
    )
  );
}
