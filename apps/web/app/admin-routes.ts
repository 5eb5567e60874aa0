import type { RouteObject } from 'react-router';
import { screen } from './screen.js';

export const adminScreens: RouteObject[] = [
  screen('admin/repositories', () => import('../screens/admin/repositories.js')),
  screen('admin/repositories/:name', () => import('../screens/admin/repository.js')),
  screen('admin/users', () => import('../screens/admin/users.js')),
  screen('admin/groups', () => import('../screens/admin/groups.js')),
  screen('admin/roles', () => import('../screens/admin/roles.js')),
  screen('admin/clusters', () => import('../screens/admin/clusters.js')),
  screen('admin/webhooks', () => import('../screens/admin/webhooks.js')),
  screen('admin/webhooks/:name', () => import('../screens/admin/webhook.js')),
  screen('admin/audit', () => import('../screens/admin/audit.js')),
  screen('account/tokens', () => import('../screens/admin/tokens.js')),
];
