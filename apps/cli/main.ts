#!/usr/bin/env node
import { createRequire } from 'node:module';

// Imported, `node:fs` would load its streams and promises at once.
const fs = createRequire(import.meta.url)('node:fs') as typeof import('node:fs');

const DIST = new URL('../../', import.meta.url);
const BUNDLE = new URL('cli/run.js', DIST);
const SERVER_VERBS = ['serve', 'worker'];

function timeOf(file: URL): number {
  return fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? -1;
}

/** The compiler alone makes no bundle, and leaves an earlier one behind. */
function isBundleCurrent(): boolean {
  const records = fs.readdirSync(DIST).filter((name) => name.endsWith('.tsbuildinfo'));
  return timeOf(BUNDLE) >= Math.max(0, ...records.map((name) => timeOf(new URL(name, DIST))));
}

// The bundle is the same code, and starts sooner. The server's modules must be loaded only once.
const isServer = process.argv.some((word) => SERVER_VERBS.includes(word));
await import(!isServer && isBundleCurrent() ? BUNDLE.href : './run.js');
