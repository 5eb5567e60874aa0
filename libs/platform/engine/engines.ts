import { Inject, Injectable, type OnApplicationShutdown } from '@nestjs/common';
import type { Logger } from 'pino';
import { ProblemError } from '#contract/errors.js';
import { itemAt } from '../attempts.js';
import { isDifference, unpack } from '../contents/differences.js';
import { listFunctions } from '../functions/available.js';
import type { FunctionEndpoint } from '../functions/endpoints.js';
import type { OutsideFunctionOptions } from '../functions/settings.js';
import { Metrics } from '../monitoring/metrics.js';
import type { Settings } from '../settings.js';
import { LOGGER, SETTINGS } from '../tokens.js';
import { engineMetrics, type EngineMetrics } from './metrics.js';
import type { Priority } from './orders.js';
import { ThreadPool } from './pool.js';
import { Precedence } from './precedence.js';
import {
  manifestsOf,
  type Batch,
  type BatchResult,
  type Engine,
  type TaskName,
  type TaskOutput,
  type TaskRun,
} from './tasks.js';

/** A thread answers with how its long manifests differ from those of the run. */
function unpacked(output: object, run: TaskRun): object {
  if (!('files' in output)) return output;
  return Object.fromEntries(
    Object.entries(output).map(([name, value]) => [
      name,
      isDifference(value) ? unpack(value, manifestsOf(run)) : value,
    ]),
  );
}

/** Both engines run on one pool of threads. */
@Injectable()
export class Engines implements OnApplicationShutdown {
  readonly interactive = this.engine('interactive');
  readonly bulk = this.engine('bulk');
  /** The module that keeps the registered function services sets this. */
  findServices = (): Promise<FunctionEndpoint[]> => Promise.resolve([]);
  /** A job runs its whole batch under this, from the first read to the commit. */
  readonly precedence: Precedence;
  private readonly metrics: EngineMetrics;
  private readonly pool: ThreadPool;

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(LOGGER) logger: Logger,
    @Inject(Metrics) metrics: Metrics,
  ) {
    this.precedence = new Precedence(Math.max(1, settings.threads - 1));
    this.metrics = engineMetrics(metrics);
    this.pool = new ThreadPool(settings, logger, this.metrics);
  }

  start(): Promise<void> {
    const { functions } = this.settings;
    return this.pool.startAll({ tasks: [], definitions: [], contents: new Map(), functions });
  }

  onApplicationShutdown(): Promise<void> {
    return this.pool.close();
  }

  private engine(priority: Priority): Engine {
    return {
      functions: async () => listFunctions(await this.functionOptions()),
      run: (batch) => this.run(batch, priority),
    };
  }

  private async functionOptions(): Promise<OutsideFunctionOptions> {
    return { ...this.settings.functions, registered: await this.findServices() };
  }

  private async run<Name extends TaskName>(
    batch: Batch<Name>,
    priority: Priority,
  ): Promise<BatchResult<Name>> {
    if (priority === 'interactive') this.precedence.noteInteractive();
    const functions = await this.functionOptions();
    const stopTimer = this.metrics.turns.startTimer({ priority });
    const reply = await this.pool.run({ ...batch, functions }, priority).finally(stopTimer);
    this.metrics.record(batch, reply);
    const outputs = reply.outputs.map((each, at) =>
      each.kind === 'refusal'
        ? ProblemError.from(each.refusal)
        : (unpacked(each.output as object, itemAt(batch.tasks, at)) as TaskOutput<Name>),
    );
    return { outputs, contents: reply.contents, lacking: reply.lacking };
  }
}
