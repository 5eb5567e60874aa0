/** The credential of a remote or a source, which the server never shows again. */
import type { ReactNode } from 'react';
import type { GitCredential } from '#contract/remotes.js';
import { fieldsOf, optional } from '../data/form.js';
import { Checkbox, TextArea, TextField } from './fields.js';

export const BLANK_CREDENTIAL = {
  username: '',
  password: '',
  ca: '',
  sshKey: '',
  knownHosts: '',
  forgets: false,
};
type CredentialForm = typeof BLANK_CREDENTIAL;

const isSsh = (url: string): boolean => /^(ssh:\/\/|[^/:]+@)/.test(url.trim());

/** What is left empty is left out, so that it stays as it is stored. */
export function credentialOf(form: CredentialForm, url: string): GitCredential | undefined {
  const given = (
    isSsh(url) ? (['sshKey', 'knownHosts'] as const) : (['username', 'password', 'ca'] as const)
  )
    .map((key) => [key, optional(form[key]) ? form[key] : ''] as const)
    .filter(([, value]) => value || form.forgets);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

interface Props {
  /** This is the credential's path in the operation's input. */
  readonly name: string;
  readonly url: string;
  readonly isStored: boolean;
  readonly value: CredentialForm;
  readonly onChange: (form: CredentialForm) => void;
}

export function CredentialFields({ name, url, isStored, value, onChange }: Props): ReactNode {
  const { bind } = fieldsOf(value, onChange);
  return (
    <>
      {isSsh(url) ? (
        <>
          <TextArea label="Private key" code {...bind('sshKey', `${name}.sshKey`)} />
          <TextArea label="Known hosts" code {...bind('knownHosts', `${name}.knownHosts`)} />
        </>
      ) : (
        <>
          <div className="columns">
            <TextField label="User name" {...bind('username', `${name}.username`)} />
            <TextField
              label="Password or token"
              type="password"
              autoComplete="new-password"
              {...bind('password', `${name}.password`)}
            />
          </div>
          <TextArea label="Certificates to trust" code rows={2} {...bind('ca', `${name}.ca`)} />
        </>
      )}
      {isStored && <Checkbox label="Forget the stored credential" {...bind('forgets')} />}
    </>
  );
}
