import { Controller, Get, Inject, Req, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { archiveOf } from '#application/contents/archive.js';
import { revisionArchive } from '#contract/files.js';
import { API_ROOT, routeOf } from '#contract/reflection/route.js';
import type { Service } from '#infra/service.js';
import { SERVICE } from '#infra/service.module.js';
import { callOf } from './authentication.js';
import { inputReader, type RestRequest } from './rest/input.js';

const readInput = inputReader(revisionArchive);

@Controller(API_ROOT)
export class ArchiveController {
  constructor(@Inject(SERVICE) private readonly service: Service) {}

  @Get(routeOf(revisionArchive).path)
  async archive(@Req() request: RestRequest, @Res() reply: FastifyReply): Promise<void> {
    const { tables } = this.service.dependencies.store;
    const { name, content } = await archiveOf(tables, callOf(request).caller, readInput(request));
    reply.header('content-disposition', `attachment; filename="${name}"`);
    return reply.type('application/gzip').send(content);
  }
}
