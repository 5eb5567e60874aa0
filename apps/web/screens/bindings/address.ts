import { packageAddress } from '#contract/web.js';

export function bindingsAddress(packageRef: string): string {
  return `${packageAddress(packageRef)}?tab=bindings`;
}
