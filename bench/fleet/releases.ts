/** Makes a fleet of any two releases of a package. */
import assert from 'node:assert/strict';
import { parseDocument } from 'yaml';
import type { Texts } from '../workload.js';
import { chooseEdits, isEditOf, type Edit } from './edits.js';
import { ANY_SITE, textsOf, withAnySite, type Fleet } from './fleet.js';
import {
  digestOf,
  isManifest,
  resourcesIn,
  valueAt,
  withValue,
  type Located,
  type Resource,
} from './resources.js';

const NAME = 'app';
const KPTFILE = `apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: ${NAME}\n`;
const CONTEXT = 'package-context.yaml';
const MARK = 'internal.kpt.dev/upstream-identifier';

function commonestNamespace(resources: readonly Located[]): string {
  const counts = new Map<string, number>();
  for (const { namespace } of resources.map(({ resource }) => resource.metadata))
    if (namespace) counts.set(namespace, (counts.get(namespace) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0] ?? 'default';
}

function withNamespaceStep(kptfile: string, namespace: string, namespaceMatcher: string): string {
  const document = parseDocument(kptfile);
  const image = 'gcr.io/kpt-fn/set-namespace:v0.4.1';
  const steps = ['pipeline', 'mutators'];
  if (!document.hasIn(steps)) document.setIn(steps, document.createNode([]));
  document.addIn(steps, { image, configMap: { namespace, namespaceMatcher } });
  return document.toString();
}

function withEdit(resource: Resource, { path, valueFor }: Edit, site: number): Resource {
  const copy = structuredClone(resource);
  let map = copy as unknown as Record<string, unknown>;
  for (const step of path.slice(0, -1)) map = (map[step] ??= {}) as Record<string, unknown>;
  map[path.at(-1) ?? ''] = valueFor(site);
  return copy;
}

/** It gives the resources by name, without the mark of a clone, and with `home` for the site's name. */
function comparable(resources: readonly Resource[], home: string): Map<string, unknown> {
  const entries = resources.map((resource): [string, unknown] => {
    const copy = JSON.parse(JSON.stringify(resource).replaceAll(ANY_SITE, home)) as Resource;
    const metadata = copy.metadata as Resource['metadata'] & { annotations?: Texts | null };
    delete metadata.annotations?.[MARK];
    if (Object.keys(metadata.annotations ?? {}).length === 0) delete metadata.annotations;
    return [`${copy.kind} ${metadata.namespace ?? ''}/${metadata.name}`, copy];
  });
  const named = new Map(entries);
  assert.equal(named.size, resources.length, 'A resource is there twice');
  return named;
}

interface SiteOptions {
  /** Each site adds a step that moves the package to a namespace of the site's name. */
  readonly namespaces: boolean;
  /** Each site has a value that can be no blank, so that no two share a stencil. */
  readonly unlike: boolean;
}

export function fleetOf(from: Texts, to: Texts, { namespaces, unlike }: SiteOptions): Fleet {
  const releases = { v1: { Kptfile: KPTFILE, ...from }, v2: { Kptfile: KPTFILE, ...to } };
  const [older, newer] = [resourcesIn(from), resourcesIn(to)];
  const edits = chooseEdits(older, newer, unlike);
  const home = commonestNamespace(older);
  const checked = new Set<string>();

  const find = (edit: Edit, files: Texts): Located | undefined =>
    resourcesIn(Object.fromEntries(edit.files.map((file) => [file, files[file] ?? '']))).find(
      ({ resource }) => isEditOf(edit, resource),
    );

  function verifyFile(site: number, file: string, text: string): void {
    if (!isManifest(file)) return assert.equal(text, to[file], file);
    const own = edits.filter(({ files }) => files.includes(file));
    const key = JSON.stringify([file, digestOf(text), own.map(({ valueFor }) => valueFor(site))]);
    if (checked.has(key)) return;
    const held = resourcesIn({ [file]: text }).map(({ resource }) => resource);
    for (const { kind, metadata } of namespaces ? held : []) {
      const place = kind === 'Namespace' ? metadata.name : metadata.namespace;
      assert.notEqual(place, home, `site-${site}: ${kind} ${metadata.name} has not moved`);
    }
    const wanted = newer
      .filter((each) => each.file === file)
      .map(({ resource }) =>
        own
          .filter((edit) => isEditOf(edit, resource))
          .reduce((edited, edit) => withEdit(edited, edit, site), resource),
      );
    assert.deepEqual(
      { site, file, resources: comparable(held, home) },
      { site, file, resources: comparable(wanted, home) },
    );
    checked.add(key);
  }

  return {
    name: NAME,
    releases,
    edit(site, clone) {
      const changed: Texts = {};
      for (const edit of edits) {
        const at = find(edit, clone);
        assert(at, `The clone has no ${edit.kind} ${edit.name}`);
        const text = changed[at.file] ?? clone[at.file] ?? '';
        changed[at.file] = withValue(text, at, edit.path, edit.valueFor(site));
      }
      if (namespaces)
        changed.Kptfile = withNamespaceStep(clone.Kptfile ?? '', `site-${site}`, home);
      return changed;
    },
    renderForKpt(site, files) {
      if (!namespaces) return files;
      const moved = (text: string): string =>
        text.replaceAll(` namespace: ${home}\n`, ` namespace: site-${site}\n`);
      return Object.fromEntries(Object.entries(files).map(([file, text]) => [file, moved(text)]));
    },
    hasConflict: () => false,
    keptEdits: (site, files) =>
      edits.map((edit) => valueAt(find(edit, files)?.resource, edit.path) === edit.valueFor(site)),
    verify(site, files) {
      const { Kptfile = '', ...texts } = textsOf(files);
      assert(Kptfile.includes(`ref: ${NAME}/v2\n`), Kptfile);
      assert(!namespaces || Kptfile.includes(`namespace: site-${site}\n`), Kptfile);
      for (const file of new Set([...Object.keys(texts), ...Object.keys(to)])) {
        if (file === 'Kptfile' || file === CONTEXT) continue;
        assert.equal(file in texts, file in to, `site-${site}: only one side has ${file}`);
        verifyFile(site, file, withAnySite(site, texts[file] ?? ''));
      }
    },
  };
}
