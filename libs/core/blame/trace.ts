/** The blame of a new revision, from that of the revisions that it was made of, and from its render. */
import { withRegenerated } from '../control/generated.js';
import type { ControlledOutcome } from '../control/render.js';
import { memoise } from '../memoise.js';
import { earlierForms, soleNamesake } from '../merge/match.js';
import type { ResourceMerge } from '../merge/resource.js';
import type { FileTree } from '../package/files.js';
import { groupByFile, readPackage, type Package } from '../package/package.js';
import type { Resource } from '../package/resource.js';
import { schemaOf } from '../package/schemas.js';
import type { MapNode } from '../yaml/node.js';
import { blamedContent } from './content.js';
import { follow, followShared, type Fallback, type ValueSource } from './follow.js';
import { NEW_EDIT, originOfStep, readBlame, toBlame, type Blame, type Origins } from './origins.js';

/** A revision that values may have come from. */
export interface Prior {
  readonly files: FileTree;
  readonly blame: Blame;
  /** The id of its upstream, where that is not the result's. */
  readonly formerUpstream?: string;
}

export interface BlameInput {
  /** Where two of these revisions hold a value, the first one's origin counts. */
  readonly priors: readonly Prior[];
  /** This is the package as it went into the render. */
  readonly submitted: Package;
  /** The merge that gave each of its resources, if one did. */
  readonly merges?: readonly (ResourceMerge | undefined)[];
  /** By default, a value that no prior holds is a new edit. */
  readonly fallback?: Fallback;
}

const asNewEdit: Fallback = () => NEW_EDIT;

const placesIn = memoise(
  ({ resources }: Package): ReadonlyMap<Resource | undefined, number> =>
    new Map(resources.map((each, at) => [each, at])),
);

const originsIn = memoise(({ blame, files }: Prior) => readBlame(blame, readPackage(files)));

/** Returns a function that finds a submitted resource's form in a prior revision. */
export function sourcesIn(
  prior: Prior,
  { submitted, merges }: Pick<BlameInput, 'submitted' | 'merges'>,
): (id: number) => ValueSource[] {
  const pkg = readPackage(prior.files);
  const { resources, folders } = pkg;
  const originsOf = originsIn(prior);

  let matched: Map<Resource, Resource> | undefined;
  const match = (): Map<Resource, Resource> => {
    // A resource whose file didn't change is the same object on both sides.
    const [kept, places] = [new Set(submitted.resources), placesIn(pkg)];
    const [gone, come] = [
      resources.filter((each) => !kept.has(each)),
      submitted.resources.filter((each) => !places.has(each)),
    ];
    return earlierForms(
      { resources: gone, folders },
      { resources: come, folders: submitted.folders },
    );
  };
  return (id) => {
    const places = placesIn(pkg);
    const [own, sides] = [submitted.resources[id], merges?.[id]?.sides];
    const form = sides
      ? [sides.local, sides.upstream].find((each) => places.has(each))
      : own &&
        (places.has(own)
          ? own
          : (soleNamesake(pkg, submitted, own) ?? (matched ??= match()).get(own)));
    const place = places.get(form);
    if (!form || place === undefined) return [];
    // Most of a fleet's resources are the same in the old upstream and the new.
    const isUnmoved = sides?.base !== undefined && sides.base === sides.upstream;
    const formerUpstream = isUnmoved ? undefined : prior.formerUpstream;
    return [{ node: blamedContent(form), origins: originsOf(place), formerUpstream }];
  };
}

/** A root that a package holds twice has no one place. */
const placesByRoot = memoise(({ resources }: Package): ReadonlyMap<MapNode, number | undefined> => {
  const places = new Map<MapNode, number | undefined>();
  resources.forEach(({ root }, at) => places.set(root, places.has(root) ? undefined : at));
  return places;
});

/** Finds the origins of a resource whose very nodes a prior revision holds, in the same file. */
function untouchedIn(prior: Prior | undefined): (resource: Resource) => Origins | undefined {
  if (!prior || prior.formerUpstream) return () => undefined;
  const pkg = readPackage(prior.files);
  const originsOf = originsIn(prior);
  return ({ root, file }) => {
    const place = placesByRoot(pkg).get(root);
    return place !== undefined && pkg.resources[place]?.file === file
      ? originsOf(place)
      : undefined;
  };
}

/** Credits each step with its changes, and returns the origins of each resulting resource. */
function throughSteps(
  outcome: ControlledOutcome,
  submitted: readonly Origins[],
): (resource: Resource) => Origins | undefined {
  const byId = new Map(submitted.entries());
  const byRoot = new Map<MapNode | undefined, Origins | undefined>();
  for (const { step, changes } of outcome.steps) {
    if (changes.length === 0) continue;
    const origin = originOfStep(step, outcome.controlOf(step));
    for (const { before: old, after } of withRegenerated(changes)) {
      if (!after) continue;
      const origins = old && byId.get(old.id);
      const sources = old && origins ? [{ node: blamedContent(old), origins }] : [];
      // A binding that changes an item's key has not written the rest of the item.
      const schema = step.bound ? undefined : schemaOf(after.root, outcome.schemas);
      const followed = follow(blamedContent(after), sources, schema, () => origin);
      byId.set(after.id, followed);
      byRoot.set(after.root, followed);
    }
  }
  // Two resources with the same text share their root, so only those that a step made go by it.
  const finals = new Map(outcome.finalForms.map((final, id) => [final, byId.get(id)]));
  return (resource) => finals.get(resource) ?? byRoot.get(resource.root);
}

/** `files` must be the outcome as it was written. */
export function traceBlame(making: BlameInput, outcome: ControlledOutcome, files: FileTree): Blame {
  const { priors, submitted, fallback = asNewEdit } = making;
  const originsInFirst = untouchedIn(priors[0]);
  const finders = priors.map((prior) => sourcesIn(prior, making));
  const before = submitted.resources.map((resource, id) => {
    const untouched = originsInFirst(resource);
    if (untouched) return untouched;
    const sources: ValueSource[] = [];
    for (const find of finders) sources.push(...find(id));
    return followShared(
      blamedContent(resource),
      sources,
      schemaOf(resource.root, outcome.schemas),
      fallback,
    );
  });
  // With no change by a function, the files hold the submitted resources in their order.
  if (
    outcome.package === submitted &&
    readPackage(files).resources.every((each, at) => each === submitted.resources[at])
  )
    return toBlame(before);
  // A failed render is undone, unless its Kptfile asks to save on failure.
  const isUndone = outcome.package === submitted;
  const after = throughSteps(isUndone ? { ...outcome, steps: [] } : outcome, before);
  const waiting = groupByFile(outcome.package.resources.toReversed());
  return toBlame(
    readPackage(files).resources.map(({ file }) => {
      const final = waiting.get(file)?.pop();
      return (final && after(final)) ?? { origin: fallback(undefined) };
    }),
  );
}
