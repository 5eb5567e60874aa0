import { PencilLine, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import type { Track } from '#contract/tracks.js';
import { useOffers } from '../../data/caller.js';
import { useApi } from '../../data/hooks.js';
import { confirmDeletion } from '../../ui/action-dialog.js';
import { LinkButton } from '../../ui/button.js';
import { Menu, MenuItem } from '../../ui/menu.js';
import { Page } from '../../ui/page.js';
import { LoadedPage } from '../../ui/states.js';
import { Time } from '../../ui/text.js';
import { CRUMBS, trackAddress } from './address.js';
import { Differences, Hotfixes } from './comparisons.js';
import { Stages } from './stages.js';
import './tracks.css';

/** A soak goes on with no event. */
const POLLED = { pollMs: 5000 };

function TrackPage({ track }: { track: Track }): ReactNode {
  const { name, source, version, savedAt, savedBy } = track;
  const navigate = useNavigate();
  const remove = (): void =>
    confirmDeletion(name, {
      description: 'Its packages stay. It forgets which version each of them has received.',
      operation: 'deleteTrack',
      input: () => ({ name, version }),
      onDone: () => navigate('/tracks'),
    });
  const actions = useOffers('saveTrack', source) && (
    <>
      <LinkButton icon={PencilLine} to={trackAddress(name, 'edit')}>
        Edit
      </LinkButton>
      <Menu>
        <MenuItem icon={Trash2} danger onSelect={remove}>
          Delete
        </MenuItem>
      </Menu>
    </>
  );
  const description = (
    <>
      Versions are the source's. Saved <Time at={savedAt} /> by {savedBy}.
    </>
  );
  return (
    <Page title={name} crumbs={CRUMBS} {...{ description, actions }}>
      <Stages track={track} />
      <Hotfixes track={track} />
      <Differences track={track} />
    </Page>
  );
}

export default function TrackScreen(): ReactNode {
  const { name = '' } = useParams();
  return (
    <LoadedPage query={useApi('getTrack', { name }, POLLED)} title={name} crumbs={CRUMBS}>
      {(track) => <TrackPage track={track} />}
    </LoadedPage>
  );
}
