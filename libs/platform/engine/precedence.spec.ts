import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Precedence } from './precedence.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function startBatches(precedence, count) {
  const ends = [];
  for (let at = 0; at < count; at++)
    void precedence.givingWay(() => new Promise((resolve) => ends.push(resolve)));
  return ends;
}

it('runs all batches at once while nobody writes', async () => {
  const ends = startBatches(new Precedence(1), 3);
  await vi.advanceTimersByTimeAsync(0);
  expect(ends).toHaveLength(3);
});

it('runs them in turn while people write, and the rest once they have stopped', async () => {
  const precedence = new Precedence(1);
  precedence.noteInteractive();
  const ends = startBatches(precedence, 4);
  await vi.advanceTimersByTimeAsync(0);
  ends[0]();
  await vi.advanceTimersByTimeAsync(1500);
  expect(ends).toHaveLength(2);
  ends[1]();
  await vi.advanceTimersByTimeAsync(0);
  expect(ends).toHaveLength(4);
});

it('lets no slow batch hold up the others for long', async () => {
  const precedence = new Precedence(1);
  precedence.noteInteractive();
  const ends = startBatches(precedence, 2);
  await vi.advanceTimersByTimeAsync(1999);
  expect(ends).toHaveLength(1);
  await vi.advanceTimersByTimeAsync(1);
  expect(ends).toHaveLength(2);
});
