import {
  Controller,
  Delete,
  Get,
  Inject,
  Patch,
  Post,
  Put,
  Req,
  Res,
  type Type,
} from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Operation } from '#contract/operation.js';
import { operations, type OperationName } from '#contract/operations.js';
import { catalog } from '#contract/reflection/catalog.js';
import { API_ROOT, fillPath, routeOf } from '#contract/reflection/route.js';
import { printJsonWithSpellings, YAML_NUMBERS } from '#json/numbers.js';
import { Executor } from '#kernel/operations/executor.js';
import { callOf, prefers } from '../authentication.js';
import { inputReader, type RestRequest } from './input.js';
import { openApiDocument, successStatus } from './openapi.js';

const METHODS = { GET: Get, POST: Post, PUT: Put, PATCH: Patch, DELETE: Delete };

function controllerFor(name: OperationName, operation: Operation): Type {
  const route = routeOf(operation);
  const readInput = inputReader(operation);

  @Controller(API_ROOT)
  class OperationController {
    constructor(@Inject(Executor) private readonly executor: Executor) {}

    @(METHODS[route.method](route.path))
    async handle(@Req() request: RestRequest, @Res() reply: FastifyReply): Promise<void> {
      const call = callOf(request);
      const outcome = await this.executor.execute(name, readInput(request), call);
      if (prefers(request, YAML_NUMBERS))
        reply.type('application/json; charset=utf-8').serializer(printJsonWithSpellings);
      if (outcome.done) return reply.code(successStatus(route)).send(outcome.output);
      const path = fillPath(routeOf(operations.getOperation), () => outcome.operation.id);
      if (call.respondAsync) reply.header('preference-applied', 'respond-async');
      return reply
        .code(202)
        .header('location', API_ROOT + path)
        .send(outcome.operation);
    }
  }
  return Object.defineProperty(OperationController, 'name', { value: `${name}Controller` });
}

@Controller(API_ROOT)
class OpenApiController {
  private document?: object;

  @Get('openapi.json')
  describe(): object {
    return (this.document ??= openApiDocument());
  }
}

export function restControllers(): Type[] {
  return [OpenApiController, ...catalog.map(([name, operation]) => controllerFor(name, operation))];
}
