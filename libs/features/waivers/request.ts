/** A request is checked against a revision, and makes one waiver for each rule in its way. */
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { ProblemError } from '#contract/errors.js';
import type { ParsedInput } from '#contract/operations.js';
import type { WaiverNeeds } from '#core/revision/waiver-needs.js';
import { sameValue } from '#core/yaml/equality.js';
import { fromJson, type Json } from '#core/yaml/json.js';
import {
  EngineWanted,
  type MutationContext,
  type QueryContext,
} from '#kernel/operations/handlers.js';
import { itemAt, known } from '#platform/attempts.js';
import { checkNesting, invalidInput } from '#platform/input.js';
import { getFiles, getRevision } from '#revisions/lookups/lookup.js';
import { whyReadOnly } from '#revisions/rules/checks.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { runTask } from '#revisions/writes/tasks.js';
import { waiverEntry } from './steps.js';
import { waiverStore, type StoredWaiver, type WaiverRecord } from './store.js';

type Request = ParsedInput<'requestWaiver'>;

interface Needs extends WaiverNeeds {
  /** These are the ancestors' packages, as a rule's `owner` counts them. */
  readonly owners: readonly string[];
}

const SECONDS: Partial<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400 };
const Moment = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);

function expiryOf(text: string, now: Date): Date {
  const [, count, unit = ''] = /^([1-9]\d{0,3})([smhd])$/.exec(text) ?? [];
  const seconds = SECONDS[unit];
  if (seconds) return new Date(now.getTime() + Number(count) * seconds * 1000);
  if (!Moment.safeParse(text).success)
    throw invalidInput('expires', 'must be an RFC 3339 time, a date, or a span such as 30d');
  const moment = new Date(text);
  if (moment <= now) throw invalidInput('expires', 'must lie in the future');
  return moment;
}

async function findNeeds(context: QueryContext, id: string, request: Request): Promise<Needs> {
  const { manifest, upstreamId } = await getFiles(context.db, id);
  const lines = await revisionStore(context.db).ancestry(upstreamId ? [upstreamId] : []);
  const ancestors = upstreamId ? known(lines, upstreamId) : [];
  const { resource, file, path } = request;
  const values = { resource, file, path, value: request.value as Json | undefined };
  const needs = await runTask<'waiverNeeds'>(context, {
    task: { name: 'waiverNeeds', trees: { files: manifest }, values },
    ancestors: ancestors.map((each) => each.manifest),
  });
  return { ...needs, owners: ancestors.map(({ packageId }) => packageId).reverse() };
}

/** A granted waiver may be asked for again, to last longer. */
function makesNeedless(open: WaiverRecord, asked: StoredWaiver): boolean {
  const [own, wanted] = [open, asked].map(({ blueprintId, rule, key, change }) =>
    fromJson([
      blueprintId,
      rule.path,
      key,
      change.path,
      ...(change.value === undefined ? [] : [change.value]),
    ]),
  );
  const isEnough =
    open.standing === 'Requested' ||
    (open.standing === 'Granted' && open.expiresAt >= asked.expiresAt);
  return isEnough && sameValue(own, wanted);
}

export async function requestWaivers(
  request: Request,
  { db, actor, now, record, engineAnswer }: MutationContext,
): Promise<WaiverRecord[]> {
  if ((request.value === undefined) === !request.remove)
    throw invalidInput('value', 'give either a value, or remove');
  checkNesting('value', request.value);
  const expiresAt = expiryOf(request.expires, now);
  const revision = await getRevision(db, request.id);
  const { id, packageId } = revision;
  const refusal = whyReadOnly(revision);
  if (refusal) throw refusal;
  if (engineAnswer?.about !== id)
    throw new EngineWanted(id, (reading) => findNeeds(reading, id, request));
  const { key, change, rules, owners } = engineAnswer.outcome as Needs;

  const waivers = waiverStore(db);
  const earlier = await waivers.lock(packageId);
  const asked = rules.map(({ owner, lockPath, reason }): StoredWaiver => ({
    id: randomUUID(),
    packageId,
    blueprintId: itemAt(owners, owner),
    rule: { path: lockPath, reason },
    key,
    change,
    reason: request.reason,
    state: 'Requested',
    expiresAt,
    requestedBy: actor,
    requestedAt: now,
    granted: null,
    ended: null,
    owesReturn: false,
    returnId: null,
    returnFailure: null,
  }));
  const standing = asked.map((each) => earlier.find((open) => makesNeedless(open, each)));
  const fresh = asked.filter((_, index) => !standing[index]);
  if (standing[0] && fresh.length === 0) {
    const message = `The waiver ${standing[0].id} is ${standing[0].standing} for this value already.`;
    throw new ProblemError('ALREADY_EXISTS', message);
  }
  await waivers.insert(fresh);
  await waivers.wakeAt(packageId, expiresAt);
  const stored = await waivers.ofPackage(packageId);
  const made = stored.filter((each) => fresh.some(({ id }) => id === each.id));
  record(made.map((each) => waiverEntry(each, 'requested', { reason: each.reason })));
  return [...made, ...standing.flatMap((each) => each ?? [])];
}
