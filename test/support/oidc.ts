import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import Provider, { type ClientMetadata, type JWK, type ResourceServer } from 'oidc-provider';

export const AUDIENCE = 'https://stemma.example.com';
export const WEB_CLIENT = 'web';
const DEVICE_GRANT = 'urn:ietf:params:oauth:grant-type:device_code';
const LASTING = [
  'AccessToken',
  'ClientCredentials',
  'DeviceCode',
  'Grant',
  'IdToken',
  'Interaction',
  'RefreshToken',
  'Session',
];
const CLIENT = { client_id: 'tests', client_secret: 'a-secret-for-tests' };

type Signing = NonNullable<ResourceServer['jwt']>['sign'];

function newKey(): JWK {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return { ...privateKey.export({ format: 'jwk' }), kid: randomUUID() };
}

/** A real OpenID provider on loopback, which puts in a token whatever it is told to. */
export class TestProvider {
  issuer = '';
  isDown = false;
  /** Where the public client `web` may send people back to. It holds from the next `rotateKey`. */
  redirectUri = 'http://127.0.0.1/';
  /** Whoever comes to sign in is this user, and consents. */
  visitor = 'visitor';
  private provider?: Provider;
  private next: { claims: object; sign: Signing } = { claims: {}, sign: {} };
  private readonly server = createServer((request, response) => {
    if (this.isDown) response.writeHead(502).end();
    else if (request.url?.startsWith('/interaction/')) void this.signIn(request, response);
    else void this.provider?.callback()(request, response);
  });

  async start(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.issuer = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    this.rotateKey();
  }

  async stop(): Promise<void> {
    this.server.close().closeAllConnections();
    await once(this.server, 'close');
  }

  /** Signs with a new key from now on, and withdraws the old one. */
  rotateKey(): void {
    const client = { grant_types: ['client_credentials'], redirect_uris: [], response_types: [] };
    const web: ClientMetadata = {
      client_id: WEB_CLIENT,
      token_endpoint_auth_method: 'none',
      grant_types: ['authorization_code', 'refresh_token', DEVICE_GRANT],
      redirect_uris: [this.redirectUri],
    };
    this.provider = new Provider(this.issuer, {
      clients: [{ ...CLIENT, ...client, token_endpoint_auth_method: 'client_secret_post' }, web],
      clientBasedCORS: () => true,
      issueRefreshToken: () => true,
      findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
      jwks: { keys: [newKey()] },
      cookies: { keys: [randomUUID()] },
      ttl: Object.fromEntries(LASTING.map((name) => [name, 3600])),
      features: {
        devInteractions: { enabled: false },
        clientCredentials: { enabled: true },
        deviceFlow: { enabled: true },
        resourceIndicators: {
          getResourceServerInfo: () => ({
            scope: '',
            accessTokenFormat: 'jwt',
            jwt: { sign: this.next.sign },
          }),
        },
      },
      formats: {
        customizers: {
          jwt: (_context, _token, jwt) => {
            Object.assign(jwt.payload, this.next.claims);
            return jwt;
          },
        },
      },
    });
  }

  private consent(provider: Provider): Promise<string> {
    const grant = new provider.Grant({ accountId: this.visitor, clientId: WEB_CLIENT });
    grant.addOIDCScope('openid');
    grant.addResourceScope(AUDIENCE, '');
    return grant.save();
  }

  private async signIn(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { provider, visitor: accountId } = this;
    if (!provider) return;
    const result = { login: { accountId }, consent: { grantId: await this.consent(provider) } };
    await provider.interactionFinished(request, response, result);
  }

  /** The visitor confirms the code that a terminal shows. */
  async confirmDevice(userCode: string): Promise<void> {
    const { provider, visitor: accountId } = this;
    const code = await provider?.DeviceCode.findByUserCode(userCode.replace('-', ''));
    if (!provider || !code) throw new Error(`no device has the code ${userCode}`);
    const grantId = await this.consent(provider);
    await Object.assign(code, { accountId, grantId, scope: 'openid', resource: AUDIENCE }).save();
  }

  async token(claims: object, sign: Signing = { alg: 'RS256' }): Promise<string> {
    this.next = { claims, sign };
    const form = { ...CLIENT, grant_type: 'client_credentials', resource: AUDIENCE };
    const response = await fetch(`${this.issuer}/token`, {
      method: 'POST',
      body: new URLSearchParams(form),
    });
    if (!response.ok) throw new Error(await response.text());
    return ((await response.json()) as { access_token: string }).access_token;
  }
}
