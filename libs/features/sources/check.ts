/** A check lists a vendor's versions, takes the one that is due, and starts its update. It may run twice. */
import { SourceError, type ImageSource } from '#contract/sources.js';
import { serverAuthor } from '#kernel/rights/author.js';
import { transact } from '#kernel/transaction.js';
import { refusalIn } from '#platform/attempts.js';
import { MOST_ATTEMPTS } from '#platform/queue/job.js';
import type { Settings } from '#platform/settings.js';
import { storable } from '#platform/storable.js';
import { delayAfter, doubling } from '#retry/delays.js';
import { getRepository } from '#revisions/lookups/lookup.js';
import { checkNotFrozen } from '#revisions/rules/freezes.js';
import { repositoryStore } from '#revisions/storage/repositories.js';
import type { WriteNeeds } from '#revisions/writes/write.js';
import { RemoteFault } from '../remotes/transport.js';
import type { SourceEntity } from './entities.js';
import { prepareRelease, publishRelease, type PreparedRelease } from './publish.js';
import { FetchFault } from './registry/fault.js';
import { RegistryRepository } from './registry/repository.js';
import { addressIn, recipeOf, ruleOf } from './spec.js';
import { sourceStore, type SourceRecord } from './store.js';
import { startOwedUpdate } from './updates.js';
import { chartVendor, withoutValues } from './vendors/chart.js';
import { gitVendor } from './vendors/git.js';
import { SourceFault, type Access, type Catalog, type Vendor } from './vendors/vendor.js';
import { chooseVersion, isNewer, isVersionRange } from './versions.js';
import { publicError, sourceEntry } from './views.js';

export interface CheckNeeds extends WriteNeeds {
  readonly settings: Pick<Settings, 'git' | 'sourcePollMs'>;
  /** It is aborted when the worker stops. */
  readonly signal: AbortSignal;
}

const BACKOFF = doubling(15_000, 3_600_000);
const FROZEN_PAUSE_MS = 60_000;
const LONGEST_PAUSE_MS = 86_400_000;
const LONGEST_MESSAGE = 2000;

class Check {
  /** This is stored whether or not the check goes on to fail. */
  readonly found: Partial<Pick<SourceEntity, 'newest' | 'newestInRange' | 'refused'>> = {};
  readonly author = serverAuthor();

  constructor(
    private readonly needs: CheckNeeds,
    private readonly source: SourceRecord,
  ) {}

  async run(): Promise<void> {
    const { storage, settings, signal } = this.needs;
    const { helm, git, image } = this.source.spec;
    const credential = sourceStore(storage.db).credentialOf(this.source);
    const access = { ...settings.git, credential, signal };
    if (helm) await this.followVendor(chartVendor(helm, this.source.name, access));
    if (git) await this.followVendor(await gitVendor(git, access));
    if (image) await this.followImage(image, access);
  }

  /** It gives the version that the source should be at. */
  private async choose(catalog: Omit<Catalog, 'close'>): Promise<string> {
    const { spec, taken } = this.source;
    const [rule, versions] = [ruleOf(spec), await catalog.versions()];
    // At a new address, the version that was taken binds only if it is there too.
    const binds = taken && (taken.address === addressIn(spec) || versions.includes(taken.version));
    const current = binds ? taken.version : undefined;
    const releasedAt = (version: string): Promise<Date | undefined> => catalog.releasedAt(version);
    const { next, newest, newestInRange } = await chooseVersion(versions, rule, {
      current,
      releasedAt,
    });
    Object.assign(this.found, { newest: newest ?? null, newestInRange: newestInRange ?? null });
    const version = next ?? (newestInRange && current);
    if (version && (versions.includes(version) || !this.isDue(version))) return version;
    if (version)
      throw new SourceFault(
        'NOT_FOUND',
        `The vendor no longer lists ${version}, so it can't be rendered again.`,
      );
    const message = newestInRange
      ? `No version in the range ${rule.version} is known to be ${spec.minimumAge} old. The newest is ${newestInRange}.`
      : `No version is in the range ${rule.version}.${newest ? ` The newest is ${newest}.` : ''}`;
    throw new SourceFault('NO_MATCHING_VERSION', message);
  }

  private isDue(version: string): boolean {
    const { spec, taken, wantsRenewal } = this.source;
    return wantsRenewal || taken?.version !== version || taken.recipe !== recipeOf(spec);
  }

  private async followVendor(vendor: Vendor): Promise<void> {
    const { needs, source } = this;
    try {
      const version = await this.choose(vendor);
      if (!this.isDue(version)) return;
      const { refused, error, requested, completed } = source;
      if (version === refused && requested === completed)
        throw new SourceFault(
          'RENDER_FAILED',
          error?.code === 'RENDER_FAILED'
            ? error.message
            : `${version} can't be imported. Check it to see why.`,
        );
      const { freezes } = await getRepository(needs.storage.db, source.repository);
      checkNotFrozen({ repository: source.repository, freezes });
      await this.importRelease(vendor, version);
    } finally {
      await vendor.close();
    }
  }

  private async importRelease(vendor: Vendor, version: string): Promise<void> {
    try {
      const fetched = await vendor.fetch(version);
      await this.take(
        version,
        fetched.digest,
        await prepareRelease(this.needs, this.source, fetched),
      );
    } catch (error) {
      const refusal = refusalIn(error);
      const isOfRelease = refusal
        ? !['UNAVAILABLE', 'FROZEN', 'INTERNAL'].includes(refusal.code)
        : error instanceof SourceFault && error.code === 'RENDER_FAILED';
      if (!isOfRelease) throw error;
      this.found.refused = version;
      const cause = withoutValues(
        (refusal ?? (error as Error)).message,
        this.source.spec.helm?.values,
      );
      throw new SourceFault('RENDER_FAILED', `${version} can't be imported: ${cause}`);
    }
  }

