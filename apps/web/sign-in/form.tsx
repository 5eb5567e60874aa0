import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { useLocation } from 'react-router';
import { pageSettings } from '../app/page-settings.js';
import { refreshQueries } from '../data/cache.js';
import { clientFor, startSession, type Session } from '../data/session.js';
import logo from '../logo.svg';
import { Button } from '../ui/button.js';
import { Checkbox, Form, TextField } from '../ui/fields.js';
import { Problem } from '../ui/problem.js';

/** Keeps the token only if the server takes it. */
export async function signIn(granted: Session): Promise<void> {
  if (/[^!-~]/.test(granted.token)) throw new Error('A token has no spaces or special letters.');
  await clientFor(granted.token).call('whoami', {});
  startSession(granted);
  await refreshQueries();
}

export function SignInForm(): ReactNode {
  const { pathname, search } = useLocation();
  const [token, setToken] = useState('');
  const [isKept, setKept] = useState(true);
  const byToken = useMutation({ mutationFn: () => signIn({ token: token.trim(), isKept }) });
  const byProvider = useMutation({
    mutationFn: async () => (await import('./oidc.js')).leaveForProvider(pathname + search, isKept),
  });
  const hasProvider = pageSettings.oidc !== undefined;
  return (
    <div className="stack">
      {hasProvider && (
        <>
          <Button kind="primary" busy={byProvider.isPending} onClick={() => byProvider.mutate()}>
            Continue with single sign-on
          </Button>
          <Problem error={byProvider.error} />
          <p className="divider">or</p>
        </>
      )}
      <Form onSubmit={() => byToken.mutate()} error={byToken.error}>
        <TextField
          label="API token"
          type="password"
          value={token}
          onChange={setToken}
          required
          autoFocus={!hasProvider}
          hint={
            <>
              The server prints one at its first start. <code>stemma token create</code> makes more.
            </>
          }
        />
        <Checkbox label="Stay signed in on this device" value={isKept} onChange={setKept} />
        <Button type="submit" kind={hasProvider ? 'plain' : 'primary'} busy={byToken.isPending}>
          Sign in
        </Button>
      </Form>
    </div>
  );
}

/** The frame of what is shown before anyone is signed in. */
export function Doorway({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <main className="doorway">
      <title>{title}</title>
      <img src={logo} alt="" width={40} height={40} />
      <h1>{title}</h1>
      <div className="card padded stack">{children}</div>
    </main>
  );
}
