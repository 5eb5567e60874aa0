import type { Counter, Histogram } from 'prom-client';
import type { Merged } from '#core/revision/tasks.js';
import type { Metrics } from '../monitoring/metrics.js';
import type { ThreadReply } from './orders.js';
import type { Batch } from './tasks.js';

export interface EngineMetrics {
  readonly turns: Histogram<'priority'>;
  readonly sentBytes: Counter;
  readonly lostThreads: Counter;
  readonly record: (batch: Batch, reply: ThreadReply) => void;
}

export function engineMetrics(metrics: Metrics): EngineMetrics {
  const renders = metrics.counter('renders', 'Packages rendered', ['task', 'outcome']);
  const refusals = metrics.counter('engine_refusals', 'Tasks that the engine refused', ['code']);
  const conflicts = metrics.counter('conflicts', 'Conflicts that merges found');
  const runs = metrics.counter('function_runs', 'Functions run', ['function', 'outcome']);
  const seconds = metrics.counter('function_seconds', 'Time spent in functions', ['function']);

  const record: EngineMetrics['record'] = ({ tasks }, { outputs, functionRuns }) => {
    outputs.forEach((each, index) => {
      if (each.kind === 'refusal') return refusals.inc({ code: each.refusal.code });
      const task = tasks[index]?.task.name;
      const output = each.output as Partial<Pick<Merged, 'render' | 'conflicts'>>;
      if (output.render) renders.inc({ task, outcome: output.render.status.toLowerCase() });
      if (task === 'merge' || task === 'carry') conflicts.inc(output.conflicts?.length ?? 0);
    });
    for (const each of functionRuns) {
      runs.inc({ function: each.function, outcome: each.outcome }, each.count);
      seconds.inc({ function: each.function }, each.seconds);
    }
  };
  return {
    turns: metrics.timer('engine_turn', 'How long batches waited and ran', ['priority']),
    sentBytes: metrics.counter('engine_sent_bytes', 'Contents copied to threads'),
    lostThreads: metrics.counter('engine_lost_threads', 'Threads that a limit or a fault ended'),
    record,
  };
}
