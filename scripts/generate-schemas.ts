/**
 * Writes the built-in Kubernetes schemas from a real API server's OpenAPI v3 documents.
 * Run it from the repository's root, with `etcd` and the pinned `kube-apiserver` on PATH:
 *
 *     node dist/scripts/generate-schemas.js
 */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import {
  asList,
  asObject,
  asString,
  asStrings,
  KEEPS_UNKNOWN_FIELDS,
} from '#core/schema/openapi.js';
import type { Json, JsonObject } from '#core/yaml/json.js';

const KUBERNETES_VERSION = 'v1.34.3';
const OUTPUT = 'libs/core/schema/kubernetes.generated.ts';

type Types = Map<string, JsonObject>;
type Fetch = (path: string) => Promise<JsonObject>;

/** Listed as required, though the server accepts a resource that leaves them out. */
const OPTIONAL_FIELDS: Record<string, readonly string[]> = {
  'apiextensions.v1.CustomResourceDefinitionVersion': ['served', 'storage'],
  'batch.v1.PodFailurePolicyOnPodConditionsPattern': ['status'],
  'core.v1.HTTPHeader': ['value'],
  'core.v1.LimitRangeSpec': ['limits'],
  'core.v1.Sysctl': ['value'],
  'discovery.v1.EndpointSlice': ['endpoints'],
  'rbac.v1.RoleRef': ['apiGroup'],
  'scheduling.v1.PriorityClass': ['value'],
  'storage.v1.CSIDriver': ['spec'],
};

/** Where the documents say something other than what the server does. Each is given every type. */
const PATCH_RULES: Record<string, (type: JsonObject, name: string) => void> = {
  'a quantity is a number, or a string with a unit'(type, name) {
    if (name.endsWith('.resource.Quantity')) type.format = 'quantity';
  },
  'an int-or-string is an integer or a string'(type, name) {
    if (name.endsWith('.intstr.IntOrString')) type.format = 'int-or-string';
  },
  'some required fields have a default'(type, name) {
    const optional = OPTIONAL_FIELDS[name.split('.').slice(-3).join('.')];
    if (!optional) return;
    type.required = (asStrings(type.required) ?? []).filter((key) => !optional.includes(key));
  },
  'an empty string leaves an optional choice unmade'(type) {
    const required = requiredFields(type);
    for (const [, field] of objectsIn(type.properties)) {
      const choices = asList(field.enum);
      if (choices && !choices.includes('') && !required.includes(field)) choices.push('');
    }
  },
  'Go writes an empty list as null, even a required one'(type) {
    for (const field of requiredFields(type)) if (field.type === 'array') field.nullable = true;
  },
  "Go's zero value is no default for a required field"(type) {
    for (const field of requiredFields(type)) if (!field.default) delete field.default;
  },
  'a type with no fields of its own holds any'(type) {
    if (!type.properties && (type.type ?? 'object') === 'object' && !type.format) {
      type[KEEPS_UNKNOWN_FIELDS] = true;
    }
  },
};

function requiredFields(type: JsonObject): JsonObject[] {
  const required = asStrings(type.required) ?? [];
  return objectsIn(type.properties)
    .filter(([key]) => required.includes(key))
    .map(([, field]) => field);
}

const KEPT_KEYWORDS = [
  'type',
  'format',
  'enum',
  'required',
  'x-kubernetes-list-map-keys',
  'x-kubernetes-patch-merge-key',
  'x-kubernetes-patch-strategy',
];

/** Keeps what merge and validation read. It goes by structure: a field may be named `description`. */
function compact(source: JsonObject): JsonObject {
  const kept = Object.fromEntries(
    Object.entries(source).filter(([key]) => KEPT_KEYWORDS.includes(key)),
  );
  const reference = asString(source.$ref ?? asObject(asList(source.allOf)?.[0])?.$ref);
  if (reference) kept.$ref = reference.replace('#/components/schemas/', '');
  if (source.default !== undefined && !asObject(source.default)) kept.default = source.default;
  if (source['x-kubernetes-list-type'] === 'set') kept['x-kubernetes-list-type'] = 'set';
  for (const key of ['items', 'additionalProperties']) {
    const inner = asObject(source[key]);
    if (inner) kept[key] = compact(inner);
  }
  if (source.properties) {
    kept.properties = Object.fromEntries(
      objectsIn(source.properties).map(([key, field]) => [key, compact(field)]),
    );
  }
  return kept;
}

