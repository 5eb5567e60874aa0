import { Copy, KeyRound, PencilLine, RefreshCw, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import type { Release, Source, SourceSpec } from '#contract/sources.js';
import { updateAddress } from '#contract/web.js';
import { useOffers } from '../../data/caller.js';
import { useAction, useApi } from '../../data/hooks.js';
import { confirmAction, confirmDeletion } from '../../ui/action-dialog.js';
import { Status } from '../../ui/badge.js';
import { Button, LinkButton, TaskButton } from '../../ui/button.js';
import { Menu, MenuItem } from '../../ui/menu.js';
import { closeDialog, openDialog } from '../../ui/opened-dialog.js';
import { Card, Facts, Page } from '../../ui/page.js';
import { Notice, Problem } from '../../ui/problem.js';
import { LoadedPage } from '../../ui/states.js';
import { Breakable, RevisionRef, sentence, Time } from '../../ui/text.js';
import { CloneDialog } from '../packages/clone.js';
import { CRUMBS, sourceAddress } from './address.js';
import { NEXT_STEPS } from './form.js';
import { KINDS, SOURCE_POLLING, Version, whyBehind } from './standing.js';

/** Someone is waiting for the end of a check. */
const WHILE_CHECKING = { pollMs: 500 };

function Versions({ source }: { source: Source }): ReactNode {
  const { ref, current, newest, checkedAt, revision, update } = source;
  const copies = `/packages?upstream=${encodeURIComponent(ref)}`;
  return (
    <Card title="Versions">
      <Facts
        facts={{
          Version: <Version source={source} />,
          Taken: current && <Time at={current.takenAt} />,
          'Newest available': newest,
          'Last looked': checkedAt ? <Time at={checkedAt} /> : 'Not yet',
          Revision: revision && <RevisionRef to={revision} />,
          Copies: revision && <Link to={copies}>List the copies</Link>,
          'Last update': update && <Link to={updateAddress(update)}>Review the update</Link>,
        }}
      />
    </Card>
  );
}

function Setting({ source }: { source: Source }): ReactNode {
  const { kind, address, range, hasCredential, hasValues, savedAt, savedBy } = source;
  const { helm, git, prereleases, minimumAge, then } = source.spec as SourceSpec;
  return (
    <Card title="What it follows">
      <Facts
        facts={{
          [KINDS[kind]]: <Breakable text={address} />,
          Path: git?.path,
          Range: <code>{range}</code>,
          'Pre-releases': prereleases && 'Taken too',
          'Minimum age': minimumAge,
          Release: helm?.releaseName,
          Namespace: helm?.namespace,
          Values: helm && (hasValues ? 'Stored' : "The chart's own"),
          Credential: hasCredential ? 'Stored' : 'None',
          Then: NEXT_STEPS[then?.until ?? ''],
          Saved: (
            <>
              <Time at={savedAt} /> by {savedBy}
            </>
          ),
        }}
      />
    </Card>
  );
}

function ReleaseNotes({ release: { madeUp, notes } }: { release: Release }): ReactNode {
  return (
    <>
      {madeUp.length > 0 && (
        <Card title="Values that the chart makes up">
          <p className="muted">They are kept from version to version, and all copies share them.</p>
          {madeUp.map(({ resource, path }) => (
            <p key={`${resource} ${path}`}>
              <Breakable text={resource} />: <code>{path}</code>
            </p>
          ))}
        </Card>
      )}
      {notes.length > 0 && (
        <Card title="Notes on the import">
          {notes.map((note, index) => (
            <p key={index} className="prose">
              {note}
            </p>
          ))}
        </Card>
      )}
    </>
  );
}

function MoreActions({ source }: { source: Source }): ReactNode {
  const { ref, repository, name, kind, version, current } = source;
  const navigate = useNavigate();
  const mayRenew = useOffers('saveSource', ref) && !!current?.madeUp.length;
  const mayDelete = useOffers('deleteSource', ref);
  if (!mayRenew && !mayDelete) return null;
  const renew = (): void =>
    confirmAction({
      title: 'Make the values up anew?',
      description:
        'A new revision gets new passwords and certificates, and so does each copy that is rebased onto it.',
      submit: 'Renew',
      danger: true,
      operation: 'checkSource',
      input: () => ({ repository, name, renew: true }),
    });
  const remove = (): void =>
    confirmDeletion(ref, {
      description:
        kind === 'image' ? 'Its proposals stay.' : 'Its package stays, as an ordinary one.',
      operation: 'deleteSource',
      input: () => ({ repository, name, version }),
      onDone: () => navigate('/sources'),
    });
  return (
    <Menu>
      {mayRenew && (
        <MenuItem icon={KeyRound} onSelect={renew}>
          Renew the made-up values
        </MenuItem>
      )}
      {mayDelete && (
        <MenuItem icon={Trash2} danger onSelect={remove}>
          Delete
        </MenuItem>
      )}
    </Menu>
  );
}

function SourcePage({ source }: { source: Source }): ReactNode {
  const { ref, repository, name, state, error, revision, current } = source;
  const check = useAction('checkSource');
  const mayClone = useOffers('createRevision');
  const actions = (
    <>
      {mayClone && revision && (
        <Button
          kind="primary"
          icon={Copy}
          onClick={() => openDialog(<CloneDialog upstream={revision} onClose={closeDialog} />)}
        >
          Clone
        </Button>
      )}
      {useOffers('checkSource', ref) && (
        <TaskButton icon={RefreshCw} task={check} input={{ repository, name }}>
          Check now
        </TaskButton>
      )}
      {useOffers('saveSource', ref) && (
        <LinkButton icon={PencilLine} to={`${sourceAddress(source)}/edit`}>
          Edit
        </LinkButton>
      )}
      <MoreActions source={source} />
    </>
  );
  return (
    <Page title={ref} crumbs={CRUMBS} badges={<Status state={state} />} actions={actions}>
      <Problem error={check.error} />
      {error && (
        <Notice
          tone="danger"
          title={`The last check failed: ${sentence(error.code).toLowerCase()}`}
        >
          <p className="prose">{error.message}</p>
        </Notice>
      )}
      {state === 'Behind' && (
        <Notice tone="warning" title="The vendor has a newer version">
          <p>{whyBehind(source)}</p>
        </Notice>
      )}
      <div className="halves">
        <Versions source={source} />
        <Setting source={source} />
      </div>
      {current && <ReleaseNotes release={current} />}
    </Page>
  );
}

export default function SourceScreen(): ReactNode {
  const { repository = '', name = '' } = useParams();
  const [isChecking, setChecking] = useState(false);
  const query = useApi(
    'getSource',
    { repository, name },
    isChecking ? WHILE_CHECKING : SOURCE_POLLING,
  );
  if (isChecking !== (query.data?.state === 'Checking')) setChecking(!isChecking);
  return (
    <LoadedPage query={query} title={`${repository}/${name}`} crumbs={CRUMBS}>
      {(source) => <SourcePage source={source} />}
    </LoadedPage>
  );
}
