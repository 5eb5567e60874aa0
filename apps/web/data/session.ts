import { Client } from '#client/client.js';
import { appRoot } from '../app/page-settings.js';
import { Store } from './store.js';

export interface Session {
  readonly token: string;
  /** A kept session outlasts the tab. */
  readonly isKept: boolean;
  /** Only some OIDC providers give one. */
  readonly refreshToken?: string;
  /** Why the server has stopped taking the token. The screen stays, so that nothing typed is lost. */
  readonly endedBy?: string;
}

const KEY = 'stemma.session';

function stored(): Session | undefined {
  try {
    const text = sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
    return text === null ? undefined : (JSON.parse(text) as Session);
  } catch {
    return undefined;
  }
}

export const session = new Store(stored());

// Another tab has signed out, or renewed the token.
addEventListener('storage', ({ key }) => {
  if (key === KEY) session.set(stored());
});

export function startSession(started: Session): void {
  const [used, other] = started.isKept
    ? [localStorage, sessionStorage]
    : [sessionStorage, localStorage];
  used.setItem(KEY, JSON.stringify(started));
  other.removeItem(KEY);
  session.set(started);
}

/** Loads the page anew, so that nothing of this user stays in memory. */
export function signOut(): void {
  localStorage.removeItem(KEY);
  sessionStorage.clear();
  location.assign(appRoot);
}

export function clientFor(token: string | undefined): Client {
  return new Client({ url: appRoot.href, token, exactNumbers: true });
}
