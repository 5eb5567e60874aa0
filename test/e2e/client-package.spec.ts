import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../support/scratch.js';

const ROOT = path.resolve(import.meta.dirname, '../..');

const PROGRAM = `
import { Client, ProblemError, type Event } from 'stemma/client';

export async function typed(client: Client): Promise<Event | undefined> {
  const { items, resourceVersion } = await client.list('listPackages', { outdated: true });
  // @ts-expect-error
  items[0].noSuchField;
  // @ts-expect-error
  await client.call('createRepository', { name: 1 });
  for await (const event of client.watch({ resourceVersion })) return event;
}
console.log(Client.name, ProblemError.name);
`;

it("gives another project the client, with types that need only a browser's", () => {
  const cwd = scratchFolder();
  mkdirSync(path.join(cwd, 'node_modules'));
  symlinkSync(ROOT, path.join(cwd, 'node_modules/stemma'));
  writeFileSync(path.join(cwd, 'program.mts'), PROGRAM);
  const node = (...args: string[]) =>
    execFileSync(process.execPath, args, { cwd, encoding: 'utf8' });
  const tsc = path.join(ROOT, 'node_modules/typescript/bin/tsc');
  node(
    tsc,
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--lib',
    'es2023,dom',
    'program.mts',
  );
  expect(node('program.mjs')).toBe('Client ProblemError\n');
});
