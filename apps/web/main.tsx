import './styles/base.css';
import './styles/layout.css';
import './styles/controls.css';
import './styles/content.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { setNonce } from 'get-nonce';
import { createRoot } from 'react-dom/client';
import { createBrowserRouter } from 'react-router';
import { RouterProvider } from 'react-router/dom';
import { appRoot, pageSettings } from './app/page-settings.js';
import { routes } from './app/routes.js';
import { applyTheme } from './app/theme.js';
import { queries } from './data/cache.js';

setNonce(pageSettings.styleNonce);
applyTheme();

const router = createBrowserRouter(routes, { basename: appRoot.pathname });

createRoot(document.getElementById('app')!).render(
  <QueryClientProvider client={queries}>
    <RouterProvider router={router} />
  </QueryClientProvider>,
);
