import { Navigate, type RouteObject } from 'react-router';
import { adminScreens } from './admin-routes.js';
import { Crash, NoSuchPage } from './failures.js';
import { fleetScreens } from './fleet-routes.js';
import { lazyRoute, screen } from './screen.js';
import { Shell } from './shell.js';

const screens: RouteObject[] = [
  { path: '/', ...lazyRoute(() => import('../screens/home/home.js')) },
  screen('packages', () => import('../screens/packages/list.js')),
  screen('packages/:repository/*', () => import('../screens/packages/package.js')),
  screen('revisions', () => import('../screens/revisions/list.js')),
  screen('revisions/:id', () => import('../screens/revisions/revision.js'), [
    { index: true, ...lazyRoute(() => import('../screens/revisions/review.js')) },
    { path: 'files', ...lazyRoute(() => import('../screens/editor/editor.js')) },
    { path: 'merge', ...lazyRoute(() => import('../screens/revisions/merge.js')) },
    { path: 'dry-run', ...lazyRoute(() => import('../screens/revisions/dry-run.js')) },
  ]),
  screen('waivers', () => import('../screens/waivers/list.js')),
  screen('waivers/:id', () => import('../screens/waivers/waiver.js')),
  screen('carry', () => import('../screens/carry/carry.js')),
  screen('search', () => import('../screens/search/search.js')),
];

export const routes: RouteObject[] = [
  {
    HydrateFallback: () => null,
    ErrorBoundary: Crash,
    children: [
      screen('sign-in/callback', () => import('../sign-in/callback.js')),
      { path: 'sign-in', element: <Navigate to="/" replace /> },
      {
        Component: Shell,
        children: [
          {
            ErrorBoundary: Crash,
            children: [
              ...screens,
              ...fleetScreens,
              ...adminScreens,
              { path: '*', Component: NoSuchPage },
            ],
          },
        ],
      },
    ],
  },
];
