import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import type { VariantSet, VariantSetSpec } from '#contract/variant-sets.js';
import { NO_VERSION } from '#contract/versions.js';
import { call } from '../../data/call.js';
import { refusal, useFields, yamlValue } from '../../data/form.js';
import { useApi, useTask, useVisit } from '../../data/hooks.js';
import { yamlOf } from '../../diff/lines.js';
import { confirmAction } from '../../ui/action-dialog.js';
import { Button, LinkButton } from '../../ui/button.js';
import { Form, TextArea, TextField } from '../../ui/fields.js';
import { Card, Page, type Crumb } from '../../ui/page.js';
import { RepositoryField } from '../../ui/repositories.js';
import { LoadedPage } from '../../ui/states.js';
import { count } from '../../ui/text.js';
import { UntilField } from '../../ui/until.js';
import { SavePreview } from './preview.js';
import { setAddress } from './standing.js';

const CRUMBS: Crumb[] = [['Variant sets', '/variant-sets']];

const EXAMPLE = `- matrix:
    region: [eu, us]
  template:
    repository: sites
    package: webapp-\${target.region}
    labels:
      region: \${target.region}
`;

function SetForm({ set }: { set?: VariantSet }): ReactNode {
  const navigate = useNavigate();
  const spec = set?.spec as VariantSetSpec | undefined;
  const { bind, values } = useFields({
    repository: set?.repository ?? '',
    name: set?.name ?? '',
    version: set?.version ?? NO_VERSION,
    upstream: spec?.upstream ?? '',
    until: spec?.until ?? 'Proposed',
    targets: spec ? yamlOf(spec.targets) : EXAMPLE,
  });
  // A save that adds or removes no package needs no second look.
  const save = useTask(async () => {
    const targets = yamlValue<VariantSetSpec['targets']>('targets', values.targets) ?? [];
    const { version, ...wanted } = { ...values, targets };
    const preview = await call('previewVariantSet', wanted);
    if (!set && preview.exists)
      throw refusal('name', `${wanted.repository} has a set of this name already`);
    if (preview.changes.length + preview.faults.length === 0)
      return navigate(setAddress(await call('saveVariantSet', { ...wanted, version })));
    confirmAction({
      title: `Save ${wanted.name}?`,
      description: set && `${count(preview.staying, 'package')} will stay in the set.`,
      submit: 'Save the set',
      operation: 'saveVariantSet',
      input: () => ({ ...wanted, version }),
      onDone: (saved) => navigate(setAddress(saved)),
      children: <SavePreview {...preview} />,
    });
  });
  return (
    <Page
      title={set ? `Edit ${set.name}` : 'New variant set'}
      crumbs={set ? [...CRUMBS, [set.name, setAddress(set)]] : CRUMBS}
      description="Once saved, the set acts with your rights."
    >
      <Form onSubmit={() => save.mutate()} error={save.error}>
        <Card>
          <div className="columns">
            {!set && (
              <>
                <RepositoryField required hint="It holds the set." {...bind('repository')} />
                <TextField label="Name" required {...bind('name')} />
              </>
            )}
            <TextField
              label="Upstream"
              required
              placeholder="blueprints/webapp"
              hint="Add @v3 to pin a revision."
              {...bind('upstream')}
            />
            <UntilField {...bind('until')} />
          </div>
          <TextArea
            label="Targets"
            code
            rows={16}
            hint="As YAML. Each group has a list, a matrix or a selector, and a template whose keys and values may hold CEL in ${…}."
            {...bind('targets')}
          />
        </Card>
        <div className="row end">
          <LinkButton to={set ? setAddress(set) : '/variant-sets'}>Cancel</LinkButton>
          <Button type="submit" kind="primary" busy={save.isPending}>
            Save
          </Button>
        </div>
      </Form>
    </Page>
  );
}

export default function EditVariantSet(): ReactNode {
  const { repository, name } = useParams();
  const query = useApi('getVariantSet', repository && name ? { repository, name } : undefined, {
    // A form starts from the set as it is now, never from an earlier answer.
    fixedTo: useVisit(),
  });
  if (!name) return <SetForm />;
  return (
    <LoadedPage query={query} title={`Edit ${name}`} crumbs={CRUMBS}>
      {(set) => <SetForm set={set} />}
    </LoadedPage>
  );
}
