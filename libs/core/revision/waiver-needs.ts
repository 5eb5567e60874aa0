/** A request for a waiver is checked against the package, which says whose rules stand in the way. */
import { isChosen } from '../blame/explain.js';
import { handedDown } from '../control/handed-down.js';
import { inheritanceFrom } from '../control/inheritance.js';
import { lockedResources } from '../control/lock-holders.js';
import { brokenLocks, resourceKeys, ruleOf, type Rule } from '../control/waivers.js';
import { refusal } from '../errors.js';
import { locate, putAt, valueAt } from '../fields/access.js';
import { formatPath, parsePath, startsWith } from '../fields/path.js';
import { hasRoomFor } from '../fields/transplant.js';
import type { FindingPlace } from '../findings.js';
import { withoutBookkeeping } from '../merge/bookkeeping.js';
import type { FileTree } from '../package/files.js';
import { readPackage, type Package } from '../package/package.js';
import { describeResource, type Resource } from '../package/resource.js';
import { schemaOf, schemasOf } from '../package/schemas.js';
import { PackageSecrets } from '../secrets/package.js';
import { holdsMask } from '../secrets/places.js';
import { fromJson, toJson, type Json } from '../yaml/json.js';
import { definitionsOf } from './governance.js';
import type { TaskContext } from './tasks.js';

export interface WaiverQuestion extends TaskContext {
  readonly files: FileTree;
  /** It takes `Kind`, `Kind/name` or `Kind/namespace/name`, and must name one resource. */
  readonly resource: string;
  readonly file?: string;
  readonly path: string;
  /** Without a value, the field is to be absent. */
  readonly value?: Json;
}

/** It is the one change that a waiver allows, with the names that the package gave it then. */
export interface WaivedChange {
  readonly file: string;
  readonly resource: string;
  readonly path: string;
  /** This is the locked value. */
  readonly before?: Json;
  readonly value?: Json;
  readonly isSecret?: boolean;
}

export interface WaiverNeeds {
  readonly key: string;
  readonly change: WaivedChange;
  readonly rules: readonly (Rule & { readonly reason: string | undefined })[];
}

function refuse(place: FindingPlace, message: string): never {
  throw refusal('NOT_WAIVABLE', [{ severity: 'error', ...place, message }]);
}

function theResource(pkg: Package, { resource, file }: WaiverQuestion): Resource {
  const chosen = pkg.resources.filter((each) => isChosen(each, { resource, file }));
  if (!chosen[0]) refuse({ file, resource }, 'the package has no such resource');
  const names = chosen.map((each) => `${describeResource(each.root)} in ${each.file}`);
  if (chosen.length > 1) refuse({ resource }, `name one of these: ${names.slice(0, 5).join(', ')}`);
  return chosen[0];
}

/** Throws `NOT_WAIVABLE` where no waiver is needed, or none could help. */
function needsOf(question: WaiverQuestion): WaiverNeeds {
  const pkg = readPackage(question.files);
  const holder = theResource(pkg, question);
  const asked = parsePath(question.path);
  const named = { file: holder.file, resource: describeResource(holder.root) };
  const place = { ...named, path: formatPath(asked) };
  const inheritance = inheritanceFrom(handedDown(question.ancestors));
  const locked = lockedResources(pkg, inheritance).find((it) => it.holders.includes(holder));
  if (!locked || !inheritance.upstream) refuse(place, 'no upstream locks a field of this resource');
  if (locked.heir !== holder)
    refuse(
      place,
      "this is a copy of upstream's resource, and only the resource itself can be waived",
    );
  if (asked.some((step) => typeof step === 'object' && step.kind === 'every'))
    refuse(place, 'a waiver is for one field, so name one item in place of [*]');

  const schema = schemaOf(holder.root, schemasOf([pkg], definitionsOf(question)));
  const original = withoutBookkeeping(locked.original.root);
  if (!hasRoomFor(original, asked, schema))
    refuse(
      place,
      "upstream's resource has no such place. If the list is locked, name its whole item",
    );
  const { value } = question;
  const wanted = putAt(original, asked, value === undefined ? undefined : fromJson(value), schema);
  const [found] = [original, wanted].flatMap((root) => locate(root, asked, schema));
  const path = found?.path ?? asked;
  const lockedPlaces = locked.locks.flatMap((lock) => locate(original, lock.path, schema));
  if (!lockedPlaces.some((each) => startsWith(path, each.path))) {
    const paths = new Set(lockedPlaces.map((each) => formatPath(each.path)));
    refuse(
      place,
      `this field is not locked. Of this resource, these are: ${[...paths].join(', ')}`,
    );
  }
  const broken = brokenLocks(locked, wanted, path, schema);
  if (broken.length === 0) refuse(place, 'this is the locked value, so it needs no waiver');

  const before = valueAt(original, path, schema);
  const [change] = new PackageSecrets([question.files, inheritance.upstream.files]).flagged([
    { ...named, path: formatPath(path), before: before && toJson(before), value },
  ]);
  if (!change || (value !== undefined && holdsMask(value, change)))
    refuse(place, "this is the mask of a Secret's value. Give the value itself");
  const rules = broken.map((lock) => [JSON.stringify(ruleOf(lock)), lock] as const);
  return {
    key: resourceKeys(inheritance.upstream).get(locked.original) ?? '',
    change,
    rules: [...new Map(rules).values()].map((lock) => ({ ...ruleOf(lock), reason: lock.reason })),
  };
}

export function waiverNeeds(question: WaiverQuestion): Promise<WaiverNeeds> {
  return Promise.resolve(question).then(needsOf);
}
