/** The web app's page and static files. They hold no data, so they need no token. */
import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { FastifyInstance } from 'fastify';
import { notFound } from '#application/lookup.js';
import {
  PAGE_SETTINGS,
  SITE_FILE,
  WEB_SECTIONS,
  type Site,
  type OidcClient,
  type PageSettings,
} from '#contract/web.js';
import type { OidcSettings } from '#infra/oidc/settings.js';
import type { Settings } from '#infra/settings.js';
import { MEDIA_TYPES } from './media-types.js';

const ROOT = path.dirname(createRequire(import.meta.url).resolve('stemma/package.json'));
const ASSET_NAME = /^[\w-][\w.-]{0,200}$/;
const PUBLIC = { config: { isPublic: true } };

interface Asset {
  readonly plain: Buffer;
  readonly gzipped: Buffer;
}

async function readBuilt(name: string, missing: string): Promise<Buffer> {
  try {
    return await readFile(path.join(ROOT, 'dist', 'web', name));
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ENOENT' ? notFound(missing) : error;
  }
}

function policyOf(styleNonce: string, oidc: OidcSettings | undefined): string {
  const provider = oidc?.web ? [oidc.issuer, ...oidc.web.origins] : [];
  return [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${styleNonce}'`,
    ["connect-src 'self'", ...provider.map((url) => new URL(url).origin)].join(' '),
    "img-src 'self' data:",
    "font-src 'self'",
    "base-uri 'self'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
}

function clientOf(oidc: OidcSettings | undefined): OidcClient | undefined {
  if (!oidc?.web) return undefined;
  const { issuer, audience, web } = oidc;
  return { issuer, audience, clientId: web.clientId, scopes: web.scopes };
}

/** The base is relative, so that the app works behind a proxy that adds a prefix. */
function headOf(url: string, settings: PageSettings): string {
  const depth = url.replace(/\?.*/s, '').split('/').length - 2;
  const content = encodeURIComponent(JSON.stringify(settings));
  return `<head><base href="./${'../'.repeat(depth)}"><meta name="${PAGE_SETTINGS}" content="${content}">`;
}

export function serveWebApp(fastify: FastifyInstance, { oidc, publicUrl }: Settings): void {
  fastify.get(SITE_FILE, PUBLIC, (): Site => ({ publicUrl, oidc: clientOf(oidc) }));
  for (const route of ['/', ...WEB_SECTIONS.flatMap((name) => [`/${name}`, `/${name}/*`])]) {
    fastify.get(route, PUBLIC, async (request, reply) => {
      const page = await readBuilt('index.html', 'web app in this build: run `npm run build`');
      const styleNonce = randomBytes(16).toString('base64');
      const head = headOf(request.url, { styleNonce, oidc: clientOf(oidc) });
      return reply
        .header('content-security-policy', policyOf(styleNonce, oidc))
        .header('referrer-policy', 'no-referrer')
        .type('text/html; charset=utf-8')
        .send(page.toString().replace('<head>', () => head));
    });
  }

  const assets = new Map<string, Asset>();
  fastify.get<{ Params: { name: string } }>('/assets/:name', PUBLIC, async (request, reply) => {
    const { name } = request.params;
    const missing = 'such file in the web app';
    const type = MEDIA_TYPES[path.extname(name)];
    if (!type || !ASSET_NAME.test(name)) throw notFound(missing);
    let asset = assets.get(name);
    if (!asset) {
      const plain = await readBuilt(path.join('assets', name), missing);
      assets.set(name, (asset = { plain, gzipped: await promisify(gzip)(plain) }));
    }
    const isGzipped = /\bgzip\b(?!;\s*q=0(\.0*)?\s*(,|$))/.test(
      request.headers['accept-encoding'] ?? '',
    );
    if (isGzipped) reply.header('content-encoding', 'gzip');
    // Each name holds the hash of its content.
    return reply
      .headers({ 'cache-control': 'public, max-age=31536000, immutable', vary: 'accept-encoding' })
      .type(type)
      .send(isGzipped ? asset.gzipped : asset.plain);
  });
}
