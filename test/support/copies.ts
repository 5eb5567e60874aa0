/** Packages with their lineage and blame, moved by the engine's tasks as the server would move them. */
import { expect } from 'vitest';
import { putAt, valueAt } from '#core/fields/access.js';
import { parsePath } from '#core/fields/path.js';
import { builtInFunctions } from '#core/functions/built-in.js';
import { readPackage, writePackage } from '#core/package/package.js';
import { nameOf, withRoot } from '#core/package/resource.js';
import { carrySides } from '#core/revision/carry-sides.js';
import { engineTasks } from '#core/revision/engine.js';
import { allTasks } from '#core/tasks.js';
import { fromJson, toJson } from '#core/yaml/json.js';
import { textsOf, treeOf } from './packages.js';
import { edited } from './revisions.js';

export const tasks = allTasks(engineTasks(builtInFunctions));
const definitions = [];
const pointer = { repo: 'https://example.com/b.git', directory: 'b', ref: 'v', commit: 'c0' };

const lineOf = (copy) => (copy ? [copy.files, ...lineOf(copy.upstream)] : []);
const priorsOf = ({ files, blame }) => [{ files, blame }];

function rendered(result, upstream) {
  expect(result.render.results.filter(({ severity }) => severity === 'error')).toEqual([]);
  return { ...result, upstream };
}

export async function blueprint(texts) {
  return rendered(await tasks.write({ files: treeOf(texts), ancestors: [], definitions }));
}

export async function cloneOf(upstream, name, context = {}) {
  const place = { package: name, deployment: true, context, pointer };
  const setting = { ancestors: lineOf(upstream), definitions };
  return rendered(await tasks.clone({ ...setting, ...place, upstream: upstream.files }), upstream);
}

async function rewritten(copy, files) {
  const setting = { ancestors: lineOf(copy.upstream), definitions, priors: priorsOf(copy) };
  return rendered(await tasks.write({ ...setting, files, previous: copy.files }), copy.upstream);
}

/** Each edit is `[file, old text, new text]`. */
export const edit = (copy, ...edits) =>
  rewritten(copy, treeOf(edited(textsOf(copy.files), ...edits)));

const firstIn = ({ files }, file) => readPackage(files).resources.find((it) => it.file === file);

/** Each field is `[file, path, value]`, in the file's first resource. */
export function setFields(copy, ...fields) {
  const pkg = readPackage(copy.files);
  const put = (root, [, path, value]) =>
    putAt(root, parsePath(path), value === undefined ? value : fromJson(value), undefined);
  const resources = pkg.resources.map((each) => {
    const own = fields.filter(([file]) => each === firstIn(copy, file));
    return withRoot(each, own.reduce(put, each.root));
  });
  return rewritten(copy, writePackage({ ...pkg, resources }));
}

export function field(copy, file, path) {
  const node = valueAt(firstIn(copy, file)?.root, parsePath(path), undefined);
  return node && toJson(node);
}

export const namesIn = ({ files }, kind) =>
  readPackage(files)
    .resources.map(({ root }) => nameOf(root))
    .filter((each) => each.kind === kind)
    .map(({ namespace, name }) => `${namespace}/${name}`);

const settingFor = (copy, upstream) => ({
  ancestors: lineOf(upstream),
  definitions,
  local: copy.files,
  baseline: copy.files,
  priors: priorsOf(copy),
  onConflict: 'local',
});

export async function rebase(copy, upstream, options = {}) {
  const sides = { mode: 'rebase', base: copy.upstream.files, upstream: upstream.files, pointer };
  const result = await tasks.merge({ ...settingFor(copy, upstream), ...sides, ...options });
  return rendered(result, upstream);
}

/** The target follows the source's upgrade if it stands where the source stood. */
export function carryInput(from, to, target, options = {}) {
  const hasMoved = from.upstream !== to.upstream;
  const follows = hasMoved && target.upstream === from.upstream;
  return {
    ...settingFor(target, follows ? to.upstream : target.upstream),
    ...(follows && { base: target.upstream.files, upstream: to.upstream.files, pointer }),
    from: from.files,
    to: to.files,
    fromUpstream: from.upstream?.files,
    toUpstream: to.upstream?.files,
    blames: { from: from.blame, to: to.blame },
    leavesUpgradeOut: hasMoved,
    sourceId: 'source',
    ...options,
  };
}

export async function carry(from, to, target, options = {}) {
  const input = carryInput(from, to, target, options);
  const upstream = input.upstream ? to.upstream : target.upstream;
  const result = rendered(await tasks.carry(input), upstream);
  const parcel = { before: result.carriedBefore, after: result.carriedAfter };
  const resolve = async (take, value?) => {
    const { files, conflicts } = result;
    const resolutions = conflicts.map(({ id }) => ({ id, take, value }));
    const setting = { ...settingFor(result, upstream), ...carrySides(input, parcel) };
    const asked = { files, conflicts, resolutions, sourceId: 'source' };
    return rendered(await tasks.resolve({ ...setting, ...asked }), upstream);
  };
  return { ...result, resolve };
}

export const preview = async (from, to, target) =>
  (await tasks.previewCarry(carryInput(from, to, target))).changes;

export function shopFiles(...mutators) {
  return {
    Kptfile: `apiVersion: kpt.dev/v1
kind: Kptfile
metadata:
  name: shop
${mutators.length > 0 ? 'pipeline:\n  mutators:\n' : ''}${mutators.map((each) => `    - ${each}\n`).join('')}`,
    'package-context.yaml': `apiVersion: v1
kind: ConfigMap
metadata:
  name: kptfile.kpt.dev
  annotations:
    config.kubernetes.io/local-config: 'true'
data:
  name: shop
`,
    'web.yaml': `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      serviceAccountName: web
      containers:
        - name: web
          image: nginx:1.0
          args:
            - --port=80
          env:
            - name: LOG
              value: info
`,
    'account.yaml': resourceText('ServiceAccount', 'web', ''),
    'config.yaml': resourceText('ConfigMap', 'config', 'data:\n  a: one\n  b: one\n  c: one\n'),
    'README.md': 'A shop.\n',
  };
}

export function resourceText(kind, name, rest, namespace = 'shop') {
  const apiVersion = kind === 'RoleBinding' ? 'rbac.authorization.k8s.io/v1' : 'v1';
  return `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: ${name}\n  namespace: ${namespace}\n${rest}`;
}

export const SET_NAMESPACE = '{ image: set-namespace:v0.4.1, configPath: package-context.yaml }';

/** Adds steps to a copy's pipeline. Each is `[image, config]`. */
export function withSteps(copy, ...steps) {
  const added = steps.map(([image, configMap]) => ({ image, configMap }));
  const present = field(copy, 'Kptfile', 'pipeline.mutators') ?? [];
  return setFields(copy, ['Kptfile', 'pipeline.mutators', [...present, ...added]]);
}

/** A copy with a namespace, a label, a name prefix and an image mirror of its own. */
export const siteSteps = (name) => [
  ['set-labels:v0.2.0', { env: name, [`only-${name}`]: 'yes' }],
  ['ensure-name-substring:v0.2.0', { prepend: `${name}-` }],
  ['set-image:v0.1.1', { name: 'nginx', newName: `${name}.example.com/nginx` }],
];
