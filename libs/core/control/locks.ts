/** After the render, a locked field equals upstream's, whoever wrote it. */
import { locate, slotAt } from '../fields/access.js';
import { diffFields } from '../fields/diff.js';
import { agreement } from '../fields/likeness.js';
import { formatPath } from '../fields/path.js';
import type { Finding } from '../findings.js';
import { Memo } from '../memoise.js';
import { withoutBookkeeping } from '../merge/bookkeeping.js';
import { candidatesOf, Matching, type Candidate } from '../merge/match.js';
import { visibilityOf } from '../package/krmignore.js';
import { formatIdentity } from '../package/marks.js';
import { mayHoldResources, type Package } from '../package/package.js';
import { describeResource, isLocalConfig, type Resource } from '../package/resource.js';
import { schemaOf } from '../package/schemas.js';
import { unreadableFiles } from '../package/sealed.js';
import type { SchemaRegistry } from '../schema/registry.js';
import { sameValue } from '../yaml/equality.js';
import { nodeAt, textAt } from '../yaml/node.js';
import { lineOf } from '../yaml/origin.js';
import { decodeText } from '../yaml/text.js';
import { showValue } from './findings.js';
import { mustBeKept, type Inheritance } from './inheritance.js';
import type { Lock } from './policy.js';

function describeLock({ path, reason }: Lock): string {
  return `upstream's policy locks ${formatPath(path)}${reason ? ` (${reason})` : ''}`;
}

const sameKind = (a: Candidate, b: Candidate): boolean =>
  a.own.kind === b.own.kind && a.own.group === b.own.group;

/** A copy has the original's marks, its name, or most of its fields. */
function isCopy(copy: Candidate, original: Candidate, heir: Candidate | undefined): boolean {
  if (!sameKind(copy, original)) return false;
  const names = [original, heir].map((each) => each && formatIdentity(each.own));
  if (copy.id === original.id || names.includes(formatIdentity(copy.own))) return true;
  return [original, heir].some((model) => {
    if (!model) return false;
    const { agreeing, fields } = agreement(model.resource.root, copy.resource.root, [
      'apiVersion',
      'kind',
      'metadata',
    ]);
    return agreeing * 2 > fields;
  });
}

type Kinds = ReadonlySet<string | undefined>;

function ofKinds({ resources, folders }: Package, kinds: Kinds): readonly Candidate[] {
  return candidatesOf(
    resources.filter(({ root }) => kinds.has(textAt(root, 'kind'))),
    folders,
  );
}

interface LockedKinds {
  readonly kinds: Kinds;
  /** These are upstream's resources of the locked kinds. */
  readonly olds: readonly Candidate[];
}

const knownKinds = new Memo<Inheritance['locks'], LockedKinds>();

/** Only a resource of the same kind can stand for a locked one. */
function lockedKinds(upstream: Package, locks: Inheritance['locks']): LockedKinds {
  let known = knownKinds.get(locks);
  if (known) return known;
  const kinds = new Set([...locks.keys()].map(({ root }) => textAt(root, 'kind')));
  knownKinds.set(locks, (known = { kinds, olds: ofKinds(upstream, kinds) }));
  return known;
}

/** Returns, for each locked resource of upstream's, the package's form of it and then its copies. */
export function lockedHolders(
  pkg: Package,
  { upstream, locks }: Inheritance,
): Map<Resource, Resource[]> {
  const holders = new Map<Resource, Resource[]>();
  if (!upstream || locks.size === 0) return holders;
  const { kinds, olds } = lockedKinds(upstream, locks);
  const news = ofKinds(pkg, kinds);
  const { partners } = new Matching(olds, news).byIdentity().byName();
  const heirs = new Map([...partners].map(([now, old]) => [old, now]));
  // A resource of another kind, or one that is never deployed, can't stand in for the original.
  const standsFor = (old: Candidate, now: Candidate): boolean =>
    sameKind(old, now) && (isLocalConfig(old.resource.root) || !isLocalConfig(now.resource.root));
  const unpaired = news.filter((each) => !partners.has(each));
  const copies = new Set<Candidate>();
  for (const old of olds.filter(({ resource }) => locks.has(resource))) {
    const heir = heirs.get(old);
    const own = unpaired.filter(
      (each) => !copies.has(each) && standsFor(old, each) && isCopy(each, old, heir),
    );
    own.forEach((each) => copies.add(each));
    const all = heir && standsFor(old, heir) ? [heir, ...own] : own;
    holders.set(
      old.resource,
      all.map(({ resource }) => resource),
    );
  }
  return holders;
}

