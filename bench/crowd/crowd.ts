/** People at work on one fleet: they clone, edit, approve and bulk-update, and get in each other's way. */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { ProblemError, type Input } from '#client/client.js';
import type { Revision } from '#contract/revisions.js';
import { blueprintFiles } from '../fleet/seed.js';
import type { Random } from '../support/random.js';
import { Ledger } from './ledger.js';
import { Person, type Gateway } from './person.js';

export const REPOSITORIES = ['blueprints', 'sites'];
export const REVIEWERS = ['reviewer-1', 'reviewer-2'];
/** Everyone adds keys to this one map, so a lost write or a bad merge shows as a missing key. */
export const NOTES = 'notes.yaml';

const BLUEPRINT = 'blueprints/webapp';
const FIRST_NOTES =
  'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: notes\ndata:\n  first: note\n';

export interface Pace {
  readonly mostSites: number;
  /** The longest that an editor rests between two changes. */
  readonly restMs: number;
  readonly releaseEveryMs: number;
}

function refusedWith(error: unknown, code: string): boolean {
  return error instanceof ProblemError && error.code === code;
}

export class Crowd {
  readonly ledger = new Ledger();
  readonly admin: Person;
  private readonly reviewers: Person[] = [];
  private readonly sites: string[] = [];
  private serial = 0;
  private isStopping = false;

  constructor(
    private readonly gateway: Gateway,
    adminToken: string,
    private readonly random: Random,
    private readonly pace: Pace,
  ) {
    this.admin = new Person(gateway.clientFor(adminToken));
  }

  /** Gives the editors. */
  async setUp(editors: number): Promise<Person[]> {
    const approval = { count: 2, allowSelf: false };
    for (const name of REPOSITORIES)
      await this.admin.call('createRepository', { name, approval, deployment: name === 'sites' });
    for (const name of REVIEWERS) this.reviewers.push(await this.enrol(name, 'approver'));
    const files = [...blueprintFiles('v1'), { path: NOTES, content: FIRST_NOTES }];
    await this.change(this.admin, { repository: 'blueprints', package: 'webapp', files });
    const people = [];
    for (let n = 1; n <= editors; n++) people.push(await this.enrol(`editor-${n}`, 'editor'));
    return people;
  }

  /** Until `stop`, and then until each has finished what it began. */
  async work(editors: readonly Person[]): Promise<void> {
    const repeat = async (restMs: () => number, task: () => Promise<void>): Promise<void> => {
      while (!this.isStopping) {
        await task().catch((error: unknown) => {
          if (!refusedWith(error, 'INTERNAL')) throw error;
          this.ledger.failedWrites++;
        });
        for (let left = restMs(); left > 0 && !this.isStopping; left -= 100) await sleep(100);
      }
    };
    const { restMs, releaseEveryMs } = this.pace;
    await Promise.all([
      ...editors.map((editor) =>
        repeat(
          () => this.random.below(restMs),
          () => this.editSite(editor),
        ),
      ),
      repeat(
        () => releaseEveryMs,
        () => this.release(),
      ),
    ]).finally(() => this.stop());
  }

  stop(): void {
    this.isStopping = true;
  }

  private async enrol(user: string, role: 'editor' | 'approver'): Promise<Person> {
    await this.admin.call('createUser', { name: user });
    await this.admin.call('createGrant', { user, role });
    const { secret } = await this.admin.call('createToken', { user, name: 'crowd' });
    assert(secret);
    return new Person(this.gateway.clientFor(secret));
  }

  private async editSite(editor: Person): Promise<void> {
    const { sites, random } = this;
    await editor.call('listPackages', { repository: 'sites', limit: 20 });
    if (sites.length > 0 && (sites.length >= this.pace.mostSites || random.chance(0.7))) {
      const site = random.pick(sites);
      const copy = { revision: `sites/${site}` };
      return this.change(editor, { repository: 'sites', package: site, copy });
    }
    const site = `site-${++this.serial}`;
    await this.change(editor, {
      repository: 'sites',
      package: site,
      clone: { upstream: BLUEPRINT },
    });
    sites.push(site);
  }

  private async change(author: Person, start: Input<'createRevision'>): Promise<void> {
    const { ledger } = this;
    const { id } = ledger.acknowledge(await author.call('createRevision', start));
    const { version, files } = await author.call('getFiles', { id });
    const note = `note-${++this.serial}`;
    const content = `${files.find(({ path }) => path === NOTES)?.content}  ${note}: written\n`;
    const edit = { id, version, files: [{ path: NOTES, content }] };
    let draft = ledger.acknowledge(await author.call('patchFiles', edit), note);
    for (let tries = 0; tries < 3; tries++) {
      if (await this.publish(author, draft)) return;
      ledger.acknowledge(await author.call('withdrawRevision', { id }));
      draft = ledger.acknowledge(await author.call('refreshRevision', { id }));
    }
    await author.call('discardRevision', { id });
    ledger.discarded.add(id);
  }

  /** False if someone else published first. */
  private async publish(author: Person, { id, digest }: Revision): Promise<boolean> {
    this.ledger.acknowledge(await author.call('proposeRevision', { id, digest }));
    try {
      for (const reviewer of this.reviewers) {
        await reviewer.call('diffRevision', { id });
        this.ledger.acknowledge(await reviewer.call('approveRevision', { id, digest }));
      }
      return true;
    } catch (error) {
      if (refusedWith(error, 'STALE_PARENT')) return false;
      throw error;
    }
  }

  /** A new blueprint, and every site moved to it. */
  private async release(): Promise<void> {
    const { admin } = this;
    const copy = { revision: BLUEPRINT };
    await this.change(admin, { repository: 'blueprints', package: 'webapp', copy });
    if (this.sites.length === 0) return;
    let update = await admin.call('startBulkUpdate', {
      select: { repository: 'sites', upstream: BLUEPRINT },
      operation: { rebase: {} },
      until: 'Proposed',
    });
    const { id } = update;
    this.ledger.bulkUpdates.push(id);
    for (const deadline = Date.now() + 300_000; update.state === 'Running'; await sleep(250)) {
      assert(Date.now() < deadline, `the bulk update ${id} is stuck: ${JSON.stringify(update)}`);
      update = await admin.call('getBulkUpdate', { id });
    }
    for (const reviewer of this.reviewers) {
      for (const { key, version } of (await reviewer.call('listBulkGroups', { id })).items) {
        await reviewer.call('approveBulkGroup', { id, key, version }).catch((error: unknown) => {
          // An editor has published first, in every site of the group.
          if (!refusedWith(error, 'STALE_PARENT')) throw error;
        });
      }
    }
  }
}
