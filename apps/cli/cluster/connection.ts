import { KubeClient } from '#kubernetes/client.js';
import { ClusterError } from '#kubernetes/errors.js';
import { localConnection, type LocalChoice } from '#kubernetes/local-kubeconfig.js';
import { CommandError } from '../failure.js';

/** Runs `work` on the cluster of the user's own kubeconfig. */
export async function withCluster<T>(
  choice: LocalChoice,
  work: (client: KubeClient) => Promise<T>,
): Promise<T> {
  let client: KubeClient | undefined;
  try {
    client = new KubeClient(await localConnection(choice));
    return await work(client);
  } catch (error) {
    if (!(error instanceof ClusterError)) throw error;
    const isDown = client !== undefined && error.isOutage;
    throw new CommandError(isDown ? 'CLUSTER_UNAVAILABLE' : 'INVALID_INPUT', error.message);
  } finally {
    client?.close();
  }
}
