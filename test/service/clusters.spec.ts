import { describeWithCluster, useCluster } from '../support/cluster.js';
import { QUICKEST_DATABASE } from '../support/postgres.js';
import { registrationTests } from './clusters/registration.js';
import { useStemma } from './harness.js';

describeWithCluster('clusters', () => {
  const cluster = useCluster();
  const stemma = useStemma(QUICKEST_DATABASE);
  registrationTests(stemma, cluster);
});
