import { describeWithCluster, useCluster } from '../support/cluster.js';
import { captureTests } from './clusters/capture.js';
import { checkTests } from './clusters/check.js';
import { deletionTests } from './clusters/deletions.js';
import { dryRunTests } from './clusters/dry-run.js';
import { movingTests } from './clusters/moving.js';
import { registrationTests } from './clusters/registration.js';
import { useProduct } from './product.js';

describeWithCluster('clusters', () => {
  const cluster = useCluster();
  const stemma = useProduct();
  registrationTests(stemma, cluster);
  dryRunTests(cluster);
  checkTests(stemma, cluster);
  deletionTests(stemma, cluster);
  movingTests(stemma, cluster);
  captureTests(cluster);
});
