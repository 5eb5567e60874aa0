/** An API server's refusal, as findings that name the file, resource and field. */
import type { Manifest } from '#core/cluster/manifests.js';
import { EngineError } from '#core/errors.js';
import { locate } from '#core/fields/access.js';
import { formatPath, parsePath } from '#core/fields/path.js';
import type { Finding } from '#core/findings.js';
import { schemaOf } from '#core/package/schemas.js';
import { placeOf } from '#core/schema/findings.js';
import { builtInSchemas } from '#core/schema/registry.js';
import { lineOf } from '#core/yaml/origin.js';
import type { ClusterError } from './errors.js';

/** The server may quote a whole pod template. Why it refuses comes last. */
const LONGEST_MESSAGE = 1000;

export function shortened(message: string): string {
  const half = LONGEST_MESSAGE / 2;
  const isLong = message.length > LONGEST_MESSAGE;
  return isLong ? `${message.slice(0, half)} … ${message.slice(-half)}` : message;
}

function fieldPlace({ resource }: Manifest, field: string): Pick<Finding, 'path' | 'line'> {
  try {
    const schema = schemaOf(resource.root, builtInSchemas);
    const [found] = locate(resource.root, parsePath(field), schema);
    if (found?.slot) return { path: formatPath(found.path), line: lineOf(found.slot) };
  } catch (error) {
    if (!(error instanceof EngineError)) throw error;
  }
  return { path: field.replace(/^\./, '') };
}

/** One for each field at fault, or one for the whole. The code is the reason: `CLUSTER_FORBIDDEN`. */
export function findingsOf(manifest: Manifest, error: ClusterError): Finding[] {
  const code = `CLUSTER${error.reason.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
  const whole = { severity: 'error', code, ...placeOf(manifest.resource) } as const;
  const causes = error.details.causes ?? [];
  if (!causes.some(({ field }) => field)) return [{ ...whole, message: shortened(error.message) }];
  return causes.map(({ field, message }) => {
    // A CRD's rule about the whole object has this for its field.
    const { path, line = whole.line } =
      field && field !== '<nil>' ? fieldPlace(manifest, field) : {};
    return { ...whole, line, path, message: shortened(message) };
  });
}
