import { expect } from 'vitest';
import type { Input } from '#contract/operations.js';
import type { TrackStage } from '#contract/tracks.js';
import type { Call } from '#kernel/operations/executor.js';
import { sql } from '#platform/database/sql.js';
import { PATIENTLY, type Fleet } from '../fleet/support.js';

type Stage = Input<'saveTrack'>['stages'][number];
type Rules = Partial<Record<'staging' | 'production', Partial<Stage>>> &
  Pick<Input<'saveTrack'>, 'gate'>;

/** A repository with the blueprint `base`, and its copies `dev`, `staging`, `eu` and `us`. */
export class TestTrack {
  private constructor(
    readonly fleet: Fleet,
    /** The repository has this name too. */
    readonly name: string,
  ) {}

  static async create(fleet: Fleet, rules: Rules = {}, call?: Call): Promise<TestTrack> {
    const track = new TestTrack(fleet, await fleet.of({ base: { a: 'a1', b: 'b1', c: 'c1' } }));
    for (const env of ['dev', 'staging']) await track.add(env, env);
    for (const name of ['eu', 'us']) await track.add(name, 'production');
    await track.save(rules, call);
    return track;
  }

  get stemma() {
    return this.fleet.stemma;
  }

  ref(name: string): string {
    return `${this.name}/${name}`;
  }

  add(name: string, env: string) {
    return this.fleet.clone(this.ref(name), this.ref('base'), { env });
  }

  save({ gate, ...rules }: Rules = {}, call?: Call) {
    const stages = (['staging', 'production'] as const).map((name) => {
      const select = { repository: this.name, labelSelector: `env=${name}` };
      return { name, select, until: 'Published' as const, ...rules[name] };
    });
    const input = { name: this.name, source: this.ref('dev'), gate, stages };
    return this.stemma.call('saveTrack', input, call);
  }

  edit(name: string, from: string, to: string) {
    return this.fleet.edit(this.ref(name), from, to);
  }

  rollBack(name: string, version: string) {
    return this.stemma.call('rollbackRevision', { id: `${this.ref(name)}@${version}` });
  }

  /** The values of the package's latest revision. */
  async values(name: string): Promise<string> {
    const text = (await this.stemma.text(this.ref(name)))!;
    return [...text.matchAll(/^ {2}[abc]: (\w+)/gm)].map((match) => match[1]).join(' ');
  }

  async promote(stage: string, more: Partial<Input<'promoteStage'>> = {}, call?: Call) {
    const input = { name: this.name, stage, ...more };
    return this.fleet.rested((await this.stemma.call('promoteStage', input, call)).update!);
  }

  async promoteAll(): Promise<void> {
    for (const stage of ['staging', 'production']) await this.promote(stage);
  }

  release(stage: string, call?: Call) {
    return this.stemma.call('releaseStage', { name: this.name, stage }, call);
  }

  async stage(name: string, call?: Call): Promise<TrackStage> {
    const { stages } = await this.stemma.call('getTrack', { name: this.name }, call);
    return stages.find((each) => each.name === name)!;
  }

  async reaches(stage: string, expected: Partial<TrackStage>): Promise<void> {
    await expect.poll(() => this.stage(stage), PATIENTLY).toMatchObject(expected);
  }

  /** Once no worker is still to look at a track. */
  async rested(): Promise<void> {
    const { db } = this.stemma.service.storage;
    await expect.poll(() => db.hasRows(sql`SELECT FROM track_wakes`), PATIENTLY).toBe(false);
  }

  async promotions(): Promise<string[]> {
    await this.rested();
    const { items } = await this.stemma.call('listBulkUpdates', { limit: 1000 });
    const titles = items.map(({ title }) => title).filter((it) => it.includes(` of ${this.name} `));
    return titles.map((title) => title.replace(` of ${this.name}`, '')).reverse();
  }

  async hotfixes(call?: Call) {
    const page = await this.stemma.call('listTrackHotfixes', { name: this.name }, call);
    expect(page).toMatchObject({ pending: 0, faults: [] });
    return page.items;
  }

  carryBack(id: string) {
    const input = { repository: this.name, package: 'dev', carry: { to: id } };
    return this.stemma.publish(this.stemma.call('createRevision', input));
  }
}
