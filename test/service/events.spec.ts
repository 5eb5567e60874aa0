import { beforeAll, describe } from 'vitest';
import { createPost } from '#infra/webhooks/post.js';
import { describeOnADatabase } from '../support/postgres.js';
import { useStemma } from './harness.js';
import { watchSuite } from './watches.js';
import { webhookSuite } from './webhooks.js';

describeOnADatabase('events', (kind) => {
  const stemma = useStemma(kind);
  // A receiver that hangs must stay hung, however slow the machine.
  beforeAll(() => void Object.assign(stemma.service.dependencies, { post: createPost(600_000) }));
  describe('watches', () => watchSuite(stemma));
  describe('webhooks', () => webhookSuite(stemma));
});
