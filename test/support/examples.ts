import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export interface TextFile {
  readonly path: string;
  readonly content: string;
}

export function exampleFolder(version: 'v1' | 'v2'): string {
  return fileURLToPath(new URL(`../../examples/webapp/${version}`, import.meta.url));
}

/** The visible files at the top of a folder, as the API takes them. */
export function textFiles(folder: string): TextFile[] {
  return readdirSync(folder)
    .filter((name) => !name.startsWith('.'))
    .map((name) => ({ path: name, content: readFileSync(path.join(folder, name), 'utf8') }));
}

export const KPTFILE: TextFile = {
  path: 'Kptfile',
  content: 'apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: sample\n',
};
