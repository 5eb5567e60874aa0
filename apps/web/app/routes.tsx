import { Navigate, type RouteObject } from 'react-router';
import { Crash, NoSuchPage } from './failures.js';
import { lazyRoute, screen } from './screen.js';
import { Shell } from './shell.js';

const screens: RouteObject[] = [
  { path: '/', ...lazyRoute(() => import('../screens/home/home.js')) },
  screen('packages', () => import('../screens/packages/list.js')),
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
          { ErrorBoundary: Crash, children: [...screens, { path: '*', Component: NoSuchPage }] },
        ],
      },
    ],
  },
];
