import type { Freezes } from '#contract/freezes.js';
import { listLines } from './values.js';

export function freezeLines({ name, frozen, held, windows }: Freezes): string[] {
  const fate = frozen ? 'Approved and waiting' : 'Approved, and now being judged again';
  const columns = ['name', 'state', 'from', 'until', 'timeZone', 'reason'];
  return [
    frozen?.message ?? `${name} is not frozen.`,
    ...(held > 0 ? [`${fate}: ${held}`] : []),
    ...(windows.length > 0 ? ['', ...listLines(windows, columns)] : []),
  ];
}
