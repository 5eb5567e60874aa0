/** Puts a carried change into the target's own names, so that its references lead where they did. */
import { settingsIn } from '../fleet/site-config.js';
import { mapSlots } from '../functions/shared/edit.js';
import { scopeOf } from '../functions/shared/kinds.js';
import { candidatesOf, matchResources, type Match } from '../merge/match.js';
import { eachSide, type Three } from '../merge/sides.js';
import { marked, markedIdentity, ownIdentity } from '../package/marks.js';
import type { Package } from '../package/package.js';
import { nameOf, withRoot, type Resource } from '../package/resource.js';
import { isDeployed } from '../package/roles.js';
import { keepsSeal } from '../package/seal.js';
import { setString, withValue } from '../yaml/edit.js';
import { textAt, type MapNode } from '../yaml/node.js';
import { Mentions } from './mentions.js';
import { renamingKey, soleValues, withRenamedReferences } from './references.js';
import { selectingOf, withTargetSelectors } from './selectors.js';

type Roots = Three<MapNode>;

interface Renaming {
  readonly names: ReadonlyMap<string, string>;
  readonly namespaces: ReadonlyMap<string, string>;
}

/** What the source itself renames is a change like any other, and may clash with the target's name. */
function renamingOf(matches: readonly Match[]): Renaming {
  const all = matches.flatMap((match): Roots | [] => {
    const { base, upstream, local } = eachSide(match, (each) => each?.resource);
    const source = upstream ?? base;
    if (!source || !local || !isDeployed(local)) return [];
    return { base: (base ?? source).root, upstream: source.root, local: local.root };
  });
  const steady = (part: 'name' | 'namespace'): Roots[] =>
    all.filter(({ base, upstream }) => nameOf(base)[part] === nameOf(upstream)[part]);
  const keys = soleValues(
    steady('name').map(({ base, local }) => [renamingKey(base), renamingKey(local)]),
  );
  const spaces = steady('namespace').map((roots) => eachSide(roots, (it) => nameOf(it).namespace));
  return {
    names: new Map([...keys].map(([key, own]) => [key, own.slice(own.indexOf('/') + 1)])),
    namespaces: soleValues(spaces.flatMap(({ base, local }) => (base ? [[base, local]] : []))),
  };
}

/**
 * A mark lets the target rename a carried resource. `set-namespace` refuses resources that are
 * marked with several namespaces, so one from any other namespace gets none.
 */
function markingFor({ resources }: Package): (added: Resource) => Resource {
  const scopeKey = (root: MapNode, namespace: string | undefined): string | undefined =>
    scopeOf(nameOf(root)) === 'cluster' ? '/' : namespace;
  const origins = new Set(
    resources.flatMap((each) => {
      const identity = isDeployed(each) ? markedIdentity(each.root) : undefined;
      return identity ? ['/', scopeKey(each.root, identity.namespace)] : [];
    }),
  );
  return (added) =>
    origins.has(scopeKey(added.root, ownIdentity(added.root).namespace)) ? marked(added) : added;
}

/** A map with the name and namespace of one of the source's own resources is a reference to it. */
function withMovedReferences(
  root: MapNode,
  held: ReadonlySet<string>,
  { namespaces }: Renaming,
): MapNode {
  return mapSlots(root, (slot, trail) => {
    const { value } = slot;
    const [name, former = ''] = [textAt(value, 'name'), textAt(value, 'namespace')];
    const namespace = held.has(`${former}/${name}`) ? namespaces.get(former) : undefined;
    const isOwn = trail.length === 1 && trail[0] === 'metadata';
    if (!namespace || isOwn || value.kind !== 'map') return slot;
    return withValue(slot, setString(value, ['namespace'], namespace));
  });
}

export function inTargetTerms(
  sides: Three<Package>,
  definitions: readonly MapNode[],
): Three<Package> {
  const { base, upstream, local } = eachSide(sides, (it) => candidatesOf(it.resources, it.folders));
  const matches = matchResources(base, upstream, local);
  const renaming = renamingOf(matches);
  const setsNamespace = settingsIn(sides.local).some(({ kind }) => kind === 'namespace');
  const mark = markingFor(sides.local);
  const held = new Set(
    [...base, ...upstream].map(
      ({ resource }) => `${nameOf(resource.root).namespace}/${nameOf(resource.root).name}`,
    ),
  );
  const selecting = selectingOf(sides);
  const mentions = new Mentions(sides, matches, renaming.namespaces, definitions);
  const forms = new Map<Resource, Resource>();
  for (const match of matches) {
    const { base: old, upstream: now, local: own } = eachSide(match, (each) => each?.resource);
    if (old?.root === now?.root) continue;
    for (const each of [old, now]) {
      if (!each || !isDeployed(each)) continue;
      const worded = withRoot(
        each,
        withTargetSelectors(mentions.followed(each, own), own, selecting),
      );
      const form = old ? worded : mark(worded);
      const namespace = renaming.namespaces.get(nameOf(each.root).namespace);
      const placed =
        !old && namespace && !setsNamespace
          ? setString(form.root, ['metadata', 'namespace'], namespace)
          : form.root;
      const moved = withMovedReferences(placed, held, renaming);
      const root = withRenamedReferences(moved, renaming.names);
      if (keepsSeal(each, root)) forms.set(each, withRoot(form, root));
    }
  }
  const translated = (pkg: Package): Package => ({
    ...pkg,
    resources: pkg.resources.map((each) => forms.get(each) ?? each),
  });
  return { base: translated(sides.base), upstream: translated(sides.upstream), local: sides.local };
}
