import { describe, expect, it } from 'vitest';
import { actionsOf, checkStartable, checkState, checkUndoable } from './steps.js';

const update = (state, until, progress = {}) => ({
  state,
  settings: { until },
  progress: { counts: { total: 3, failed: 0 }, wave: 1, waves: [], undoneBy: null, ...progress },
});
const gate = { manual: true, openedBy: null, checks: [{ name: 'smoke' }] };
const failures = { counts: { total: 3, failed: 2 } };

describe("a bulk update's steps", () => {
  it.each([
    ['pause cancel undo', update('Running', 'Draft')],
    ['resume cancel retry undo', update('Paused', 'Draft', failures)],
    ['retry undo', update('Done', 'Published', failures)],
    ['undo', update('Cancelled', 'Draft', { ...failures, waves: [gate] })],
    ['', update('Cancelled', 'Draft', { undoneBy: 'other' })],
    ['', update('Done', 'Draft', { counts: { total: 0, failed: 0 } })],
    ['pause cancel undo openGate postCheck', update('Running', 'Draft', { waves: [gate] })],
    [
      'pause cancel undo postCheck',
      update('Running', 'Draft', { waves: [{ ...gate, openedBy: 'ana' }] }),
    ],
    ['pause cancel', update('Running', 'Preview')],
    ['start retry', update('Done', 'Preview', failures)],
    ['', update('Done', 'Preview', { ...failures, startedAs: 'other' })],
  ])('are "%s" in case %#', (actions, given) => {
    expect(actionsOf(given).join(' ')).toBe(actions);
  });

  it.each([
    [
      "A bulk update that is Done can't be paused.",
      () => checkState(update('Done', 'Draft'), 'paused'),
    ],
    ['A preview has changed nothing.', () => checkUndoable(update('Done', 'Preview'))],
    ['It is no preview.', () => checkStartable(update('Done', 'Draft'))],
    [
      'It was started already, as b.',
      () => checkStartable(update('Done', 'Preview', { startedAs: 'b' })),
    ],
  ])('are refused with: %s', (message, step) => {
    expect(step).toThrow(message);
  });
});
