import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import Provider, { type JWK, type ResourceServer } from 'oidc-provider';

export const AUDIENCE = 'https://stemma.example.com';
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
  private handle?: RequestListener;
  private next: { claims: object; sign: Signing } = { claims: {}, sign: {} };
  private readonly server = createServer((request, response) => {
    if (this.isDown) response.writeHead(502).end();
    else this.handle?.(request, response);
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
    const handle = new Provider(this.issuer, {
      clients: [{ ...CLIENT, ...client, token_endpoint_auth_method: 'client_secret_post' }],
      jwks: { keys: [newKey()] },
      cookies: { keys: [randomUUID()] },
      ttl: { ClientCredentials: 3600 },
      features: {
        devInteractions: { enabled: false },
        clientCredentials: { enabled: true },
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
    }).callback();
    this.handle = (request, response) => void handle(request, response);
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
