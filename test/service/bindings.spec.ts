import { beforeAll, describe } from 'vitest';
import { describeWithCluster } from '../support/cluster.js';
import { QUICKEST_DATABASE } from '../support/postgres.js';
import { clusterSuite } from './bindings/clusters.js';
import { packageSuite } from './bindings/packages.js';
import { Fleet } from './fleet/support.js';
import { useStemma } from './harness.js';

describe('bindings', () => {
  const fleet = new Fleet(useStemma(QUICKEST_DATABASE, { STEMMA_CLUSTER_TIMEOUT_SECONDS: '5' }));
  beforeAll(() => fleet.stemma.service.bootstrapAdminToken());
  describe('from packages', () => packageSuite(fleet));
  describeWithCluster('from clusters', () => clusterSuite(fleet));
});
