import { useMutation } from '@tanstack/react-query';
import { useEffect, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { LinkButton } from '../ui/button.js';
import { Problem } from '../ui/problem.js';
import { Loading } from '../ui/states.js';
import { Doorway, signIn } from './form.js';
import { returnFromProvider } from './oidc.js';

/** Where the OIDC provider sends people back to. */
export default function Callback(): ReactNode {
  const navigate = useNavigate();
  const { mutate: finish, error } = useMutation({
    mutationFn: async () => {
      const { granted, returnTo } = await returnFromProvider(new URLSearchParams(location.search));
      await signIn(granted);
      await navigate(returnTo, { replace: true });
    },
  });
  useEffect(() => finish(), [finish]);
  return (
    <Doorway title={error ? 'You are not signed in' : 'Signing you in'}>
      {error ? <Problem error={error} /> : <Loading lines={2} />}
      {error && <LinkButton to="/">Back to sign-in</LinkButton>}
    </Doorway>
  );
}
