import { revisionAddress } from '#contract/web.js';

export function filesAddress(id: string, at: { file?: string; line?: number } = {}): string {
  const query = new URLSearchParams();
  if (at.file) query.set('file', at.file);
  if (at.line) query.set('line', String(at.line));
  return `${revisionAddress(id)}/files${query.size > 0 ? `?${query.toString()}` : ''}`;
}

export function mergeAddress(id: string): string {
  return `${revisionAddress(id)}/merge`;
}
