/** Altair, a GraphQL explorer, served from its package. The page holds no data, so it needs no token. */
import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import { Controller, Get, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { notFound } from '#application/lookup.js';
import { Public } from '../authentication.js';
import { MEDIA_TYPES } from '../media-types.js';

/** Scripts and connections are this server's alone. Its editor and widgets write their own styles. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "connect-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "font-src 'self' data:",
  "base-uri 'self'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const OPTIONS = {
  disableAccount: true,
  initialSettings: { 'banners.disable': true },
  initialHeaders: { Authorization: 'Bearer ' },
  initialSubscriptionRequestHandlerId: 'graphql-ws',
  initialQuery: `# Add your token after "Bearer" in the request's Authorization header.
{
  listPackages(first: 10) {
    nodes {
      ref
      outdated
      upstream {
        ref
      }
    }
  }
}
`,
};

// Relative addresses, so that it works behind a proxy that adds a prefix.
const START = `const endpointURL = new URL('../../graphql', import.meta.url).href;
const subscriptionsEndpoint = endpointURL.replace(/^http/, 'ws');
AltairGraphQL.init({ endpointURL, subscriptionsEndpoint, ...${JSON.stringify(OPTIONS)} });
`;

function altairFolder(): string {
  return path.join(path.dirname(createRequire(import.meta.url).resolve('altair-static')), 'dist');
}

function send(reply: FastifyReply, type: string, body: string | Buffer): FastifyReply {
  return reply.header('content-security-policy', POLICY).type(type).send(body);
}

@Controller('graphql/explorer')
export class ExplorerController {
  private files?: Set<string>;

  @Public()
  @Get()
  async page(@Res() reply: FastifyReply): Promise<void> {
    const page = (await readFile(path.join(altairFolder(), 'index.html'), 'utf8'))
      .replace('<base href="/"', '<base href="explorer/"')
      .replace('</body>', '<script type="module" src="start.js"></script></body>');
    await send(reply, 'text/html; charset=utf-8', page);
  }

  /** Only a name from the folder's own listing is read. */
  @Public()
  @Get('*')
  async asset(@Param('*') name: string, @Res() reply: FastifyReply): Promise<void> {
    // Nest has set the status 200 already, which a redirect would keep.
    if (name === '') return reply.redirect('../explorer', 302);
    if (name === 'start.js') return send(reply, 'text/javascript', START);
    this.files ??= new Set(readdirSync(altairFolder(), { recursive: true, encoding: 'utf8' }));
    const type = MEDIA_TYPES[path.extname(name)];
    if (!type || !this.files.has(path.normalize(name))) throw notFound('such file in the explorer');
    await send(reply, type, await readFile(path.join(altairFolder(), name)));
  }
}
