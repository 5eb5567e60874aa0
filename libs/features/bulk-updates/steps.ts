import type { BulkAction } from '#contract/bulk-updates.js';
import { ProblemError } from '#contract/errors.js';
import type { UpdateRecord } from './records.js';

const STATES = {
  paused: ['Running'],
  resumed: ['Paused'],
  cancelled: ['Running', 'Paused'],
  retried: ['Running', 'Paused', 'Done'],
  'let through a gate': ['Running', 'Paused'],
} satisfies Record<string, UpdateRecord['state'][]>;
type SteeringStep = keyof typeof STATES;

/** A preview that was started stays as it was shown. */
function canBe({ state, progress }: UpdateRecord, step: SteeringStep): boolean {
  return !progress.startedAs && STATES[step].some((each) => each === state);
}

export function checkState(update: UpdateRecord, step: SteeringStep): void {
  if (canBe(update, step)) return;
  const what = update.progress.startedAs
    ? 'A preview that was started'
    : `A bulk update that is ${update.state}`;
  throw new ProblemError('ILLEGAL_TRANSITION', `${what} can't be ${step}.`);
}

function obstacleToUndo({ settings, progress }: UpdateRecord): string | undefined {
  if (settings.until === 'Preview') return 'A preview has changed nothing.';
  return progress.undoneBy === null ? undefined : `It is undone already, by ${progress.undoneBy}.`;
}

export function checkUndoable(update: UpdateRecord): void {
  const obstacle = obstacleToUndo(update);
  if (obstacle) throw new ProblemError('ILLEGAL_TRANSITION', obstacle);
}

function obstacleToStart({ state, settings, progress }: UpdateRecord): string | undefined {
  if (settings.until !== 'Preview') return 'It is no preview.';
  if (progress.startedAs) return `It was started already, as ${progress.startedAs}.`;
  return state === 'Done'
    ? undefined
    : `The preview is ${state}, and can be started once it is Done.`;
}

export function checkStartable(update: UpdateRecord): void {
  const obstacle = obstacleToStart(update);
  if (obstacle) throw new ProblemError('ILLEGAL_TRANSITION', obstacle);
}

export function actionsOf(update: UpdateRecord): BulkAction[] {
  const { counts, waves, wave } = update.progress;
  const gate = canBe(update, 'let through a gate') ? waves[wave - 1] : undefined;
  const possible: Record<BulkAction, boolean> = {
    start: !obstacleToStart(update),
    pause: canBe(update, 'paused'),
    resume: canBe(update, 'resumed'),
    cancel: canBe(update, 'cancelled'),
    retry: canBe(update, 'retried') && counts.failed > 0,
    undo: !obstacleToUndo(update) && (counts.total > 0 || update.state !== 'Done'),
    openGate: !!gate?.manual && !gate.openedBy,
    postCheck: !!gate?.checks.length,
  };
  return (Object.keys(possible) as BulkAction[]).filter((action) => possible[action]);
}
