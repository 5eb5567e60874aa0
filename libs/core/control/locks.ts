/** After the render, a locked field equals upstream's, whoever wrote it, unless it is waived. */
import { slotAt } from '../fields/access.js';
import { formatPath, overlaps, type FieldPath } from '../fields/path.js';
import { transplant } from '../fields/transplant.js';
import type { Finding } from '../findings.js';
import { withoutBookkeeping } from '../merge/bookkeeping.js';
import { visibilityOf } from '../package/krmignore.js';
import { mayHoldResources, type Package } from '../package/package.js';
import { describeResource, type Resource } from '../package/resource.js';
import { schemaOf } from '../package/schemas.js';
import { unreadableFiles } from '../package/sealed.js';
import type { SchemaRegistry } from '../schema/registry.js';
import { lineOf } from '../yaml/origin.js';
import { decodeText } from '../yaml/text.js';
import { showValue } from './findings.js';
import { mustBeKept, type Inheritance, type InheritedLock } from './inheritance.js';
import { departuresFrom, lockedResources } from './lock-holders.js';
import type { Lock } from './policy.js';
import { waivedPlaces, type WaivedPlace, type Waiver } from './waivers.js';

function describeLock({ path, reason }: Lock): string {
  return `upstream's policy locks ${formatPath(path)}${reason ? ` (${reason})` : ''}`;
}

function wayPast(waived: readonly WaivedPlace[], path: FieldPath): string {
  const place = waived.find((each) => overlaps(each.path, path));
  if (!place) return 'Only the upstream package can change it, or waive it: stemma waiver request';
  const why = place.hasEnded ? 'Its waiver has ended' : 'This rule is not waived yet';
  return `${why}. To ask for that: stemma waiver request`;
}

function fieldViolations(
  original: Resource,
  holder: Resource,
  lock: InheritedLock,
  waived: readonly WaivedPlace[],
  schemas: SchemaRegistry,
): Finding[] {
  const schema = schemaOf(original.root, schemas);
  const excused = waived.filter(({ unwaived }) => !unwaived.includes(lock));
  const root = excused.reduce(
    (map, { path }) =>
      transplant(withoutBookkeeping(map), withoutBookkeeping(original.root), path, schema),
    holder.root,
  );
  return departuresFrom(original.root, root, lock, schema).map(({ path, before, after, slot }) => ({
    severity: 'error',
    code: 'LOCKED_FIELD',
    file: holder.file,
    line: lineOf(slotAt(withoutBookkeeping(holder.root), path, schema) ?? slot, holder.frame),
    resource: describeResource(holder.root),
    path: formatPath(path),
    message: `${describeLock(lock)}: this must be ${showValue(before, original, path)}, and is ${showValue(after, holder, path)}. ${wayPast(waived, path)}`,
  }));
}

export function lockViolations(
  pkg: Package,
  inheritance: Inheritance,
  waivers: readonly Waiver[] | undefined,
  schemas: SchemaRegistry,
): Finding[] {
  const waived = waivedPlaces(pkg, inheritance, waivers, schemas);
  return lockedResources(pkg, inheritance).flatMap(({ original, locks, holders }) =>
    locks.flatMap((lock): Finding[] => {
      if (holders.length > 0)
        return holders.flatMap((holder) => {
          const own = waived.filter(({ heir }) => heir === holder);
          return fieldViolations(original, holder, lock, own, schemas);
        });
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
