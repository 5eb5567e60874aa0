import { Controller, Get, Inject } from '@nestjs/common';
import { ProblemError } from '#contract/errors.js';
import type { Service } from '#infra/service.js';
import { SERVICE } from '#infra/service.module.js';
import { Public } from './authentication.js';

@Controller()
export class HealthController {
  constructor(@Inject(SERVICE) private readonly service: Service) {}

  @Public()
  @Get('healthz')
  health(): { status: string } {
    return { status: 'ok' };
  }

  @Public()
  @Get('readyz')
  async readiness(): Promise<{ status: string }> {
    if (await this.service.isReady()) return { status: 'ok' };
    throw new ProblemError('UNAVAILABLE', 'the database does not answer');
  }
}
