import { describeWithCluster, useCluster } from '../support/cluster.js';
import { QUICKEST_DATABASE } from '../support/postgres.js';
import { captureTests } from './clusters/capture.js';
import { checkTests } from './clusters/check.js';
import { dryRunTests } from './clusters/dry-run.js';
import { registrationTests } from './clusters/registration.js';
import { useStemma } from './harness.js';

describeWithCluster('clusters', () => {
  const cluster = useCluster();
  const stemma = useStemma(QUICKEST_DATABASE);
  registrationTests(stemma, cluster);
  dryRunTests(cluster);
  checkTests(stemma, cluster);
  captureTests(cluster);
});