/** Checks the usual case quickly: all is as upstream has it, down to the path's first list. */
function isKeptWhole(original: Resource, holder: Resource, { path }: Lock): boolean {
  const end = path.findIndex((step) => typeof step !== 'string');
  const keys = path.slice(0, end < 0 ? undefined : end) as string[];
  return sameValue(nodeAt(original.root, ...keys), nodeAt(holder.root, ...keys));
}

function fieldViolations(
  original: Resource,
  holder: Resource,
  lock: Lock,
  schemas: SchemaRegistry,
): Finding[] {
  if (isKeptWhole(original, holder, lock)) return [];
  const schema = schemaOf(original.root, schemas);
  const root = withoutBookkeeping(holder.root);
  return locate(withoutBookkeeping(original.root), lock.path, schema).flatMap((wanted) => {
    const found = locate(root, wanted.path, schema);
    return (found.length > 0 ? found : [{ slot: undefined }]).flatMap(({ slot }) =>
      diffFields(wanted.slot?.value, slot?.value, undefined, wanted.path).map(
        ({ path, before, after }): Finding => ({
          severity: 'error',
          code: 'LOCKED_FIELD',
          file: holder.file,
          line: lineOf(slotAt(root, path, schema) ?? slot, holder.frame),
          resource: describeResource(holder.root),
          path: formatPath(path),
          message: `${describeLock(lock)}: this must be ${showValue(before, original, path)}, and is ${showValue(after, holder, path)}. Only the upstream package can change it`,
        }),
      ),
    );
  });
}

export function lockViolations(
  pkg: Package,
  inheritance: Inheritance,
  schemas: SchemaRegistry,
): Finding[] {
  return [...lockedHolders(pkg, inheritance)].flatMap(([original, holders]) =>
    (inheritance.locks.get(original) ?? []).flatMap((lock): Finding[] => {
      if (holders.length > 0)
        return holders.flatMap((holder) => fieldViolations(original, holder, lock, schemas));
      const place = {
        file: original.file,
        resource: describeResource(original.root),
        path: formatPath(lock.path),
      };
      const message = `${describeLock(lock)}, so the resource can't be removed, hidden or made local config`;
      return [{ severity: 'error', code: 'LOCKED_FIELD', ...place, message }];
    }),
  );
}

/** A resource that the pipeline can't see would still be deployed, unchecked. */
export function hiddenResources(
  pkg: Package,
  { upstream, functions, locks }: Inheritance,
  hasAdmission: boolean,
): Finding[] {
  if (!hasAdmission && locks.size === 0 && ![...functions.values()].some(mustBeKept)) return [];

  const unreadable = new Set(unreadableFiles(pkg));
  const { isHidden, hidesAny } = visibilityOf(pkg.files);
  if (!hidesAny && unreadable.size === 0) return [];

  const findings: Finding[] = [];
  const inherited = new Set(upstream && unreadable.size > 0 ? unreadableFiles(upstream) : []);
  for (const [file, { bytes }] of pkg.files) {
    if (!(isHidden(file) || unreadable.has(file)) || !mayHoldResources(file)) continue;
    if (upstream?.files.has(file) && visibilityOf(upstream.files).isHidden(file)) continue;
    if (inherited.has(file)) continue;
    if (!/\bkind["']?\s*:/.test(decodeText(bytes)?.text ?? '')) continue;
    const message = unreadable.has(file)
      ? 'these resources are encrypted whole, which hides them from functions and locks that this package is held to; encrypt only their values, with encrypted_regex'
      : '.krmignore hides these resources from functions and locks that this package is held to';
    findings.push({ severity: 'error', code: 'HIDDEN_RESOURCE', file, message });
  }
  return findings;
}
