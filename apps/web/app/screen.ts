import type { ComponentType } from 'react';
import type { IndexRouteObject, RouteObject } from 'react-router';
import type { WebSection } from '#contract/web.js';

type Load = () => Promise<{ default: ComponentType }>;

/** A route whose code is fetched when it is first visited. */
export function lazyRoute(load: Load): Pick<IndexRouteObject, 'lazy'> {
  return { lazy: async () => ({ Component: (await load()).default }) };
}

/** A screen at an address that the server answers with the app. */
export function screen(
  path: WebSection | `${WebSection}/${string}`,
  load: Load,
  children?: RouteObject[],
): RouteObject {
  return { path, children, ...lazyRoute(load) };
}
