/** The Convergence resource, read strictly: a check that is ignored is worse than none. */
import { posix } from 'node:path';
import { locate } from '../fields/access.js';
import { formatPath, positionalPath } from '../fields/path.js';
import type { Finding, FindingPlace } from '../findings.js';
import {
  describeResource,
  isLocalConfig,
  isStemmaKind,
  LOCAL_CONFIG,
  type Resource,
} from '../package/resource.js';
import { schemaErrors } from '../package/schema-findings.js';
import { ANY, array, object, ownKind, STRING, STRINGS } from '../schema/own-kinds.js';
import { toJson } from '../yaml/json.js';
import { itemsAt, nodeAt, textAt, type MapNode, type Node } from '../yaml/node.js';
import { lineOf } from '../yaml/origin.js';
import { parseDuration } from './duration.js';
import { parseJsonPath } from './json-path.js';
import { WORKLOAD_KINDS, type Expectation } from './readiness.js';

/** A subject with no name means each object of the package that fits. */
export interface Subject {
  readonly apiVersion?: string;
  readonly kind: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly labels?: Readonly<Record<string, string>>;
}

type CheckAction =
  | { readonly type: 'wait'; readonly subject: Subject; readonly expected: Expectation }
  | { readonly type: 'rollout'; readonly subject: Subject }
  | { readonly type: 'exec'; readonly command: readonly string[] };

export type Check = CheckAction & {
  readonly name: string;
  readonly timeoutSeconds: number;
  /** The namespace is that of the check's Convergence, if it has one. */
  readonly namespace: string | undefined;
  /** The package in this folder declares the check. */
  readonly folder: string;
  readonly place: FindingPlace;
};

export interface PackageNeed {
  /** The name is `repo/package`, or a path from the top package, which starts with a dot. */
  readonly package: string;
  /** The package in this folder declares the dependency. */
  readonly folder: string;
  readonly place: FindingPlace;
}

export interface Convergence {
  readonly dependsOn: readonly PackageNeed[];
  readonly checks: readonly Check[];
  readonly faults: readonly Finding[];
}

const DEFAULT_TIMEOUT = '5m';
const LONGEST_TIMEOUT_SECONDS = 24 * 3600;
const TYPES = ['wait', 'rollout', 'exec'] as const;

const SUBJECT = { kind: STRING, name: STRING, namespace: STRING, labels: STRINGS };
const WAIT = { apiVersion: STRING, condition: STRING, status: ANY, jsonPath: STRING, value: ANY };
const SCHEMAS = ownKind(
  'Convergence',
  object({
    dependsOn: array(object({ package: STRING }, 'package')),
    checks: array(
      object({
        name: STRING,
        timeout: STRING,
        wait: object({ ...SUBJECT, ...WAIT }, 'kind'),
        rollout: object({ ...SUBJECT, kind: { ...STRING, enum: WORKLOAD_KINDS } }, 'kind'),
        exec: object({ command: { ...array(STRING), minItems: 1 } }, 'command'),
      }),
    ),
  }),
);

export function isConvergence(root: MapNode): boolean {
  return isStemmaKind(root, 'Convergence');
}

type Steps = readonly (string | number)[];
type ReportFault = (message: string, ...below: Steps) => undefined;

function placeAt({ file, root, frame }: Resource, steps: Steps): FindingPlace {
  const path = positionalPath(steps);
  const line = lineOf(locate(root, path, undefined)[0]?.slot ?? root.entries[0], frame);
  return { file, line, resource: describeResource(root), path: formatPath(path) };
}

function readExpectation(wait: Node, fault: ReportFault): Expectation | undefined {
  const [condition, written] = [textAt(wait, 'condition'), textAt(wait, 'jsonPath')];
  if (!condition === !written) return fault('needs either condition or jsonPath');
  const [own, other] = condition ? ['status', 'value'] : ['value', 'status'];
  if (nodeAt(wait, other)) return fault(`does not go with this test: use ${own}`, other);
  const wanted = textAt(wait, own);
  if (nodeAt(wait, own) && wanted === undefined) {
    return fault('must be a string, a number or a boolean', own);
  }
  if (condition) return { condition, status: wanted ?? 'True' };
  if (textAt(wait, 'kind') === 'Secret' && (wanted !== undefined || written?.includes('?'))) {
    return fault("a Secret's values are never compared: wait only for a key to be there");
  }
  const path = parseJsonPath(written ?? '');
  if (typeof path === 'string') return fault(path, 'jsonPath');
  return { path, written: written ?? '', value: wanted };
}

