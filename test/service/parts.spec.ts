import { expect, it, onTestFinished, vi } from 'vitest';
import { collectContents } from '#features/housekeeping/housekeeping.js';
import { blobStore } from '#kernel/storage/blobs.js';
import { partStore } from '#kernel/storage/parts.js';
import { sha256 } from '#platform/contents/manifest.js';
import { Session } from '#platform/database/session.js';
import { raw, sql } from '#platform/database/sql.js';
import { checkContents } from '#server/maintenance/verify/contents.js';
import { manyResources } from '../support/large-files.js';
import { describeOnADatabase } from '../support/postgres.js';
import { KPTFILE, useStemma } from './harness.js';

const inDays = (days) => new Date(Date.now() + days * 24 * 60 * 60 * 1000);

describeOnADatabase('a large content', (kind) => {
  const stemma = useStemma(kind);
  const db = () => stemma.service.storage.db;
  const value = async (select) => (await db().values(raw(select)))[0];
  const write = (within, ...texts) =>
    blobStore(within).write(new Map(texts.map((text) => [sha256(text), Buffer.from(text)])));
  const store = (...texts) => stemma.transact((open) => write(open.db, ...texts));
  const forgetCaches = () => [db().blobCache, db().partCache].forEach((cache) => cache.clear());
  const isIntact = async (text) => {
    forgetCaches();
    const bytes = (await blobStore(db()).read([sha256(text)])).get(sha256(text));
    return bytes !== undefined && Buffer.from(bytes).toString() === text;
  };
  const partsHolding = (text) =>
    value(`SELECT count(*)::int FROM blob_parts WHERE position('${text}' IN bytes) > 0`);
  const storedBytes = () =>
    value(`SELECT sum(length(bytes) + coalesce(length(parts), 0))::int
           FROM (SELECT bytes, parts FROM blobs UNION ALL SELECT bytes, NULL FROM blob_parts) stored`);

  /** The bytes in the parameters and the rows of the statements that `work` runs. */
  async function traffic(work) {
    const spy = vi.spyOn(Session.prototype, 'rows');
    onTestFinished(() => spy.mockRestore());
    await work();
    const parameters = [];
    for (const [statement] of spy.mock.calls) statement.compile(parameters);
    const rows = await Promise.all(spy.mock.results.map((result) => result.value));
    spy.mockRestore();
    const size = (values) => values.reduce((sum, each) => sum + (each?.length ?? 0), 0);
    return { sent: size(parameters.flat()), received: size(rows.flat().flatMap(Object.values)) };
  }

  it('is sent, stored and fetched only where it differs from the others', async () => {
    const original = manyResources('shared', 1000);
    const sites = [...Array(10).keys()].map((site) =>
      original.replace(`name: shared-${97 * site}\n`, `name: site-${site}\n`),
    );
    await store(original);
    expect((await traffic(() => store(original))).sent).toBeLessThan(1000);
    expect((await traffic(() => store(...sites))).sent).toBeLessThan(original.length / 2);
    expect(await storedBytes()).toBeLessThan(1.5 * original.length);

    forgetCaches();
    const read = (texts) => traffic(() => blobStore(db()).read(texts.map(sha256)));
    expect((await read(sites.slice(0, 5))).received).toBeLessThan(1.3 * original.length);
    expect((await read(sites.slice(5))).received).toBeLessThan(0.3 * original.length);
    for (const text of sites) expect(await isIntact(text)).toBe(true);
  });

  it('stays whole where an earlier release stored it so', async () => {
    const text = manyResources('whole', 50);
    await db().run(
      sql`INSERT INTO blobs (hash, bytes) VALUES (${sha256(text)}, ${Buffer.from(text)})`,
    );
    await store(text);
    expect([await isIntact(text), await partsHolding('whole-')]).toEqual([true, 0]);
  });

  it('leaves no part behind when its write is refused', async () => {
    const content = manyResources('refused', 50);
    const { id, version } = await stemma.draft(await stemma.repository(), 'app');
    const files = [
      { path: 'all.yaml', content },
      { path: 'Kptfile', content: 'a: [' },
    ];
    await expect(stemma.call('patchFiles', { id, version, files })).rejects.toThrow(/Kptfile/);
    expect(await partsHolding('refused-')).toBe(0);
  });

  it('loses its own parts to housekeeping, and none that another has', async () => {
    const kept = manyResources('kept', 100);
    const files = (content) => [KPTFILE, { path: 'all.yaml', content }];
    const { id, version } = await stemma.call('createRevision', {
      repository: await stemma.repository(),
      package: 'app',
      files: files(kept.replace('kept-50\n', 'overwritten\n')),
    });
    await stemma.call('replaceFiles', { id, version, files: files(kept) });
    for (const days of [0, 1.1, 2]) await collectContents(db(), inDays(days));
    expect(await partsHolding('overwritten')).toBe(1);
    await collectContents(db(), inDays(2.2));
    expect([await partsHolding('overwritten'), await partsHolding('shared-')]).toEqual([0, 0]);
    expect(await isIntact(kept)).toBe(true);
  });

  it.each([
    [`DELETE FROM blob_parts`, 'A part of it is missing.'],
    [`UPDATE blob_parts SET bytes = bytes || 'x'`, 'Its bytes have another hash.'],
  ])('is found damaged after %s', async (damage, message) => {
    const text = manyResources('damaged', 50);
    const faults = [];
    const undone = stemma.transact(async (open) => {
      await write(open.db, text);
      await open.db.run(raw(`${damage} WHERE position('damaged-25' IN bytes) > 0`));
      for await (const fault of checkContents(open.db)) faults.push(fault);
      throw new Error('undone');
    });
    await expect(undone).rejects.toThrow('undone');
    expect(faults).toEqual([{ subject: `content ${sha256(text)}`, message }]);
  });

  // The embedded database runs one transaction at a time.
  it.runIf(kind === 'postgres').each([
    ['sweep', 'before'],
    ['sweep', 'after'],
    ['purge', 'before'],
    ['purge', 'after'],
  ])('keeps unused parts that it takes up again, beside a %s, just %s it', async (other, when) => {
    const text = manyResources(`${other}-${when}`, 50);
    await store(text);
    await db().run(sql`DELETE FROM blobs WHERE hash = ${sha256(text)}`);
    if (other === 'sweep') await partStore(db()).markUnused(inDays(-2));
    const remove = (within) =>
      other === 'sweep'
        ? partStore(within).deleteUnusedSince(inDays(-1))
        : partStore(within).deleteUnusedNow();
    const steps = [(within) => write(within, text), remove];
    const [first, second] = when === 'before' ? steps : steps.reverse();
    const WAITING = `SELECT count(*)::int FROM pg_stat_activity
                     WHERE datname = current_database() AND wait_event_type = 'Lock'`;
    let later;
    await stemma.transact(async (open) => {
      await first(open.db);
      later = stemma.transact((next) => second(next.db));
      if (other === 'sweep' && when === 'before') await later;
      else await expect.poll(() => value(WAITING), { timeout: 60_000 }).toBe(1);
    });
    await later;
    await stemma.transact((open) => remove(open.db));
    expect(await isIntact(text)).toBe(true);
  });
});
