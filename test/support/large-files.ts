import { sha256 } from '#platform/contents/manifest.js';

/** Lines that don't compress, so that sizes mean what they say. */
export function noise(seed: string, lines: number, indent = ''): string {
  return Array.from({ length: lines }, (_, at) => `${indent}${sha256(`${seed} ${at}`)}\n`).join('');
}

/** A ConfigMap of about 70 bytes a line, with its metadata last, as in a List of dashboards. */
export function textMap(name: string, lines: number, namespace = 'shop'): string {
  const metadata = `metadata:\n  name: ${name}\n  namespace: ${namespace}\n`;
  return `apiVersion: v1\ndata:\n  text: |\n${noise(name, lines, '    ')}kind: ConfigMap\n${metadata}`;
}

/** A file of about 1.5 KB a resource. They are named `PREFIX-0` and so on. */
export function manyResources(prefix: string, count: number): string {
  return Array.from({ length: count }, (_, at) => textMap(`${prefix}-${at}`, 20)).join('---\n');
}
