import { trimSlashes, type GitSettingChange, type Remote } from '#contract/remotes.js';
import type { MutationContext } from '#kernel/operations/handlers.js';
import { authorize } from '#kernel/operations/scopes.js';
import { invalidInput } from '#platform/input.js';
import { addressFault, isSameServer, normalisedUrl } from './address.js';
import { amendCredential, checkCredential, withoutEmpty } from './credentials.js';
import { pushBranchOf } from './layout.js';
import type { RemoteSetting, RemoteStatus } from './records.js';
import { remoteStore } from './store.js';

export function remoteView(status: RemoteStatus): Remote {
  return { ...status, pushBranch: pushBranchOf(status) };
}

/** A new spelling of the URL must not cause a first import, which would publish without approval. */
function placeOf({ url, branch, directory }: RemoteSetting): string {
  return [normalisedUrl(url), branch, directory].join(' ');
}

/** It ties a locked repository to a remote, or changes the tie. What isn't given stays. */
export async function tie(
  { db, caller, record }: MutationContext,
  repository: string,
  given: GitSettingChange,
): Promise<void> {
  const remotes = remoteStore(db);
  // The server will call this address, so only its admins may choose it.
  authorize(caller, 'administer', {});
  const before = await remotes.find(repository);
  const url = given.url ?? before?.url;
  if (url === undefined) throw invalidInput('git.url', 'is needed to tie a repository to a remote');
  const fault = addressFault(url);
  if (fault) throw invalidInput('git.url', fault);
  const setting: RemoteSetting = {
    repository,
    url,
    mode: given.mode ?? before?.mode ?? 'mirror',
    branch: given.branch ?? before?.branch ?? 'main',
    directory: trimSlashes(given.directory ?? before?.directory ?? ''),
    trustReview: given.trustReview ?? (before?.url === url && before.trustReview),
  };
  // A credential never follows the URL to another server.
  const credential =
    before && isSameServer(before.url, url)
      ? await amendCredential(() => remotes.credentialOf(repository), given.credential)
      : withoutEmpty(given.credential ?? {});
  if (credential) checkCredential('git.credential', url, credential);

  await remotes.save(setting);
  if (credential) {
    await remotes.setCredential(repository, Object.keys(credential).length > 0 ? credential : null);
  }
  if (!before || placeOf(setting) !== placeOf(before)) await remotes.forget(repository, 'all');
  await remotes.wake([repository]);
  const detail = { ...setting, credentialChanged: credential !== undefined };
  record([{ action: 'repository.tied', target: repository, repository, detail }]);
}
