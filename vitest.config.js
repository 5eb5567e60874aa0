import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const { imports } = JSON.parse(readFileSync(new URL('package.json', import.meta.url), 'utf8'));

// `#core/…` names the build at run time, and the source in a test.
const alias = Object.entries(imports).map(([name, target]) => ({
  find: name.replace('/*', ''),
  replacement: fileURLToPath(
    new URL(target.replace('dist/', '').replace('/*', ''), import.meta.url),
  ),
}));

export default defineConfig({
  // Nest and Mercurius load GraphQL's CommonJS build, and a schema only works with its own copy.
  resolve: { alias: [...alias, { find: /^graphql$/, replacement: 'graphql/index.js' }] },
  test: {
    include: ['{apps,libs,test}/**/*.spec.ts'],
    globalSetup: ['test/support/postgres-setup.ts'],
    // Generous on purpose: these only end a hang. No test measures speed.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 120_000 } },
    maxWorkers: 2,
    // Loading the server's two thousand modules for each file took longer than most files' tests.
    isolate: false,
  },
});
