/** What processes have used, as Linux counts it. */
import { readdirSync, readFileSync } from 'node:fs';

const TICKS_A_SECOND = 100;

/** A process may end at any time, and then it has nothing to read. */
function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

function statOf(pid: number): { parent: number; own: number; endedChildren: number } {
  const stat = readProc(pid, 'stat');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const seconds = (at: number): number =>
    (Number(fields[at] ?? 0) + Number(fields[at + 1] ?? 0)) / TICKS_A_SECOND;
  return { parent: Number(fields[1]), own: seconds(11), endedChildren: seconds(13) };
}

function withChildren(pid: number): number[] {
  const running = readdirSync('/proc').map(Number).filter(Number.isInteger);
  return [pid, ...running.filter((each) => statOf(each).parent === pid)];
}

/** It counts the process's threads and its children, running or ended. */
export function cpuSeconds(pid: number): number {
  const stats = withChildren(pid).map(statOf);
  return stats.reduce((sum, { own, endedChildren }) => sum + own + endedChildren, 0);
}

export function endedChildrenCpuSeconds(): number {
  return statOf(process.pid).endedChildren;
}

export function memoryMiB(pid: number, measure: 'VmRSS' | 'VmHWM'): number {
  const kibibytes = new RegExp(`${measure}:\\s*(\\d+)`).exec(readProc(pid, 'status'))?.[1];
  return Math.round(Number(kibibytes ?? 0) / 1024);
}

/** It gives the peak of the process, or of its largest running child. */
export function peakMemoryMiB(pid: number): number {
  return Math.max(...withChildren(pid).map((each) => memoryMiB(each, 'VmHWM')));
}
