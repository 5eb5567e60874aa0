import '../updates/updates.css';
import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import type { Source } from '#contract/sources.js';
import { useCaller } from '../../data/caller.js';
import { useFields, type Fields } from '../../data/form.js';
import { call } from '../../data/call.js';
import { useApi, useTask, useVisit } from '../../data/hooks.js';
import { Button, LinkButton, Segments } from '../../ui/button.js';
import { CredentialFields } from '../../ui/credential.js';
import { Checkbox, Form, SelectField, TextArea, TextField } from '../../ui/fields.js';
import { Page } from '../../ui/page.js';
import { RepositoryField, useRepositories } from '../../ui/repositories.js';
import { LoadedPage } from '../../ui/states.js';
import { Searched, Step } from '../updates/form-parts.js';
import { WaveFields } from '../updates/wave-fields.js';
import { CRUMBS, sourceAddress } from './address.js';
import { inputOf, isRegistry, NEXT_STEPS, sourceForm, type SourceForm } from './form.js';
import { KINDS } from './standing.js';
import { VENDOR_FIELDS } from './vendor-fields.js';

function Place({ bind, values: { kind } }: Fields<SourceForm>): ReactNode {
  const isImage = kind === 'image';
  const suggestions = useRepositories()
    .data?.items.filter(({ deployment, git }) => isImage || !(deployment || git?.mode === 'mirror'))
    .map(({ name }) => name);
  return (
    <>
      <div>
        <Segments
          label="Kind"
          options={Object.entries(KINDS) as [Source['kind'], string][]}
          {...bind('kind')}
        />
      </div>
      <div className="columns">
        <RepositoryField
          required
          suggestions={suggestions}
          hint={isImage ? undefined : "One whose packages don't go to clusters."}
          {...bind('repository')}
        />
        <TextField
          label="Name"
          required
          hint={isImage ? undefined : 'Each release becomes a revision of this package.'}
          {...bind('name')}
        />
      </div>
    </>
  );
}

function Versions({ bind, values: { kind } }: Fields<SourceForm>): ReactNode {
  const examples = kind === 'image' ? '1.x-alpine, or a moving tag such as stable' : '^4.11';
  return (
    <>
      <div className="columns">
        <TextField
          label="Range"
          placeholder="*"
          hint={`A semver range such as ${examples}.`}
          {...bind('range', `${kind}.version`)}
        />
        <TextField
          label="Minimum age"
          hint="Such as 72h. A younger version waits."
          {...bind('minimumAge')}
        />
      </div>
      <Checkbox label="Take pre-releases too" {...bind('prereleases')} />
    </>
  );
}

function Then({ bind, values: { kind, until } }: Fields<SourceForm>): ReactNode {
  const select = 'then.select';
  return (
    <>
      <SelectField
        label="For each new version"
        options={Object.entries(NEXT_STEPS)}
        hint={until && 'It acts with your rights. Fill in the fields below to take fewer packages.'}
        {...bind('until', 'then.until')}
      />
      {until && (
        <>
          <Searched {...bind('resources')} />
          <div className="columns">
            <TextField
              label="Only in repository"
              {...bind('selectRepository', `${select}.repository`)}
            />
            <TextField
              label="Only with labels"
              placeholder="tier=edge"
              {...bind('labelSelector', `${select}.labelSelector`)}
            />
            <TextField
              label="Only these packages"
              placeholder="sites/eu, sites/us"
              {...bind('names', `${select}.names`)}
            />
            {kind === 'image' && (
              <TextField label="Only copies of" {...bind('upstream', `${select}.upstream`)} />
            )}
          </div>
          <TextArea
            label="Only where"
            code
            rows={1}
            hint="A CEL test on each package's resources."
            {...bind('where', `${select}.where`)}
          />
          <WaveFields {...bind('waves', 'then.waves')} />
        </>
      )}
    </>
  );
}

function SourceFields({ source }: { source?: Source }): ReactNode {
  const navigate = useNavigate();
  const { admin } = useCaller();
  const fields = useFields(() => sourceForm(source));
  const { bind, values } = fields;
  const save = useTask(
    () => call('saveSource', inputOf(values)),
    (saved) => navigate(sourceAddress(saved)),
  );
  const Vendor = VENDOR_FIELDS[values.kind];
  const isImage = values.kind === 'image';
  return (
    <Page
      title={source ? `Edit ${source.ref}` : 'New source'}
      crumbs={source ? [...CRUMBS, [source.ref, sourceAddress(source)]] : CRUMBS}
    >
      <Form onSubmit={() => save.mutate()} error={save.error}>
        <Step title="Source" about="Only the server's admins set the address.">
          {!source && <Place {...fields} />}
          <Vendor {...fields} readOnly={!admin} />
          {isRegistry(values) && (
            <Checkbox
              label="The registry speaks plain HTTP"
              disabled={!admin}
              {...bind('plainHttp')}
            />
          )}
        </Step>
        <Step title="Versions" about="It takes the newest, and never goes back by itself.">
          <Versions {...fields} />
        </Step>
        <Step
          title="Update"
          about={
            isImage
              ? 'It moves each use of the image.'
              : 'It rebases the copies, and keeps their edits.'
          }
        >
          <Then {...fields} />
        </Step>
        {admin && (
          <Step
            title="Credential"
            about={
              source?.hasCredential
                ? 'What you leave empty stays as it is stored.'
                : 'A public vendor needs none.'
            }
          >
            <CredentialFields
              url={values.address}
              isStored={!!source?.hasCredential}
              {...bind('credential')}
            />
          </Step>
        )}
        <div className="row end form-end">
          <LinkButton to={source ? sourceAddress(source) : '/sources'}>Cancel</LinkButton>
          <Button type="submit" kind="primary" busy={save.isPending}>
            Save
          </Button>
        </div>
      </Form>
    </Page>
  );
}

export default function EditSource(): ReactNode {
  const { repository = '', name } = useParams();
  const query = useApi('getSource', name ? { repository, name } : undefined, {
    fixedTo: useVisit(),
  });
  if (!name) return <SourceFields />;
  return (
    <LoadedPage query={query} title={`Edit ${repository}/${name}`} crumbs={CRUMBS}>
      {(source) => <SourceFields source={source} />}
    </LoadedPage>
  );
}
