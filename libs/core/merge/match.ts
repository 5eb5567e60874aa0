/** Which resource of one version of a package is which of another. */
import { agreement, likeness } from '../fields/likeness.js';
import { groupBy } from '../group-by.js';
import { Memo, memoise } from '../memoise.js';
import { formatIdentity, markedIdentity, ownIdentity, type Identity } from '../package/marks.js';
import { hashedStem } from '../package/name-hash.js';
import { owningFolder, type Package } from '../package/package.js';
import { isKptfile, isNamed, nameOf, type Resource } from '../package/resource.js';
import type { MapNode } from '../yaml/node.js';
import { withoutBookkeeping } from './bookkeeping.js';

export interface Candidate {
  readonly resource: Resource;
  /** The package that owns it: one identity in two packages is two resources. */
  readonly folder: string;
  readonly identity: Identity;
  readonly own: Identity;
  readonly id: string;
  readonly isMarked: boolean;
  /** The key joins package and identity. It is absent where the mark gives no namespace. */
  readonly key: string | undefined;
}

const known = new Memo<Resource, Candidate>();
const knownLists = new Memo<
  readonly Resource[],
  { folders: readonly string[]; candidates: readonly Candidate[] }
>();

function identities(
  own: Identity,
  marked: Identity | undefined,
): Pick<Candidate, 'identity' | 'own' | 'id' | 'isMarked'> {
  const identity = marked ?? own;
  return { identity, own, id: formatIdentity(identity), isMarked: marked !== undefined };
}

const identitiesOf = memoise((root: MapNode) =>
  identities(ownIdentity(root), markedIdentity(root)),
);

/** A Kptfile is known by its place, and a document with no name by its file and kind. */
function candidateOf(resource: Resource, folder: string): Candidate {
  const { root, file } = resource;
  const isPlaced = isKptfile(resource) || !isNamed(root);
  const { identity, own, id, isMarked } = isPlaced
    ? identities({ ...ownIdentity(root), namespace: '', name: `\0${file}` }, undefined)
    : identitiesOf(root);
  const key = identity.namespace === undefined ? undefined : `${folder}\0${id}`;
  return { resource, folder, identity, own, id, isMarked, key };
}

export function candidatesOf(
  resources: readonly Resource[],
  folders: readonly string[],
): readonly Candidate[] {
  const all = knownLists.get(resources);
  if (all?.folders === folders) return all.candidates;
  const packages = new Set(folders);
  const candidates = resources.map((resource) => {
    const folder = owningFolder(packages, resource.file);
    let candidate = known.get(resource);
    if (candidate?.folder !== folder)
      known.set(resource, (candidate = candidateOf(resource, folder)));
    return candidate;
  });
  knownLists.set(resources, { folders, candidates });
  return candidates;
}

type MatchKey = (candidate: Candidate) => string | undefined;

type StemOf = (name: string) => string;

const byMark: MatchKey = ({ key }) => key;
const byOwn: MatchKey = ({ folder, own }) => `${folder}\0${formatIdentity(own)}`;
const byName: MatchKey = ({ folder, identity: { group, kind, name } }) =>
  `${folder}\0${group}|${kind}|${name}`;
const byStem: MatchKey = ({ folder, identity }) => {
  const name = hashedStem(identity);
  return name && `${folder}\0${formatIdentity({ ...identity, name })}`;
};
const byKind: MatchKey = ({ folder, own }) => `${folder}\0${own.group}|${own.kind}`;

/** Where one identity stands twice, the match has the same file, then the same name. */
const TIE_BREAKS: readonly MatchKey[] = [
  (each) => `${each.resource.file}\0${formatIdentity(each.own)}`,
  (each) => `${each.resource.file}\0${each.own.name}`,
  (each) => each.resource.file,
  (each) => formatIdentity(each.own),
  (each) => each.own.name,
  () => '',
];

const MOST_COMPARED_PAIRS = 250_000;

const plainRoot = ({ resource }: Candidate): MapNode => withoutBookkeeping(resource.root);

