import { ArrowUp, Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import type { Track } from '#contract/tracks.js';
import { fieldsOf, useFields, type Fields } from '../../data/form.js';
import { useAction, useApi, useVisit } from '../../data/hooks.js';
import { Button, LinkButton } from '../../ui/button.js';
import { Checkbox, Form, TextField } from '../../ui/fields.js';
import { Card, Page } from '../../ui/page.js';
import { RepositoryField } from '../../ui/repositories.js';
import { LoadedPage } from '../../ui/states.js';
import { UntilField } from '../../ui/until.js';
import { GateFields } from '../updates/gate.js';
import { CRUMBS, trackAddress } from './address.js';
import { inputOf, stageForm, trackForm, type StageForm } from './form.js';

interface StageProps extends Fields<StageForm> {
  readonly index: number;
  readonly onRaise: () => void;
  readonly onRemove: () => void;
}

function StageFields({ bind, index, onRaise, onRemove }: StageProps): ReactNode {
  const path = `stages.${index}`;
  const title = `Stage ${index + 1}`;
  const small = { kind: 'quiet', size: 'small' } as const;
  const actions = (
    <>
      {index > 0 && (
        <Button
          {...small}
          icon={ArrowUp}
          aria-label={`Move stage ${index + 1} up`}
          onClick={onRaise}
        />
      )}
      <Button
        {...small}
        icon={Trash2}
        aria-label={`Remove stage ${index + 1}`}
        onClick={onRemove}
      />
    </>
  );
  return (
    <div role="group" aria-label={title}>
      <Card title={title} actions={actions}>
        <div className="columns">
          <TextField label="Name" required {...bind('name', `${path}.name`)} />
          <UntilField {...bind('until')} />
        </div>
        <Checkbox
          label="Promote by itself"
          hint="It acts with your rights, once a version has passed the stage before."
          {...bind('automatic')}
        />
        <div className="columns">
          <RepositoryField
            hint="A package must match all that you fill in."
            {...bind('repository', `${path}.select.repository`)}
          />
          <TextField
            label="Labels"
            placeholder="env=production"
            {...bind('labelSelector', `${path}.select.labelSelector`)}
          />
          <TextField
            label="Copies of"
            placeholder="blueprints/webapp"
            {...bind('upstream', `${path}.select.upstream`)}
          />
          <TextField
            label="Packages"
            placeholder="sites/eu, sites/us"
            {...bind('names', `${path}.select.names`)}
          />
        </div>
        <GateFields bind={bind} path={`${path}.gate`} />
      </Card>
    </div>
  );
}

function TrackFields({ track }: { track?: Track }): ReactNode {
  const navigate = useNavigate();
  const { bind, values } = useFields(() => trackForm(track));
  const { value: stages, onChange: setStages } = bind('stages');
  const save = useAction('saveTrack', ({ name }) => navigate(trackAddress(name)));
  return (
    <Page
      title={track ? `Edit ${track.name}` : 'New track'}
      crumbs={track ? [...CRUMBS, [track.name, trackAddress(track.name)]] : CRUMBS}
      description="A version leaves the source, and each stage, once the gate there is open."
    >
      <Form onSubmit={() => save.mutate(inputOf(values))} error={save.error}>
        <Card title={track ? `Source: ${track.source}` : 'Source'}>
          <div className="columns">
            {!track && (
              <>
                <TextField label="Track name" required {...bind('name')} />
                <TextField
                  label="Source package"
                  required
                  placeholder="dev/webapp"
                  {...bind('source')}
                />
              </>
            )}
            <TextField
              label="Start"
              placeholder="Its latest revision"
              hint="What the source had up to here stays its own."
              {...bind('start')}
            />
          </div>
          <GateFields bind={bind} path="gate" />
        </Card>
        {stages.map((stage, index) => (
          <StageFields
            key={index}
            index={index}
            {...fieldsOf(stage, (changed) => setStages(stages.with(index, changed)))}
            onRaise={() => setStages(stages.toSpliced(index, 1).toSpliced(index - 1, 0, stage))}
            onRemove={() => setStages(stages.toSpliced(index, 1))}
          />
        ))}
        <div className="row">
          <Button icon={Plus} onClick={() => setStages([...stages, stageForm()])}>
            Add a stage
          </Button>
          <span className="grow" />
          <LinkButton to={track ? trackAddress(track.name) : '/tracks'}>Cancel</LinkButton>
          <Button type="submit" kind="primary" busy={save.isPending}>
            Save
          </Button>
        </div>
      </Form>
    </Page>
  );
}

export default function EditTrack(): ReactNode {
  const { name } = useParams();
  const query = useApi('getTrack', name ? { name } : undefined, { fixedTo: useVisit() });
  if (!name) return <TrackFields />;
  return (
    <LoadedPage query={query} title={`Edit ${name}`} crumbs={CRUMBS}>
      {(track) => <TrackFields track={track} />}
    </LoadedPage>
  );
}
