import { asObject } from '../schema/openapi.js';
import type { KubeObject } from './manifests.js';
import { isSecret } from './secrets.js';

/**
 * A Secret with its `stringData` moved into `data`. An apply owns no key that came as `stringData`,
 * so one that left the package would stay in the cluster. What is mistyped stays, to be refused.
 */
export function withoutStringData(object: KubeObject): KubeObject {
  if (!isSecret(object)) return object;
  const { stringData, ...rest } = object;
  const [plain, data] = [asObject(stringData), asObject(object.data ?? {})];
  if (!plain || !data) return object;
  const encoded = new Map<string, string>();
  for (const [key, value] of Object.entries(plain)) {
    if (typeof value !== 'string' && value !== null) return object;
    encoded.set(key, Buffer.from(value ?? '').toString('base64'));
  }
  return encoded.size > 0 ? { ...rest, data: { ...data, ...Object.fromEntries(encoded) } } : rest;
}
