/** Signing in at the OIDC provider as a public client: the authorization code flow, with PKCE. */
import * as oauth from 'oauth4webapi';
import { isProblem } from '#contract/errors.js';
import { audienceParameters, bearerOf, type OidcClient } from '#contract/web.js';
import { appRoot, pageSettings } from '../app/page-settings.js';
import { clientFor, session, startSession, type Session } from '../data/session.js';

interface Attempt {
  readonly state: string;
  readonly verifier: string;
  readonly returnTo: string;
  readonly isKept: boolean;
}

interface Provider {
  readonly settings: OidcClient;
  readonly server: oauth.AuthorizationServer;
  readonly client: oauth.Client;
  readonly options: { readonly [oauth.allowInsecureRequests]: boolean };
}

const KEY = 'stemma.sign-in';
const REDIRECT_URI = new URL('sign-in/callback', appRoot).href;

async function discover(): Promise<Provider> {
  const settings = pageSettings.oidc;
  if (!settings) throw new Error('This server has no single sign-on.');
  if (!isSecureContext) throw new Error('Single sign-on needs this page to be served over https.');
  const issuer = new URL(settings.issuer);
  // The server takes a plain HTTP issuer only on loopback.
  const options = { [oauth.allowInsecureRequests]: issuer.protocol === 'http:' };
  const response = await oauth.discoveryRequest(issuer, options).catch(() => {
    throw new Error(`The sign-in provider at ${issuer.origin} did not answer.`);
  });
  const server = await oauth.processDiscoveryResponse(issuer, response);
  return { settings, server, client: { client_id: settings.clientId }, options };
}

function explain(error: unknown): never {
  const isRefusal =
    error instanceof oauth.AuthorizationResponseError || error instanceof oauth.ResponseBodyError;
  if (!isRefusal) throw error;
  throw new Error(`The sign-in provider refused: ${error.error_description ?? error.error}`);
}

export async function leaveForProvider(returnTo: string, isKept: boolean): Promise<void> {
  const { settings, server } = await discover();
  const verifier = oauth.generateRandomCodeVerifier();
  const attempt: Attempt = { state: oauth.generateRandomState(), verifier, returnTo, isKept };
  sessionStorage.setItem(KEY, JSON.stringify(attempt));
  const url = new URL(server.authorization_endpoint ?? '');
  const parameters = {
    ...audienceParameters(settings),
    client_id: settings.clientId,
    redirect_uri: REDIRECT_URI,
    response_type: 'code',
    scope: settings.scopes,
    state: attempt.state,
    code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
  };
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  location.assign(url);
}

async function exchange(attempt: Attempt, answer: URLSearchParams): Promise<Session> {
  const { settings, server, client, options } = await discover();
  const response = await oauth.authorizationCodeGrantRequest(
    server,
    client,
    oauth.None(),
    oauth.validateAuthResponse(server, client, answer, attempt.state),
    REDIRECT_URI,
    attempt.verifier,
    { ...options, additionalParameters: audienceParameters(settings) },
  );
  const tokens = await oauth.processAuthorizationCodeResponse(server, client, response);
  const { isKept } = attempt;
  return { token: bearerOf(settings, tokens), refreshToken: tokens.refresh_token, isKept };
}

export async function returnFromProvider(
  answer: URLSearchParams,
): Promise<{ granted: Session; returnTo: string }> {
  const attempt = JSON.parse(sessionStorage.getItem(KEY) ?? 'null') as Attempt | null;
  sessionStorage.removeItem(KEY);
  if (!attempt) throw new Error('This sign-in was not started in this tab. Start again.');
  return { granted: await exchange(attempt, answer).catch(explain), returnTo: attempt.returnTo };
}

function refusalOf(token: string): Promise<string | undefined> {
  return clientFor(token)
    .call('whoami', {})
    .then(
      () => undefined,
      (error: unknown) => (isProblem(error, 'UNAUTHENTICATED') ? error.message : undefined),
    );
}

/**
 * Leaves the session as it is if the provider won't renew it. It does so too if the server refuses
 * the new token, as for a disabled user, and then gives the server's reason.
 */
export async function renewSession({
  token,
  refreshToken = '',
  isKept,
}: Session): Promise<string | undefined> {
  const renew = async (): Promise<string | undefined> => {
    const { settings, server, client, options } = await discover();
    if (session.get()?.token !== token) return undefined;
    const response = await oauth.refreshTokenGrantRequest(
      server,
      client,
      oauth.None(),
      refreshToken,
      {
        ...options,
        additionalParameters: audienceParameters(settings),
      },
    );
    const tokens = await oauth.processRefreshTokenResponse(server, client, response);
    const renewed = { refreshToken: tokens.refresh_token ?? refreshToken, isKept };
    const fresh = bearerOf(settings, tokens);
    const refusal = await refusalOf(fresh);
    if (refusal === undefined) startSession({ token: fresh, ...renewed });
    return refusal;
  };
  return navigator.locks.request(KEY, renew).catch(() => undefined);
}