/** Pairs resources by one rule after another; each rule sees only what is still unpaired. */
export class Matching {
  /** Each new resource's old form. */
  readonly partners = new Map<Candidate, Candidate>();
  /** New resources that were paired by their content alone. */
  readonly guessed = new Set<Candidate>();
  private readonly olds: Set<Candidate>;
  private readonly news: Set<Candidate>;

  constructor(olds: readonly Candidate[], news: readonly Candidate[]) {
    this.olds = new Set(olds);
    this.news = new Set(news);
  }

  private pair(old: Candidate, now: Candidate): void {
    this.partners.set(now, old);
    this.olds.delete(old);
    this.news.delete(now);
  }

  private eachGroup(
    oldKey: MatchKey,
    newKey: MatchKey,
    visit: (olds: Candidate[], news: Candidate[]) => void,
  ): this {
    if (this.olds.size === 0 || this.news.size === 0) return this;
    const olds = groupBy(this.olds, oldKey);
    for (const [key, news] of groupBy(this.news, newKey)) {
      const group = olds.get(key);
      if (group) visit(group, news);
    }
    return this;
  }

  private pairAll(oldKey: MatchKey, newKey: MatchKey): this {
    return this.eachGroup(oldKey, newKey, (olds, news) => {
      if (olds[0] && news[0] && olds.length + news.length === 2) return this.pair(olds[0], news[0]);
      this.pairGenerated(olds, news);
      for (const tieBreak of TIE_BREAKS) {
        const waiting = groupBy(olds.filter((old) => this.olds.has(old)).reverse(), tieBreak);
        for (const now of news) {
          const old = this.news.has(now) ? waiting.get(tieBreak(now) ?? '')?.pop() : undefined;
          if (old) this.pair(old, now);
        }
      }
    });
  }

  /** Objects may share a `generateName`, and then only their content tells them apart. */
  private pairGenerated(olds: readonly Candidate[], news: readonly Candidate[]): void {
    const isGenerated = ({ resource: { root } }: Candidate): boolean =>
      isNamed(root) && nameOf(root).name === '';
    if (olds.length * news.length > MOST_COMPARED_PAIRS || !olds.every(isGenerated)) return;
    const pairs = olds.flatMap((old) =>
      news.map((now) => ({ old, now, score: likeness(plainRoot(old), plainRoot(now)) })),
    );
    const inOneFile = ({ old, now }: (typeof pairs)[number]): number =>
      Number(old.resource.file === now.resource.file);
    pairs.sort((a, b) => inOneFile(b) - inOneFile(a) || b.score - a.score);
    for (const { old, now } of pairs)
      if (this.olds.has(old) && this.news.has(now)) this.pair(old, now);
  }

  private pairSingles(key: MatchKey, accepts: (old: Candidate, now: Candidate) => boolean): this {
    return this.eachGroup(key, key, ([old, ...olds], [now, ...news]) => {
      if (old && now && olds.length + news.length === 0 && accepts(old, now)) this.pair(old, now);
    });
  }

  /** Pairs by marks, then by the resources' own names. */
  byIdentity(): this {
    const byNameAlone: MatchKey = (each) =>
      each.identity.namespace === undefined ? byName(each) : undefined;
    return this.pairAll(byMark, byMark)
      .pairAll(byName, byNameAlone)
      .pairAll(byNameAlone, byName)
      .pairAll(byOwn, byMark)
      .pairAll(byOwn, byOwn);
  }

  /** Pairs a resource that kept its name, but for a hash, in any namespace or package. */
  byName(): this {
    return this.pairSingles(byStem, () => true)
      .pairSingles(byName, (_, now) => !now.isMarked)
      .pairSingles(
        ({ id }) => id,
        () => true,
      );
  }

  /** Pairs the resources of a kind whose names agree once each side's `stemOf` has shortened them. */
  byStems(...[oldStem, newStem]: readonly [StemOf, StemOf]): this {
    const keyOf =
      (stemOf: StemOf): MatchKey =>
      (each) =>
        `${byKind(each)}|${stemOf(each.own.name)}`;
    return this.pairAll(keyOf(oldStem), keyOf(newStem));
  }