function readTest(
  type: CheckAction['type'],
  node: Node,
  fault: ReportFault,
): CheckAction | undefined {
  if (type === 'exec') {
    const command = itemsAt(node, 'command').map((word) => textAt(word) ?? '');
    if (command[0] && !command.some((word) => word.includes('\0'))) return { type, command };
    return fault('must start with a program, and hold no NUL character', 'command');
  }
  const { apiVersion, kind, name, namespace, labels } = toJson(node) as unknown as Subject;
  if (name && labels) return fault('takes a name or labels, not both');
  const subject = { apiVersion, kind, name, namespace, labels };
  if (type === 'rollout') return { type, subject: { ...subject, apiVersion: 'apps/v1' } };
  const expected = readExpectation(node, fault);
  return expected && { type, subject, expected };
}

function defaultName(test: CheckAction): string {
  if (test.type === 'exec') return `exec ${test.command[0]}`;
  return `${test.type} ${[test.subject.kind, test.subject.name].filter(Boolean).join('/')}`;
}

function readCheck(
  node: Node,
  fault: ReportFault,
): (CheckAction & Pick<Check, 'name' | 'timeoutSeconds'>) | undefined {
  const [type, ...others] = TYPES.filter((each) => nodeAt(node, each)?.kind === 'map');
  if (!type || others.length > 0) return fault(`needs exactly one of ${TYPES.join(', ')}`);
  const timeoutSeconds = parseDuration(textAt(node, 'timeout') ?? DEFAULT_TIMEOUT);
  if (!timeoutSeconds || timeoutSeconds > LONGEST_TIMEOUT_SECONDS) {
    return fault('must be a time from 1s to 24h, such as 90s or 5m', 'timeout');
  }
  const test = readTest(type, nodeAt(node, type) ?? node, (message, ...below) =>
    fault(message, type, ...below),
  );
  return test && { ...test, name: textAt(node, 'name') ?? defaultName(test), timeoutSeconds };
}

/** `folder` is that of the package which holds it, from the top one. */
export function readConvergence(resource: Resource, folder = ''): Convergence {
  const { root } = resource;
  const faults = schemaErrors(resource, SCHEMAS);
  if (faults.length > 0) return { dependsOn: [], checks: [], faults };
  const faultAt =
    (...steps: Steps): ReportFault =>
    (message, ...below) =>
      void faults.push({ severity: 'error', message, ...placeAt(resource, [...steps, ...below]) });
  if (!isLocalConfig(root)) {
    faultAt('metadata')(`needs the annotation ${LOCAL_CONFIG}: "true", as no cluster has its kind`);
  }

  const dependsOn = itemsAt(root, 'spec', 'dependsOn').flatMap((node, index) => {
    const steps = ['spec', 'dependsOn', index, 'package'];
    const written = textAt(node, 'package') ?? '';
    const need = { folder, place: placeAt(resource, steps) };
    if (/^\.\.?(\/|$)/.test(written)) {
      return { ...need, package: `./${posix.join(folder, written, '.')}` };
    }
    if (/^\w[\w.-]*(\/\w[\w.-]*)+$/.test(written)) return { ...need, package: written };
    return faultAt(...steps)('must be repo/package, or a path such as ../database') ?? [];
  });
  const namespace = textAt(root, 'metadata', 'namespace');
  const checks = itemsAt(root, 'spec', 'checks').flatMap((node, index) => {
    const steps = ['spec', 'checks', index];
    const check = readCheck(node, faultAt(...steps));
    return check ? { ...check, namespace, folder, place: placeAt(resource, steps) } : [];
  });
  return { dependsOn, checks, faults };
}
