/** Where values came from, and how that is stored: a default, and the exceptions to it. */
import type { Control } from '../control/policy.js';
import { memoise } from '../memoise.js';
import type { Package } from '../package/package.js';
import type { Step } from '../pipeline/step.js';
import { documentPlaces } from './by-document.js';

/** Without a `revision` it means the present upstream, so that a rebase rewrites nothing. */
export interface UpstreamOrigin {
  readonly kind: 'upstream';
  readonly revision?: string;
}

export interface FunctionOrigin {
  readonly kind: 'function';
  readonly function: string;
  readonly control?: Control;
}

/** The engine knows neither people nor time: whoever stores a new edit signs it. */
export interface EditOrigin {
  readonly kind: 'edit';
  readonly by?: string;
  readonly at?: string;
  readonly revision?: string;
  /** A carry brought the value from this revision of another package. */
  readonly carriedFrom?: string;
}

export interface BindingOrigin {
  readonly kind: 'binding';
  readonly binding: string;
  readonly from?: string;
  readonly version?: string;
}

export type Origin = UpstreamOrigin | FunctionOrigin | BindingOrigin | EditOrigin;

export function originOfStep({ name, bound }: Step, control: Control | undefined): Origin {
  if (!bound) return { kind: 'function', function: name, control };
  return {
    kind: 'binding',
    binding: bound.name,
    from: bound.source,
    version: bound.version,
  };
}

export const UPSTREAM: Origin = { kind: 'upstream' };
export const NEW_EDIT: Origin = { kind: 'edit' };

export function isCurrentUpstream(origin: Origin): boolean {
  return origin.kind === 'upstream' && origin.revision === undefined;
}

/** A map's key, or a position in a list. A negative number is the place of a rearranger. */
export type Address = string | number;

/** The origin of a value and of all that it holds, but for those listed `below`. */
export interface Origins {
  readonly origin: Origin;
  readonly below?: ReadonlyMap<Address, Origins>;
}

/** Each origin has one such object, so that what follows from it can be remembered. */
const throughout = memoise((origin: Origin): Origins => ({ origin }));

export function originsAt(origins: Origins, address: Address): Origins {
  return origins.below ? (origins.below.get(address) ?? throughout(origins.origin)) : origins;
}

/** Returns whoever took something out of this map or list, or reordered it, the latest first. */
export function rearrangersOf({ below }: Origins): Origin[] {
  const found: Origin[] = [];
  below?.forEach(({ origin }, address) => {
    if (typeof address === 'number' && address < 0) found[-1 - address] = origin;
  });
  return found.filter(Boolean);
}

/** Blame is plain JSON. It names resources by index, so it holds only for the files it was made with. */
export interface Blame {
  /** The first is the default. */
  readonly origins: readonly Origin[];
  /** Without this flag, the indexes count documents, and a List is one document. */
  readonly byResource?: true;
  /** Outer places come first. */
  readonly exceptions: readonly (readonly [
    origin: number,
    place: readonly Address[],
    resources: readonly number[],
  ])[];
}

export function wholly(origin: Origin): Blame {
  return { origins: [origin], exceptions: [] };
}

export function signed(
  blame: Blame,
  signature: Required<Pick<EditOrigin, 'by' | 'at' | 'revision'>>,
): Blame {
  const origins = blame.origins.map((origin) =>
    origin.kind === 'edit' && origin.by === undefined ? { ...origin, ...signature } : origin,
  );
  return { ...blame, origins };
}

/** Returns the blame of a package that keeps only these of its files. */
export function restrictedBlame(blame: Blame, pkg: Package, kept: ReadonlySet<string>): Blame {
  const originsOf = readBlame(blame, pkg);
  return toBlame(pkg.resources.flatMap(({ file }, at) => (kept.has(file) ? originsOf(at) : [])));
}