  private async followImage(
    { name, version: wanted, plainHttp }: ImageSource,
    access: Access,
  ): Promise<void> {
    const registry = new RegistryRepository(name, { ...access, plainHttp });
    const releasedAt = (tag: string): Promise<Date | undefined> => registry.createdAt(tag);
    try {
      if (isVersionRange(wanted)) {
        const version = await this.choose({ versions: () => registry.tags(), releasedAt });
        if (this.isDue(version)) await this.take(version, null);
        return;
      }
      const digest = await registry.digestOf(wanted);
      Object.assign(this.found, { newest: wanted, newestInRange: wanted });
      if (!this.isDue(wanted) && digest === this.source.taken?.digest) return;
      const { minimumAgeMs } = ruleOf(this.source.spec);
      const ageMs = minimumAgeMs
        ? Date.now() - ((await releasedAt(digest))?.getTime() ?? Infinity)
        : 0;
      if (ageMs >= (minimumAgeMs ?? 0)) await this.take(wanted, digest);
      else if (!this.source.taken)
        throw new SourceFault(
          'NO_MATCHING_VERSION',
          `${wanted} is not known to be ${this.source.spec.minimumAge} old.`,
        );
    } finally {
      registry.close();
    }
  }

  /** It stores nothing if the source has changed, or another check has taken a release, since it was read. */
  private take(version: string, digest: string | null, prepared?: PreparedRelease): Promise<void> {
    const { id, repository, spec } = this.source;
    const stateOf = (it?: SourceRecord): string =>
      JSON.stringify([it?.version, it?.taken, it?.latest?.id]);
    return transact(this.needs.storage, this.author, async (transaction) => {
      const { db, now, record } = transaction;
      await repositoryStore(db).lock([repository]);
      const source = await sourceStore(db).lock({ id });
      if (!source || stateOf(source) !== stateOf(this.source)) return;
      const isNew = !prepared || (await publishRelease(transaction, source, version, prepared));
      const { madeUp = [], notes = [] } = prepared ?? {};
      const takenAt = (!isNew && source.taken?.takenAt) || now.toISOString();
      await sourceStore(db).update(id, {
        taken: {
          version,
          digest,
          takenAt,
          madeUp,
          notes,
          address: addressIn(spec),
          recipe: recipeOf(spec),
        },
        refused: null,
        wantsRenewal: source.wantsRenewal && !this.source.wantsRenewal,
        owesUpdate: spec.then !== undefined && (isNew || source.owesUpdate),
      });
      if (isNew)
        record([
          sourceEntry(source, 'moved', { from: source.taken?.version, to: version, digest }),
        ]);
    });
  }
}

function causeOf(error: unknown): SourceError {
  const isFault = [SourceFault, FetchFault, RemoteFault].some((kind) => error instanceof kind);
  const { code, message = '' } = isFault ? (error as SourceFault) : (refusalIn(error) ?? {});
  const known = SourceError.safeParse({
    code,
    message: storable(message.slice(0, LONGEST_MESSAGE)),
  });
  return (
    known.data ?? { code: 'INTERNAL', message: "The check failed. The worker's log has the cause." }
  );
}

function pauseAfter(error: unknown, failures: number, pollMs: number): number {
  if (error === undefined || error instanceof SourceFault) return pollMs;
  if (refusalIn(error)?.code === 'FROZEN') return Math.min(FROZEN_PAUSE_MS, pollMs);
  const asked = error instanceof FetchFault ? (error.retryAfterMs ?? 0) : 0;
  return Math.min(
    Math.max(Math.min(delayAfter(failures, BACKOFF), pollMs), asked),
    LONGEST_PAUSE_MS,
  );
}

function finish(
  { storage, settings }: CheckNeeds,
  read: SourceRecord,
  check: Check,
  fault: unknown,
): Promise<void> {
  return transact(storage, check.author, async ({ db, now, record }) => {
    const source = await sourceStore(db).lock(read);
    // A save has queued another check.
    if (source?.version !== read.version) return;
    const error = fault === undefined ? null : causeOf(fault);
    const { newest, taken, failures } = { ...source, ...check.found };
    await sourceStore(db).update(source.id, {
      ...check.found,
      error,
      isBehind: newest !== null && taken !== null && isNewer(newest, taken.version),
      completed: Math.max(source.completed, read.requested),
      failures: error ? failures + 1 : 0,
      checkedAt: now,
      dueAt: new Date(now.getTime() + pauseAfter(fault, failures, settings.sourcePollMs)),
    });
    if (error && error.code !== source.error?.code)
      record([sourceEntry(source, 'failed', publicError(error))]);
  });
}

export async function runCheck(needs: CheckNeeds, id: string, attempt: number): Promise<void> {
  const source = await sourceStore(needs.storage.db).find({ id });
  if (!source) return;
  const check = new Check(needs, source);
  if (attempt > MOST_ATTEMPTS)
    return finish(needs, source, check, new Error('The check broke off.'));
  const faults: unknown[] = [];
  await check.run().catch((error: unknown) => faults.push(error));
  // What has been taken goes on to its copies, even while the vendor is away.
  await startOwedUpdate(needs.storage, id, check.author.requestId).catch((error: unknown) =>
    faults.push(error),
  );
  const [fault] = faults;
  // The worker is stopping, or the database is away: the queue runs the job again.
  if (fault !== undefined && (needs.signal.aborted || refusalIn(fault)?.code === 'UNAVAILABLE'))
    throw fault as Error;
  await finish(needs, source, check, fault);
  // The throw makes the queue log it.
  if (fault !== undefined && causeOf(fault).code === 'INTERNAL') throw fault as Error;
}
