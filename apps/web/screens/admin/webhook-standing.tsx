import type { ReactNode } from 'react';
import type { Webhook } from '#contract/webhooks.js';
import { Status } from '../../ui/badge.js';

export function webhookAddress(name: string): string {
  return `/admin/webhooks/${name}`;
}

export function troubleOf({ failure, lacksRepository, filter }: Webhook): string | undefined {
  if (failure) return `Its latest attempt failed: ${failure}`;
  return lacksRepository ? `There is no repository ${filter.repository} yet` : undefined;
}

export function WebhookStatus({ paused, failure, lacksRepository }: Webhook): ReactNode {
  const working = lacksRepository ? 'Waiting' : 'Active';
  return <Status state={paused ? 'Paused' : failure ? 'Failing' : working} />;
}
