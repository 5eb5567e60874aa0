import { createRequire } from 'node:module';
import path from 'node:path';
import type { Client } from '#client/client.js';
import type { File, Revision } from '#contract/revisions.js';
import { readFolder } from '../folder.js';
import { ignoring } from '../online/advice.js';
import { encodeFiles } from '../online/files.js';
import { rebaseLines, summarizeRebase } from '../online/rebase-summary.js';

const BLUEPRINTS = 'demo-blueprints';
const SITES = 'demo-sites';

function example(version: string): File[] {
  const root = path.dirname(createRequire(import.meta.url).resolve('stemma/package.json'));
  return encodeFiles(readFolder(path.join(root, 'examples', 'webapp', version)));
}

/** Each run has packages of its own, so it neither trips over nor alters an earlier run's. */
async function unusedSuffix(client: Client): Promise<string> {
  for (let run = 1; ; run++) {
    const suffix = run === 1 ? '' : `-${run}`;
    const find = (ref: string): Promise<unknown> =>
      client.call('getPackage', { ref }).catch(ignoring('NOT_FOUND'));
    if (!(await find(`${BLUEPRINTS}/webapp${suffix}`)) && !(await find(`${SITES}/edge${suffix}`)))
      return suffix;
  }
}

async function publish(client: Client, { id, digest }: Revision): Promise<string> {
  await client.call('proposeRevision', { id, digest });
  return (await client.call('approveRevision', { id, digest })).ref;
}

async function editSite(client: Client, { id }: Revision): Promise<Revision> {
  const { version, files } = await client.call('getFiles', { id });
  const edited = files
    .filter((file) => file.path === 'deployment.yaml')
    .map((file) => ({
      ...file,
      content: file.content
        .replace('replicas: 2', 'replicas: 5')
        .replace('memory: 512Mi', 'memory: 1Gi')
        .replace(/^ {2}name: web$/m, '  name: storefront'),
    }));
  return client.call('patchFiles', { id, version, files: edited });
}

/** A blueprint's life, from its first revision to a rebased site, through the API. */
export async function playDemo(
  client: Client,
  say: (lines: readonly string[]) => void,
): Promise<void> {
  await client.call('createRepository', { name: BLUEPRINTS }).catch(ignoring('ALREADY_EXISTS'));
  await client
    .call('createRepository', { name: SITES, deployment: true })
    .catch(ignoring('ALREADY_EXISTS'));
  const suffix = await unusedSuffix(client);
  const blueprint = { repository: BLUEPRINTS, package: `webapp${suffix}` };
  const site = { repository: SITES, package: `edge${suffix}` };
  const release = async (version: string): Promise<string> =>
    publish(client, await client.call('createRevision', { ...blueprint, files: example(version) }));

  const upstream = await release('v1');
  say(['', `1. Published examples/webapp/v1 as ${upstream}.`]);
  const clone = await client.call('createRevision', { ...site, clone: { upstream } });
  say([`2. Cloned it as ${clone.ref}.`]);
  const edited = await publish(client, await editSite(client, clone));
  say([
    `3. Edited the replicas and the memory limit, renamed the Deployment, and published ${edited}.`,
  ]);
  const to = await release('v2');
  say([`4. Published examples/webapp/v2 as ${to}.`]);
  const draft = await client.call('createRevision', { ...site, rebase: { to } });
  const [heading, ...details] = await rebaseLines(client, await summarizeRebase(client, draft));
  say([`5. ${heading}`, ...details]);
  const rebased = await publish(client, await client.call('acceptConflicts', { id: draft.id }));
  say([`6. Accepted the conflict as it stood, and published ${rebased}.`, '']);
  say([`Still serving; Ctrl-C stops it. Try: stemma lineage ${rebased}`]);
}
