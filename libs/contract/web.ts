/** What the server, the web app and the CLI agree on about the app's page and addresses. */

/** The first segment of each address. The server answers these with the app, and no others. */
export const WEB_SECTIONS = [
  'admin',
  'account',
  'bindings',
  'carry',
  'packages',
  'revisions',
  'rollouts',
  'search',
  'sign-in',
  'sources',
  'tracks',
  'updates',
  'upstreams',
  'variant-sets',
  'waivers',
] as const;
export type WebSection = (typeof WEB_SECTIONS)[number];

/** Of a package's ref, `repo/path`, whose characters need no escaping. */
export const packageAddress = (ref: string): string => `/packages/${ref}`;
export const revisionAddress = (id: string): string => `/revisions/${encodeURIComponent(id)}`;
export const updateAddress = (id: string): string => `/updates/${encodeURIComponent(id)}`;

export interface OidcClient {
  readonly issuer: string;
  readonly clientId: string;
  readonly audience: string;
  readonly scopes: string;
}

/** Providers differ in how a client names the API that it wants a token for. */
export function audienceParameters({ audience, clientId }: OidcClient): Record<string, string> {
  if (audience === clientId) return {};
  return /^https?:/.test(audience) ? { audience, resource: audience } : { audience };
}

/** Where the server's audience is the client itself, the token that names it is the ID token. */
export function bearerOf(
  { audience, clientId }: OidcClient,
  tokens: { readonly access_token: string; readonly id_token?: string },
): string {
  return (audience === clientId && tokens.id_token) || tokens.access_token;
}

/** One of the app's public files. It tells the CLI how to sign in, and where the app's pages are. */
export const SITE_FILE = '/site.json';

export interface Site {
  readonly publicUrl: string;
  readonly oidc?: OidcClient;
}

/** The server writes these into the page. They are public. */
export interface PageSettings {
  /** Lets the editor and the dialogs add their styles. */
  readonly styleNonce: string;
  readonly oidc?: OidcClient;
}

/** The name of the `meta` element that holds them. */
export const PAGE_SETTINGS = 'stemma-settings';