/** Takes each resource's origins, in the package's order. */
export function toBlame(resources: readonly Origins[]): Blame {
  const origins: Origin[] = [];
  const byText = new Map<string, number>();
  const byObject = new Map<Origin, number>();
  const numberOf = (origin: Origin): number => {
    let number = byObject.get(origin);
    if (number !== undefined) return number;
    const text = JSON.stringify(origin);
    number = byText.get(text) ?? origins.push(origin) - 1;
    byText.set(text, number);
    byObject.set(origin, number);
    return number;
  };
  numberOf(resources[0]?.origin ?? NEW_EDIT);

  const exceptions = new Map<string, [number, Address[], number[]]>();
  const place: Address[] = [];
  const visit = (own: Origins, outer: number, lists: number[][]): void => {
    const number = numberOf(own.origin);
    if (number !== outer) {
      let key = String(number);
      for (const address of place)
        key += typeof address === 'number' ? `[${address}` : `.${address.length}.${address}`;
      let exception = exceptions.get(key);
      if (!exception) exceptions.set(key, (exception = [number, [...place], []]));
      lists.push(exception[2]);
    }
    if (!own.below) return;
    for (const [address, inner] of own.below) {
      place.push(address);
      visit(inner, number, lists);
      place.pop();
    }
  };
  const listsOf = new Map<Origins, number[][]>();
  resources.forEach((own, resource) => {
    let lists = listsOf.get(own);
    if (!lists) {
      listsOf.set(own, (lists = []));
      visit(own, 0, lists);
    }
    for (const list of lists) list.push(resource);
  });
  return {
    origins,
    ...(exceptions.size > 0 && { byResource: true }),
    exceptions: [...exceptions.values()].sort((a, b) => a[1].length - b[1].length),
  };
}

interface OriginsBuilder {
  origin: Origin;
  below?: Map<Address, OriginsBuilder>;
}

/** The resources that have the same exceptions share one list, and so their origins. */
interface ExceptionList {
  readonly exception?: Blame['exceptions'][number];
  readonly earlier?: ExceptionList;
  origins: Origins | undefined;
}

function built(last: ExceptionList, origins: readonly Origin[]): Origins {
  const exceptions: Blame['exceptions'][number][] = [];
  for (let list: ExceptionList | undefined = last; list?.exception; list = list.earlier)
    exceptions.push(list.exception);
  const root: OriginsBuilder = { origin: origins[0] ?? NEW_EDIT };
  for (const [number, place] of exceptions.reverse()) {
    let own = root;
    for (const address of place) {
      const below = (own.below ??= new Map<Address, OriginsBuilder>());
      let inner = below.get(address);
      if (!inner) below.set(address, (inner = { origin: own.origin }));
      own = inner;
    }
    own.origin = origins[number] ?? own.origin;
  }
  return root;
}

/** Gives the origins of the resource at each place. */
export function readBlame(
  { origins: stored, byResource, exceptions }: Blame,
  pkg: Package,
): (resource: number) => Origins {
  const origins = stored.map((origin) => (isCurrentUpstream(origin) ? UPSTREAM : origin));
  const plain = throughout(origins[0] ?? NEW_EDIT);
  const none: ExceptionList = { origins: plain };
  const lists: (ExceptionList | undefined)[] = [];
  for (const exception of exceptions) {
    const longer = new Map<ExceptionList, ExceptionList>();
    for (const resource of exception[2]) {
      const earlier = lists[resource] ?? none;
      let list = longer.get(earlier);
      if (!list) longer.set(earlier, (list = { exception, earlier, origins: undefined }));
      lists[resource] = list;
    }
  }
  const originsOf = (resource: number): Origins => {
    const list = lists[resource] ?? none;
    return (list.origins ??= built(list, origins));
  };
  if (byResource || exceptions.length === 0) return originsOf;
  const places = documentPlaces(pkg);
  return (resource) => {
    const [document = -1, way = []] = places[resource] ?? [];
    return way.reduce<Origins>(originsAt, originsOf(document));
  };
}
