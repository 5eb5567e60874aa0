/** Strict validation of a package's resources. */
import { posix } from 'node:path';
import { isError, type Finding } from '../findings.js';
import { groupBy } from '../group-by.js';
import { memoise } from '../memoise.js';
import { folderOf } from '../package/files.js';
import { notableAmong } from '../package/notable.js';
import { nameOf, type Resource } from '../package/resource.js';
import { isDeployed, isKustomization } from '../package/roles.js';
import { schemaFindings } from '../package/schema-findings.js';
import { isConvergence, readConvergence } from '../rollout/convergence.js';
import { isDefinition, type SchemaRegistry } from '../schema/registry.js';
import type { Schema } from '../schema/schema.js';
import { itemsAt, textAt } from '../yaml/node.js';

/** What validation knows of a resource, which holds until its schema changes. */
interface Subject {
  readonly resource: Resource;
  readonly role: 'convergence' | 'deployed' | 'other';
  readonly type: string;
  readonly patchFiles: readonly string[];
  verdict:
    { readonly schema: Schema | undefined; readonly findings: readonly Finding[] } | undefined;
}

const subjectOf = memoise((resource: Resource): Subject => {
  const { apiVersion, kind } = nameOf(resource.root);
  return {
    resource,
    role: isConvergence(resource.root)
      ? 'convergence'
      : isDeployed(resource)
        ? 'deployed'
        : 'other',
    type: `${apiVersion} ${kind}`,
    patchFiles: isKustomization(resource) ? patchFiles(resource) : [],
    verdict: undefined,
  };
});

/**
 * The CRDs among the resources count as schemas. An error that the resources of the `previous`
 * revision had too is a warning, so that an old fault doesn't block an unrelated change.
 */
export function validateResources(
  resources: readonly Resource[],
  registry: SchemaRegistry,
  previous?: readonly Resource[],
): Finding[] {
  const schemas = registry.with(
    notableAmong(resources)
      .map(({ root }) => root)
      .filter(isDefinition),
  );
  const subjects = resources.map(subjectOf);
  const patches = new Set(subjects.flatMap((each) => each.patchFiles));
  const schemasByType = new Map<string, Schema | undefined>();
  const findings: Finding[] = [];
  for (const subject of subjects) {
    const { resource, role, type } = subject;
    if (role === 'convergence') findings.push(...readConvergence(resource).faults);
    if (role !== 'deployed' || patches.has(resource.file)) continue;
    if (!schemasByType.has(type)) {
      const { apiVersion, kind } = nameOf(resource.root);
      schemasByType.set(type, schemas.find(apiVersion, kind));
    }
    const schema = schemasByType.get(type);
    if (!subject.verdict || subject.verdict.schema !== schema)
      subject.verdict = { schema, findings: schemaFindings(resource, schemas) };
    for (const finding of subject.verdict.findings) findings.push(finding);
  }
  if (!previous || !findings.some(isError)) return findings;
  return excuse(findings, validateResources(previous, registry).filter(isError));
}

/** A kustomize patch looks like a resource, and holds only a part of one. */
function patchFiles({ file, root }: Resource): string[] {
  const paths = [
    ...itemsAt(root, 'patchesStrategicMerge').map((patch) => textAt(patch)),
    ...itemsAt(root, 'patches').map((patch) => textAt(patch, 'path') ?? textAt(patch)),
  ];
  return paths.flatMap((path) => (path ? posix.join(folderOf(file), path) : []));
}

/**
 * Ways to know an error again, the surest first. The second follows a resource that was renamed, as
 * all are when a clone gets its namespace, and an item that moved in its list.
 */
const LIKENESSES: readonly ((finding: Finding) => string)[] = [
  ({ resource, path, message }) => JSON.stringify([resource, path, message]),
  ({ file, resource = '', path = '', message }) =>
    JSON.stringify([file, resource.split('/')[0], path.replace(/\[\d+\]/g, '[]'), message]),
];

/** Each old error excuses one new one at most, so a copy of a fault is still an error. */
function excuse(findings: readonly Finding[], oldErrors: readonly Finding[]): Finding[] {
  let [current, unused] = [[...findings], oldErrors];
  for (const likeness of LIKENESSES) {
    const pool = groupBy(unused, likeness);
    current = current.map((finding) => {
      if (!isError(finding) || !pool.get(likeness(finding))?.pop()) return finding;
      const message = `${finding.message} (as in the previous revision)`;
      return { ...finding, severity: 'warning', message };
    });
    unused = [...pool.values()].flat();
  }
  return current;
}
