import { afterAll, beforeAll, expect, it } from 'vitest';
import { Client } from '#client/client.js';
import type { Revision } from '#contract/revisions.js';
import { SERVING, type StemmaProcess } from '../../bench/support/processes.js';
import { describeWith } from '../support/components.js';
import { KPTFILE } from '../support/examples.js';
import { useServer } from '../support/server.js';

const filesSaying = (content: string) => [KPTFILE, { path: 'note.txt', content }];
const times = (count: number) => Array.from({ length: count }, (_, n) => n);

/** `ok`, or the refusal's code. */
const outcomeOf = (call: Promise<unknown>): Promise<string> =>
  call.then(
    () => 'ok',
    (error) => error.code,
  );

describeWith('postgres', 'two API processes on one PostgreSQL', () => {
  const server = useServer('postgres');
  let second: StemmaProcess;
  const urls: string[] = [];
  const tokens = new Map([['admin', server.token]]);

  /** Even and odd numbers go to different processes. */
  const via = (n: number, user = 'admin') =>
    new Client({ url: urls[n % 2]!, token: tokens.get(user)! });
  const draft = (name: string, text: string, repository = 'open') =>
    via(0).call('createRevision', { repository, package: name, files: filesSaying(text) });
  const proposal = async (name: string, text: string, repository?: string) =>
    via(1).call('proposeRevision', { id: (await draft(name, text, repository)).id });
  const revisionsOf = (name: string) =>
    via(1).all('listRevisions', { repository: 'open', package: name });
  const noteOf = async (id: string) => (await via(1).call('getFiles', { id })).files[1]?.content;

  beforeAll(async () => {
    second = server.spawn(['serve', '--no-worker']);
    urls.push(server.url, (await second.printed(SERVING))[1]!);
    for (const user of ['lead', 'security', 'ci']) {
      await via(0).call('createUser', { name: user });
      await via(0).call('createGrant', { role: 'approver', user });
      tokens.set(user, (await via(0).call('createToken', { name: 'test', user })).secret!);
    }
    await via(0).call('createRepository', { name: 'open' });
    await via(0).call('createRepository', { name: 'guarded', approval: { allowSelf: false } });
    const approval = { count: 2, allowSelf: false, requiredChecks: ['lint'] };
    await via(0).call('createRepository', { name: 'strict', approval });
  });
  afterAll(() => second.stop());

  it('lets exactly one of 20 racing writes to one version win', async () => {
    const { id, version } = await draft('writes', 'start');
    const outcomes = await Promise.all(
      times(20).map((n) =>
        outcomeOf(via(n).call('replaceFiles', { id, version, files: filesSaying(`write ${n}`) })),
      ),
    );
    expect(outcomes.toSorted()).toEqual([...Array(19).fill('STALE_VERSION'), 'ok']);
    expect(await noteOf(id)).toBe(`write ${outcomes.indexOf('ok')}`);
    expect((await via(0).call('getRevision', { id })).version).toBe(version + 1);
  });

  it('publishes exactly one of two drafts of a package that are approved at once', async () => {
    for (const round of times(8)) {
      const rivals = await Promise.all(times(2).map((n) => proposal('rivals', `${round}.${n}`)));
      const outcomes = await Promise.all(
        rivals.map(({ id }, n) => outcomeOf(via(n).call('approveRevision', { id }))),
      );
      expect(outcomes.toSorted()).toEqual(['STALE_PARENT', 'ok']);
      expect(await noteOf('open/rivals')).toBe(`${round}.${outcomes.indexOf('ok')}`);
    }
    const numbers = (await revisionsOf('rivals')).flatMap(({ number }) => number ?? []);
    expect(numbers).toEqual([8, 7, 6, 5, 4, 3, 2, 1]);
  });

  /** The calls that it takes to swap a proposal's content. */
  function swapOf({ id, version }: Revision): (() => Promise<unknown>)[] {
    const files = filesSaying('swapped');
    return [
      () => via(0).call('withdrawRevision', { id }),
      () => via(0).call('replaceFiles', { id, version: version + 1, files }),
      () => via(0).call('proposeRevision', { id }),
    ];
  }

  it('never publishes content that an edit slipped past an approval', async () => {
    const seen = new Set<string>();
    // The approval starts before the swap, with each of its calls, and after it.
    for (const round of times(15)) {
      const start = (round % 5) - 1;
      const reviewed = await proposal(`edit-${round}`, 'reviewed', 'guarded');
      const { id } = reviewed;
      const digest = round % 2 ? reviewed.digest : reviewed.reviewDigest;
      const approve = () => outcomeOf(via(1, 'lead').call('approveRevision', { id, digest }));
      let approval = start < 0 ? Promise.resolve(await approve()) : undefined;
      for (const [index, call] of swapOf(reviewed).entries()) {
        if (index === start) approval = approve();
        // Once with no race, so that one approval meets a draft however the others fall.
        if (round === 2) await approval;
        await outcomeOf(call());
      }
      const outcome = await (approval ?? approve());
      seen.add(outcome);
      const { lifecycle, approvals } = await via(0).call('getRevision', { id });
      expect([lifecycle, await noteOf(id), approvals.length]).toEqual(
        outcome === 'ok' ? ['Published', 'reviewed', 1] : ['Proposed', 'swapped', 0],
      );
    }
    expect(seen).toEqual(new Set(['ok', 'ILLEGAL_TRANSITION', 'STALE_DIGEST']));
  });

  it('lets no write that is under way land on a revision that was published meanwhile', async () => {
    const { id, version } = await draft('late', 'reviewed');
    await server.worker?.stop();
    const body = { version, files: filesSaying('late') };
    const write = await server.rest('PUT', `/revisions/${id}/files`, body, {
      prefer: 'respond-async',
    });
    expect(write.status).toBe(202);
    await via(1).call('proposeRevision', { id });
    await via(1, 'lead').call('approveRevision', { id });
    await server.startWorker();
    await expect
      .poll(() => via(1).call('getOperation', { id: write.body.id }))
      .toMatchObject({ state: 'Failed', error: { code: 'STALE_VERSION' } });
    expect(await noteOf('open/late')).toBe('reviewed');
  });

  it('publishes once when the last approvals and the last check come together', async () => {
    for (const round of times(5)) {
      const { id, digest } = await proposal('quorum', `round ${round}`, 'strict');
      const answers = await Promise.all([
        via(0, 'lead').call('approveRevision', { id, digest }),
        via(1, 'security').call('approveRevision', { id, digest }),
        via(round, 'ci').call('postCheck', { id, digest, name: 'lint', status: 'Passed' }),
      ]);
      expect(answers.flatMap(({ number }) => number ?? [])).toEqual([round + 1]);
    }
  });

  it('makes one revision of a POST that is retried with its Idempotency-Key', async () => {
    const post = async (n: number) => {
      const response = await fetch(`${urls[n % 2]}/api/v1/revisions`, {
        method: 'POST',
        headers: {
          authorization: `Bearer ${server.token}`,
          'content-type': 'application/json',
          'idempotency-key': 'retried',
        },
        body: JSON.stringify({ repository: 'open', package: 'retried', files: [KPTFILE] }),
      });
      expect(response.ok).toBe(true);
      return ((await response.json()) as Revision).id;
    };
    const ids = [...(await Promise.all(times(10).map(post))), await post(0), await post(1)];
    expect((await revisionsOf('retried')).map(({ id }) => id)).toEqual([...new Set(ids)]);
  });
});
