import type { ReactNode } from 'react';
import type { Webhook } from '#contract/webhooks.js';
import { listOf, optional, refusal, useFields } from '../../data/form.js';
import { ActionDialog, showSecret } from '../../ui/action-dialog.js';
import { TextField } from '../../ui/fields.js';
import { RepositoryField, useRepositoryNames } from '../../ui/repositories.js';

export function eventsOf({ filter: { repository, package: path, action } }: Webhook): string {
  const place = [repository, path].filter(Boolean).join('/');
  return (action?.join(', ') || 'All events') + (place && ` in ${place}`);
}

export function WebhookDialog({ webhook }: { webhook?: Webhook }): ReactNode {
  const { bind, values } = useFields({
    name: webhook?.name ?? '',
    url: webhook?.url ?? '',
    repository: webhook?.filter.repository ?? '',
    package: webhook?.filter.package ?? '',
    action: webhook?.filter.action?.join(', ') ?? '',
  });
  const filter = {
    repository: optional(values.repository),
    package: optional(values.package),
    action: optional(values.action) ? listOf(values.action) : undefined,
  };
  // The API takes a repository that is yet to be made, but in a form that is a slip.
  const { names, isWhole } = useRepositoryNames();
  const isUnknown =
    isWhole && ![...names, webhook?.filter.repository, undefined].includes(filter.repository);
  return (
    <ActionDialog
      title={webhook ? `Edit ${webhook.name}` : 'New webhook'}
      submit={webhook ? 'Save' : 'Create'}
      done={webhook && 'Saved'}
      operation={webhook ? 'updateWebhook' : 'createWebhook'}
      input={() => {
        if (isUnknown)
          throw refusal('filter.repository', `there is no repository ${filter.repository}`);
        return { name: values.name, version: webhook?.version, url: values.url.trim(), filter };
      }}
      onDone={(saved) => 'secret' in saved && showSecret('The signing secret', saved.secret)}
    >
      {!webhook && <TextField label="Name" required {...bind('name')} />}
      <TextField label="URL" required {...bind('url')} />
      <TextField
        label="Actions"
        placeholder="revision.published, bulk-update.*"
        hint="With none, every event."
        {...bind('action', 'filter.action')}
      />
      <div className="columns">
        <RepositoryField {...bind('repository', 'filter.repository')} />
        <TextField label="Package" {...bind('package', 'filter.package')} />
      </div>
    </ActionDialog>
  );
}