function objectsIn(value: Json | undefined): [string, JsonObject][] {
  return Object.entries(asObject(value) ?? {}).map(([key, each]) => [key, asObject(each) ?? {}]);
}

function connect(stateFolder: string): Fetch {
  const read = (name: string): string => readFileSync(join(stateFolder, name), 'utf8').trim();
  const server = /server: (\S+)/.exec(read('kubeconfig'))?.[1];
  const options = { ca: read('tls.crt'), headers: { authorization: `Bearer ${read('token')}` } };
  return async (path) => {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      get(new URL(path, server), options, resolve).on('error', reject);
    });
    if (response.statusCode !== 200) throw new Error(`${path}: HTTP ${response.statusCode}`);
    return (await json(response)) as JsonObject;
  };
}

async function fetchTypes(fetch: Fetch): Promise<Types> {
  const version = asString((await fetch('/version')).gitVersion);
  if (version !== KUBERNETES_VERSION) {
    throw new Error(`kube-apiserver is ${version}, and this script pins ${KUBERNETES_VERSION}`);
  }
  const types: [string, JsonObject][] = [];
  for (const [path] of objectsIn((await fetch('/openapi/v3')).paths)) {
    if (!/^(api\/v1|apis\/[^/]+\/[^/]+)$/.test(path)) continue;
    types.push(...objectsIn(asObject((await fetch(`/openapi/v3/${path}`)).components)?.schemas));
  }
  return new Map(types.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Versions and their types by `group/Kind`, the newest version first. */
function indexKinds(types: Types): Map<string, string[][]> {
  const kinds = new Map<string, string[][]>();
  for (const [name, type] of types) {
    if (!asObject(type.properties)?.metadata) continue;
    for (const each of asList(type['x-kubernetes-group-version-kind']) ?? []) {
      const { group, version, kind } = each as Record<'group' | 'version' | 'kind', string>;
      const key = `${group}/${kind}`;
      kinds.set(key, [[version, name], ...(kinds.get(key) ?? [])]);
    }
  }
  return kinds;
}

function print(types: Types): string {
  const kindLines = [...indexKinds(types)].map((pair) => `${JSON.stringify(pair)},`);
  const typeLines = [...types].map(([name, source]) => {
    const type = compact(source);
    for (const rule of Object.values(PATCH_RULES)) rule(type, name);
    return `["${name}",'${JSON.stringify(type).replace(/['\\]/g, '\\$&')}'],`;
  });
  return [
    `// Generated by scripts/generate-schemas.ts from Kubernetes ${KUBERNETES_VERSION} (Apache-2.0). Do not edit.`,
    `export const KUBERNETES_VERSION = '${KUBERNETES_VERSION}';`,
    '/** By `group/Kind`: each version and the name of its type. */',
    'export const KINDS = new Map<string, readonly (readonly [string, string])[]>([',
    ...kindLines,
    ']);',
    '/** JSON text, so that only the types in use are ever parsed. */',
    'export const TYPES = new Map<string, string>([',
    ...typeLines,
    ']);\n',
  ].join('\n');
}

const stateFolder = mkdtempSync(join(tmpdir(), 'stemma-schemas-'));
try {
  execFileSync('scripts/local-cluster.sh', ['start', stateFolder]);
  writeFileSync(OUTPUT, print(await fetchTypes(connect(stateFolder))));
} finally {
  execFileSync('scripts/local-cluster.sh', ['stop', stateFolder]);
  rmSync(stateFolder, { recursive: true });
}
