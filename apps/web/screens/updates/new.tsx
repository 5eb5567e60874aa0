import './updates.css';
import { Eye } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate, useSearchParams } from 'react-router';
import { updateAddress } from '#contract/web.js';
import { call } from '../../data/call.js';
import { useFields } from '../../data/form.js';
import { useApi, useTask } from '../../data/hooks.js';
import { Button, LinkButton } from '../../ui/button.js';
import { Form, TextArea, TextField } from '../../ui/fields.js';
import { Page } from '../../ui/page.js';
import { RepositoryField } from '../../ui/repositories.js';
import { Searched, Step } from './form-parts.js';
import { OperationFields } from './operation-fields.js';
import { formAt, keepForm, requestOf } from './request.js';
import { WaveFields } from './wave-fields.js';

export default function NewUpdate(): ReactNode {
  const [search] = useSearchParams();
  const navigate = useNavigate();
  const fields = useFields(() => formAt(search));
  const { bind, values } = fields;
  const upstreams = useApi('summarizeUpstreams', { limit: 100 }, { fixedTo: 'suggestions' });
  const preview = useTask(
    () => call('startBulkUpdate', requestOf(values)),
    async ({ id }) => {
      keepForm(id, values);
      // So that the browser's way back leads to the form as it was typed.
      await navigate(`?preview=${id}`, { replace: true, preventScrollReset: true });
      await navigate(updateAddress(id));
    },
  );
  return (
    <Page
      title="New bulk update"
      crumbs={[['Bulk updates', '/updates']]}
      description="You see a preview first. It changes nothing."
    >
      <Form onSubmit={() => preview.mutate()} error={preview.error}>
        <Step title="Packages" about="A package must match all that you give. Give at least one.">
          <Searched {...bind('resources')} />
          <div className="columns">
            <TextField
              label="Upstream"
              placeholder="blueprints/webapp"
              suggestions={upstreams.data?.items.map((upstream) => upstream.package)}
              {...bind('upstream', 'select.upstream')}
            />
            <RepositoryField {...bind('repository', 'select.repository')} />
            <TextField label="Labels" placeholder="tier=edge" {...bind('labelSelector')} />
          </div>
          <div className="columns">
            <TextArea
              label="Names"
              code
              rows={2}
              hint="One repo/package on each line."
              {...bind('names', 'select.names')}
            />
            <TextArea
              label="Where"
              code
              rows={2}
              placeholder="resources.exists(r, r.kind == 'Ingress')"
              hint="A CEL test on each package's resources."
              {...bind('where', 'select.where')}
            />
          </div>
        </Step>
        <Step title="Change" about="It goes through each package's pipeline and policy.">
          <OperationFields {...fields} />
          <TextArea
            label="Expect"
            code
            rows={2}
            hint="A CEL test on each result's resources. A package that misses it has failed."
            {...bind('expect')}
          />
        </Step>
        <Step title="Waves" about="A wave starts when the last is published and its gate is open.">
          <WaveFields {...bind('waves')} />
        </Step>
        <Step title="Details" about="All are optional.">
          <div className="columns">
            <TextField label="Title" hint="What reviewers see first." {...bind('title')} />
            <TextField label="Workspace" hint="The name of each draft." {...bind('workspace')} />
            <TextField
              label="Most failures"
              type="number"
              hint="It pauses when more fail or conflict."
              {...bind('maxFailures')}
            />
          </div>
        </Step>
        <div className="row end form-end">
          <LinkButton to="/updates">Cancel</LinkButton>
          <Button type="submit" kind="primary" icon={Eye} busy={preview.isPending}>
            Preview
          </Button>
        </div>
      </Form>
    </Page>
  );
}
