// Vitest's global set-up: one PostgreSQL for the run, started when a test first asks for it.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { TestProject } from 'vitest/node';
import { Cluster } from '../../bench/support/postgres.js';

declare module 'vitest' {
  interface ProvidedContext {
    /** A GET of this address starts PostgreSQL if need be, and answers with its URL. */
    postgresStarter: string;
  }
}

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  let started: Promise<Cluster> | undefined;
  const starter = createServer((_request, response) => {
    (started ??= Cluster.create(['fsync=off'])).then(
      ({ url }) => response.end(url),
      (error) => response.writeHead(500).end(String(error)),
    );
  }).listen(0, '127.0.0.1');
  await once(starter, 'listening');
  project.provide('postgresStarter', `http://127.0.0.1:${(starter.address() as AddressInfo).port}`);
  return async () => {
    starter.close();
    starter.closeAllConnections();
    await (await started?.catch(() => undefined))?.remove();
  };
}
