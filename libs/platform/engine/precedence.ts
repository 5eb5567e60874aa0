/** People are taken to be at work for this long after an interactive task. */
const ACTIVE_MS = 1000;
/** A slow package must not hold up the other batches for longer. */
const LONGEST_WAIT_MS = 2000;

/**
 * Most of a quick batch's cost is in the main thread and the database, where a write has no
 * priority. So while people write, fewer batches are under way than there are cores.
 */
export class Precedence {
  private activeUntil = -Infinity;
  private running = 0;
  private readonly waiting = new Set<() => void>();

  constructor(private readonly mostWhileActive: number) {}

  noteInteractive(): void {
    this.activeUntil = performance.now() + ACTIVE_MS;
  }

  async givingWay<T>(work: () => Promise<T>): Promise<T> {
    await new Promise<void>((resolve) => {
      const start = (): void => {
        clearTimeout(patience);
        this.waiting.delete(start);
        this.running++;
        resolve();
      };
      const patience = setTimeout(start, LONGEST_WAIT_MS);
      this.waiting.add(start);
      this.admit();
    });
    try {
      return await work();
    } finally {
      this.running--;
      this.admit();
    }
  }

  private admit(): void {
    const most = performance.now() < this.activeUntil ? this.mostWhileActive : Infinity;
    for (const start of this.waiting) if (this.running < most) start();
  }
}