  /** Pairs the only resource of a kind to leave with the only one to arrive, if they are mostly alike. */
  byContent(): this {
    return this.pairSingles(byKind, (old, now) => {
      if (old.own.name.startsWith('\0') || (old.isMarked && now.isMarked)) return false;
      const { agreeing, fields } = agreement(old.resource.root, now.resource.root, [
        'apiVersion',
        'kind',
        'metadata',
      ]);
      // A Namespace is nothing but its name.
      const isRename = agreeing * 2 > fields || (fields === 0 && old.own.kind === 'Namespace');
      if (isRename) this.guessed.add(now);
      return isRename;
    });
  }

  /** Pairs by the names that the old resources would have once `rename` has been applied. */
  byOwnName(rename: (old: Candidate) => Identity): this {
    return this.pairAll((old) => byOwn({ ...old, own: rename(old) }), byOwn);
  }
}

type PackageResources = Pick<Package, 'resources' | 'folders'>;

/** The form in `before` of each resource of `after` that has one, by every rule. */
export function earlierForms(
  before: PackageResources,
  after: PackageResources,
): Map<Resource, Resource> {
  const olds = candidatesOf(before.resources, before.folders);
  const news = candidatesOf(after.resources, after.folders);
  const { partners } = new Matching(olds, news).byIdentity().byName().byContent();
  const forms = new Map<Resource, Resource>();
  partners.forEach((old, now) => forms.set(now.resource, old.resource));
  return forms;
}

const resourcesByKnownName = memoise(({ resources }: Package) =>
  groupBy(resources, ({ root }) => identitiesOf(root).identity.name),
);

/** Gives what `earlierForms` would, without matching the others, where one identity settles it. */
export function soleNamesake(
  before: Package,
  after: Package,
  resource: Resource,
): Resource | undefined {
  const { key } = candidatesOf([resource], after.folders)[0] ?? {};
  const [olds, news] = [before, after].map((pkg) => {
    const named = resourcesByKnownName(pkg).get(identitiesOf(resource.root).identity.name) ?? [];
    return candidatesOf(named, pkg.folders).filter((each) => key && each.key === key);
  });
  return olds?.length === 1 && news?.length === 1 ? olds[0]?.resource : undefined;
}

export interface Match {
  readonly base: Candidate | undefined;
  readonly upstream: Candidate | undefined;
  readonly local: Candidate | undefined;
  /** Upstream renamed the resource, and no mark says so. */
  readonly isGuessed: boolean;
}

/** Lists every resource of every side once. `rendered` gives an upstream resource's identity after local's pipeline. */
export function matchResources(
  base: readonly Candidate[],
  upstream: readonly Candidate[],
  local: readonly Candidate[],
  rendered?: (candidate: Candidate) => Identity,
): Match[] {
  const theirs = new Matching(base, upstream).byIdentity().byName().byContent();
  const ours = new Matching(base, local).byIdentity().byName();
  if (rendered) ours.byOwnName(rendered);
  const invert = ({ partners }: Matching): Map<Candidate, Candidate> =>
    new Map([...partners].map(([now, old]) => [old, now]));
  const [upstreamOf, localOf] = [invert(theirs), invert(ours)];

  // What local lacks under base's name, it may hold under upstream's: both added it, or both renamed it.
  const isOpen = (each: Candidate): boolean => {
    const old = theirs.partners.get(each);
    return !old || !localOf.has(old);
  };
  const unmatched = local.filter((each) => !ours.partners.has(each));
  const twins = new Matching(upstream.filter(isOpen), unmatched).byIdentity();
  if (rendered) twins.byOwnName(rendered);
  const twinOf = invert(twins);

  const match = (
    old: Candidate | undefined,
    up: Candidate | undefined,
    own: Candidate | undefined,
  ): Match => ({
    base: old,
    upstream: up,
    local: own ?? (up && twinOf.get(up)),
    isGuessed: up !== undefined && theirs.guessed.has(up),
  });
  return [
    ...base.map((old) => match(old, upstreamOf.get(old), localOf.get(old))),
    ...upstream
      .filter((each) => !theirs.partners.has(each))
      .map((each) => match(undefined, each, undefined)),
    ...unmatched
      .filter((each) => !twins.partners.has(each))
      .map((each) => match(undefined, undefined, each)),
  ];
}
