import type { CheckReport, ObjectReport } from '#kubernetes/rollout/report.js';
import { indent } from '../../output.js';
import { describeChange, type PlacedChange } from './changes.js';

type Shown = Pick<ObjectReport, 'outcome' | 'resource' | 'message' | 'file'> & {
  readonly changes?: readonly Omit<PlacedChange, 'file'>[];
};

const line = (word: string, subject: string, note?: string | null): string =>
  `${word.padEnd(9)}  ${subject}${note ? `: ${note}` : ''}`;

export function objectLines(objects: readonly Shown[]): string[] {
  return objects.flatMap(({ outcome, resource, message, file = '', changes = [] }) => [
    line(outcome, resource, message),
    ...indent(changes.map((change) => describeChange({ file, ...change }))),
  ]);
}

export function checkLine({ name, status, message }: Omit<CheckReport, 'type'>): string {
  return line(status.toLowerCase(), `check ${name}`, message);
}

export function imageLines(images: readonly string[]): string[] {
  return images.map((image) => line('image', image));
}
