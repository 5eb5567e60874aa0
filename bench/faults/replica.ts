import { setTimeout as sleep } from 'node:timers/promises';
import { SERVING, StemmaProcess, WORKING, type Environment } from '../support/processes.js';

/** One process of an installation, started again whenever it ends, as Kubernetes would. */
export class Replica {
  /** What it printed each time that it ended by itself after it had started. */
  readonly crashes: string[] = [];
  isReady = false;
  private current?: StemmaProcess;
  private wasSignalled = false;
  private isRetired = false;
  private readonly supervising: Promise<void>;

  constructor(
    private readonly args: readonly string[],
    private readonly env: Environment,
  ) {
    this.supervising = this.supervise();
  }

  async signal(signal: NodeJS.Signals): Promise<void> {
    this.wasSignalled = true;
    this.isReady = false;
    await this.current?.stop(signal);
  }

  /** As a machine that stalls: others take its jobs, and then it goes on with them. */
  async freeze(ms: number): Promise<void> {
    const frozen = this.current;
    void frozen?.stop('SIGSTOP');
    await sleep(ms);
    void frozen?.stop('SIGCONT');
  }

  async retire(): Promise<void> {
    this.isRetired = true;
    await this.signal('SIGKILL');
    await this.supervising;
  }

  private async supervise(): Promise<void> {
    while (!this.isRetired) {
      this.wasSignalled = false;
      const started = (this.current = new StemmaProcess(this.args, this.env));
      const hasStarted = started.printed(this.args[0] === 'worker' ? WORKING : SERVING).then(
        () => (this.isReady = !this.wasSignalled),
        () => false,
      );
      const { stderr } = await started.ended;
      this.isReady = false;
      // A process that starts while the database is away exits, as documented.
      if ((await hasStarted) && !this.wasSignalled) this.crashes.push(stderr.slice(-3000));
      await sleep(100);
    }
  }
}
