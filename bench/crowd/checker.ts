/** Holds what is stored against what the clients were told. It uses the API, git and `stemma verify`. */
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '#client/client.js';
import type { File, Revision } from '#contract/revisions.js';
import { git, runGit } from '../support/git.js';
import { withConnection } from '../support/postgres.js';
import { runCli } from '../support/processes.js';
import { NOTES, REVIEWERS } from './crowd.js';
import type { Ledger } from './ledger.js';

export interface Evidence {
  readonly ledger: Ledger;
  readonly client: Client;
  readonly token: string;
  readonly databaseUrl: string;
}

interface Stored extends Revision {
  readonly notes: string;
}

function digestOf(files: readonly File[]): string {
  const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
  const entries = files.map((file) => [file.path, sha256(file.content), file.executable ?? false]);
  return `sha256:${sha256(JSON.stringify(entries))}`;
}

async function readRevisions(client: Client): Promise<Map<string, Stored>> {
  const stored = new Map<string, Stored>();
  for await (const revision of client.items('listRevisions', { limit: 1000 })) {
    const { files } = await client.call('getFiles', { id: revision.id });
    assert.equal(digestOf(files), revision.digest, `${revision.ref} has another digest`);
    const notes = files.find((file) => file.path === NOTES)?.content ?? '';
    stored.set(revision.id, { ...revision, notes });
  }
  return stored;
}

/** Each package's published revisions, in order. */
function historiesOf(stored: Iterable<Stored>): Map<string, Stored[]> {
  const histories = new Map<string, Stored[]>();
  const published = [...stored].filter(({ number }) => number !== null);
  for (const revision of published.sort((a, b) => Number(a.number) - Number(b.number))) {
    const name = `${revision.repository}/${revision.package}`;
    histories.set(name, [...(histories.get(name) ?? []), revision]);
  }
  return histories;
}

function notesIn({ notes }: Stored): string[] {
  return notes.match(/\bnote-\d+/g) ?? [];
}

async function checkAnswers(
  { ledger, client }: Evidence,
  stored: Map<string, Stored>,
): Promise<void> {
  const audited = new Set<string>();
  for await (const { detail } of client.items('listAuditRecords', {
    action: 'revision',
    limit: 1000,
  })) {
    const { id, version, digest } = detail as Revision;
    audited.add(`${id} ${version} ${digest}`);
  }
  for (const [id, answers] of ledger.answers) {
    for (const { ref, version, digest } of answers)
      assert(
        audited.has(`${id} ${version} ${digest}`),
        `version ${version} of ${ref} is not audited`,
      );
    const [last, revision] = [answers.at(-1), stored.get(id)];
    assert.equal(!revision, ledger.discarded.has(id), `${last?.ref} is lost, or is back`);
    if (!revision) continue;
    for (const key of ['version', 'digest', 'lifecycle', 'number'] as const)
      assert.equal(
        revision[key],
        last?.[key],
        `${revision.ref} has another ${key} than was answered`,
      );
    for (const note of ledger.notes.get(id) ?? [])
      assert(notesIn(revision).includes(note), `${revision.ref} lost ${note}`);
  }
}

/** A repeated request must not have been carried out twice. */
async function checkNothingElse(
  { ledger, client }: Evidence,
  stored: Map<string, Stored>,
): Promise<void> {
  const updates = await client.all('listBulkUpdates', { limit: 1000 });
  assert.deepEqual(updates.map(({ id }) => id).sort(), [...ledger.bulkUpdates].sort());
  const accounted = new Set(ledger.answers.keys());
  for (const { id, state, counts } of updates) {
    assert.deepEqual(
      [state, counts.pending, counts.failed, counts.conflicted],
      ['Done', 0, 0, 0],
      id,
    );
    for await (const target of client.items('listBulkTargets', { id, limit: 1000 })) {
      if (target.outcome !== 'changed') continue;
      assert(stored.has(target.revision?.id ?? ''), `${target.package} lost its result of ${id}`);
      accounted.add(target.revision?.id ?? '');
    }
  }
  for (const { id, ref } of stored.values()) assert(accounted.has(id), `nobody asked for ${ref}`);
}

function checkHistory(history: readonly Stored[], stored: Map<string, Stored>): void {
  for (const [index, revision] of history.entries()) {
    const { ref, number, approvals, upstream } = revision;
    assert.equal(number, index + 1, `${ref} follows a gap or a repeat`);
    assert.deepEqual(approvals.map(({ by }) => by).sort(), REVIEWERS, `${ref} lacks an approval`);
    const held = new Set(notesIn(revision));
    const sources = [history[index - 1], stored.get(upstream?.id ?? '')];
    for (const note of sources.flatMap((source) => (source ? notesIn(source) : [])))
      assert(held.has(note), `${ref} lost ${note}`);
  }
}

async function checkGit(
  { client, token }: Evidence,
  histories: Map<string, Stored[]>,
): Promise<void> {
  const folder = mkdtempSync(path.join(tmpdir(), 'stemma-check-'));
  try {
    const config = { 'http.extraHeader': `Authorization: Bearer ${token}` };
    await runGit(folder, ['clone', '--quiet', `${client.url}/git/sites.git`, '.'], { config });
    await git(folder, 'fsck', '--strict');
    const sites = [...histories.values()].filter(([first]) => first?.repository === 'sites');
    const tags = sites.flat().map((revision) => `${revision.package}/v${revision.number}`);
    assert.deepEqual((await git(folder, 'tag')).split('\n').sort(), tags.sort());
    for (const latest of sites.flatMap((history) => history.slice(-1)))
      assert.equal(readFileSync(path.join(folder, latest.package, NOTES), 'utf8'), latest.notes);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function checkQueueDrains(databaseUrl: string): Promise<void> {
  const open = `SELECT task_identifier, attempts, last_error FROM graphile_worker.jobs
    WHERE locked_at IS NOT NULL OR attempts < max_attempts AND (attempts > 0 OR run_at <= now())`;
  return withConnection(databaseUrl, async (db) => {
    for (const deadline = Date.now() + 180_000; ; await sleep(250)) {
      const { rows } = await db.query(open);
      if (rows.length === 0) return;
      assert(Date.now() < deadline, `jobs are stuck: ${JSON.stringify(rows)}`);
    }
  });
}

export async function checkStoreVerifies(databaseUrl: string): Promise<void> {
  const { code, stdout, stderr } = await runCli(['verify'], { DATABASE_URL: databaseUrl });
  assert.equal(code, 0, stdout + stderr);
}

/** Throws at the first thing that is wrong. Nobody may be writing. */
export async function checkNothingIsLost(
  evidence: Evidence,
): Promise<{ revisions: number; published: number }> {
  await checkQueueDrains(evidence.databaseUrl);
  const stored = await readRevisions(evidence.client);
  await checkAnswers(evidence, stored);
  await checkNothingElse(evidence, stored);
  const histories = historiesOf(stored.values());
  for (const history of histories.values()) checkHistory(history, stored);
  await checkGit(evidence, histories);
  await checkStoreVerifies(evidence.databaseUrl);
  return { revisions: stored.size, published: [...histories.values()].flat().length };
}
