import { ProblemError } from '#contract/errors.js';
import type { GitCredential } from '#contract/remotes.js';
import { keepRefusal } from '#platform/attempts.js';
import { invalidInput } from '#platform/input.js';
import { parseAddress } from './address.js';

/** `path` names the input's field. */
export function checkCredential(path: string, url: string, credential: GitCredential): void {
  const isSsh = parseAddress(url)?.protocol === 'ssh';
  const fitting = isSsh ? ['sshKey', 'knownHosts'] : ['username', 'password', 'ca'];
  const stray = Object.keys(credential).find((key) => !fitting.includes(key));
  if (stray) {
    throw invalidInput(`${path}.${stray}`, `this URL takes only ${fitting.join(', ')}`);
  }
  if (isSsh && !(credential.sshKey && credential.knownHosts)) {
    throw invalidInput(path, 'an SSH remote needs sshKey and knownHosts');
  }
  if (credential.sshKey && !/-----BEGIN [A-Z ]*PRIVATE KEY-----/.test(credential.sshKey)) {
    throw invalidInput(`${path}.sshKey`, 'must be the text of a private key');
  }
  if (credential.ca && !credential.ca.includes('-----BEGIN CERTIFICATE-----')) {
    throw invalidInput(`${path}.ca`, 'must be certificates in PEM form');
  }
}

export function withoutEmpty(credential: GitCredential): GitCredential {
  return Object.fromEntries(Object.entries(credential).filter(([, value]) => value));
}

/** Nobody can read a credential to send it again, so a part that isn't given stays. */
export async function amendCredential(
  readStored: () => Promise<GitCredential>,
  given: GitCredential | undefined,
): Promise<GitCredential | undefined> {
  if (!given || Object.keys(given).length === 0) return given;
  const stored = await readStored().catch(keepRefusal);
  // A credential that was sealed with a lost key can only be replaced.
  return withoutEmpty(stored instanceof ProblemError ? given : { ...stored, ...given });
}
