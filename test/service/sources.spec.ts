import { afterAll, beforeAll } from 'vitest';
import { ChartHost } from '../support/charts.js';
import { describeWith } from '../support/components.js';
import { describeOnADatabase } from '../support/postgres.js';
import { Fleet } from './fleet/support.js';
import { useStemma } from './harness.js';
import { chartSuite } from './sources/charts.js';
import { updateSuite } from './sources/updates.js';
import { gitSuite, registrySuite } from './sources/vendors.js';

describeOnADatabase('sources', (kind) => {
  const fleet = new Fleet(useStemma(kind, {}, { sourcePollMs: 400 }));
  const host = new ChartHost();
  beforeAll(() => host.start());
  afterAll(() => host.stop());
  describeWith('helm', 'updates', () => updateSuite(fleet, host));
  describeWith('helm', 'charts', () => chartSuite(fleet, host));
  describeWith(['git', 'kustomize'], 'git releases', () => gitSuite(fleet, host));
  describeWith(['docker-registry', 'crane', 'helm'], 'registries', () =>
    registrySuite(fleet, host),
  );
});
