import { randomUUID } from 'node:crypto';
import { ProblemError } from '#contract/errors.js';
import type { ParsedInput } from '#contract/operations.js';
import type { GitCredential } from '#contract/remotes.js';
import type { SourceSpec } from '#contract/sources.js';
import { packageRef, type PackageKey } from '#core/lifecycle/refs.js';
import type { Db } from '#kernel/db.js';
import type { MutationContext } from '#kernel/operations/handlers.js';
import { authorize } from '#kernel/operations/scopes.js';
import { advanceVersion } from '#kernel/storage/versions.js';
import { only } from '#platform/attempts.js';
import { invalidInput, notFound } from '#platform/input.js';
import { packageStore } from '#revisions/storage/packages.js';
import { repositoryStore } from '#revisions/storage/repositories.js';
import { revisionStore } from '#revisions/storage/revisions.js';
import { place } from '#revisions/writes/placement.js';
import { readCriteria, readRequest } from '../bulk-updates/request.js';
import { findCandidates } from '../bulk-updates/selection.js';
import { isSameServer } from '../remotes/address.js';
import { amendCredential, checkCredential, withoutEmpty } from '../remotes/credentials.js';
import { addressIn, checkSpec, kindOf, requestFor, serverOf } from './spec.js';
import { sourceStore, type SourceRecord } from './store.js';
import { publicSpec, sourceEntry } from './views.js';

/** A source is read without its values, so a save that gives none keeps them. */
function withKeptValues(spec: SourceSpec, earlier: SourceRecord | undefined): SourceSpec {
  if (!spec.helm) return spec;
  const values = spec.helm.values ?? earlier?.spec.helm?.values ?? {};
  return {
    ...spec,
    helm: { ...spec.helm, values: Object.keys(values).length > 0 ? values : undefined },
  };
}

/** A source starts a package, or goes on with one that only a source has written. */
async function checkMayWrite(db: Db, key: PackageKey): Promise<void> {
  const [existing] = await packageStore(db).lock([key]);
  const revisions = existing ? await revisionStore(db).ofPackage(existing.id) : [];
  if (revisions.some(({ origin, lifecycle }) => origin !== 'vendor' || lifecycle !== 'Published')) {
    const message = `${packageRef(key)} exists already, and only a source may write a source's package. Choose another name, and rebase this package onto the new one.`;
    throw new ProblemError('ALREADY_EXISTS', message);
  }
  // This refuses a mirror, and a name that overlaps another package's.
  const lineage = { parentId: null, upstreamId: null };
  only(await place(db, [{ ...key, ...lineage, workspace: '', labels: {}, origin: 'vendor' }]));
}

async function checkThen(db: Db, key: PackageKey, spec: SourceSpec): Promise<void> {
  if (!spec.then) return;
  const request = requestFor({ ...key, spec }, { version: '1', digest: null });
  await readRequest(db, request, await readCriteria(request.select));
  if (spec.then.select) await findCandidates(db, spec.then.select);
}

/** A credential never follows the address to another server. It gives nothing if all stays. */
async function credentialFor(
  db: Db,
  spec: SourceSpec,
  earlier: SourceRecord | undefined,
  given: GitCredential | undefined,
): Promise<GitCredential | undefined> {
  const credential =
    earlier && isSameServer(serverOf(earlier.spec), serverOf(spec))
      ? await amendCredential(
          () => Promise.resolve(earlier).then(sourceStore(db).credentialOf),
          given,
        )
      : withoutEmpty(given ?? {});
  if (credential) checkCredential('credential', serverOf(spec), credential);
  return credential;
}

export async function saveSource(
  { repository, name, version: read, credential: given, ...asked }: ParsedInput<'saveSource'>,
  { db, caller, actor: savedBy, narrowing = null, now, record }: MutationContext,
): Promise<SourceRecord> {
  const [sources, key, kind] = [sourceStore(db), { repository, package: name }, kindOf(asked)];
  checkSpec(asked);
  const [home] = await repositoryStore(db).lock([repository]);
  if (!home) throw notFound(`repository ${repository}`);
  const earlier = await sources.lock({ repository, name });
  const version = await advanceVersion(db, `The source ${packageRef(key)}`, earlier, read);
  const placeOf = (spec: SourceSpec): string => `${serverOf(spec)} ${addressIn(spec)}`;
  // The server will call this address, so only its admins may choose it.
  if (!earlier || given || placeOf(earlier.spec) !== placeOf(asked))
    authorize(caller, 'administer', {});
  if (earlier && earlier.kind !== kind)
    throw invalidInput(kind, `${packageRef(key)} is of the kind ${earlier.kind}: delete it first`);
  if (!earlier && kind !== 'image') {
    if (home.deployment)
      throw invalidInput(
        'repository',
        `${repository} is for deployments, and nobody reviews a vendor's releases: use another repository`,
      );
    await checkMayWrite(db, key);
  }
  const spec = withKeptValues(asked, earlier);
  await checkThen(db, key, spec);
  const credential = await credentialFor(db, spec, earlier, given);

  const id = earlier?.id ?? randomUUID();
  const setting = {
    ...{ spec, version, savedBy, narrowing, savedAt: now, refused: null },
    ...(credential && { sealedCredential: sources.seal({ repository, name }, credential) }),
    owesUpdate: spec.then !== undefined && (!earlier?.spec.then || earlier.owesUpdate),
  };
  if (earlier) await sources.update(id, setting);
  else await sources.insert({ id, repository, name, kind, ...setting, dueAt: now });
  await sources.wake(id);
  const saved = (await sources.find({ id })) as SourceRecord;
  const valuesChanged =
    JSON.stringify(spec.helm?.values) !== JSON.stringify(earlier?.spec.helm?.values);
  const credentialChanged = given !== undefined;
  record([sourceEntry(saved, 'saved', { ...publicSpec(spec), valuesChanged, credentialChanged })]);
  return saved;
}
