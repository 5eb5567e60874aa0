/** The fleet that the benchmarks share: clones of examples/webapp, each with its own edits. */
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { FileTree } from '#core/package/files.js';
import { ROOT } from './support/processes.js';

export type BlueprintVersion = 'v1' | 'v2';

/** The first `from` in the file becomes `to`. */
export interface SiteEdit {
  readonly file: string;
  readonly from: string;
  readonly to: string;
}

export type Texts = Record<string, string>;

export function treeOf(contents: Record<string, string | Uint8Array>): FileTree {
  return new Map(
    Object.entries(contents).map(([file, content]) => [
      file,
      { bytes: Buffer.from(content), executable: false },
    ]),
  );
}

export function writeFolder(folder: string, texts: Texts): void {
  for (const [file, text] of Object.entries(texts)) {
    mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
    writeFileSync(path.join(folder, file), text);
  }
}

export function readFolder(folder: string): Texts {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => !file.startsWith('.git/') && statSync(path.join(folder, file)).isFile())
    .sort();
  return Object.fromEntries(
    files.map((file) => [file, readFileSync(path.join(folder, file), 'utf8')]),
  );
}

export function blueprintFolder(version: BlueprintVersion): string {
  return path.join(ROOT, 'examples/webapp', version);
}

export function blueprintTexts(version: BlueprintVersion): Texts {
  return readFolder(blueprintFolder(version));
}

/** The last one, on every 20th site, is a true conflict with v2. */
export function siteEdits(site: number): SiteEdit[] {
  const edits: [every: number, file: string, from: string, to: string][] = [
    [1, 'deployment.yaml', 'replicas: 2', `replicas: ${3 + (site % 7)}`],
    [1, 'deployment.yaml', 'redis://cache:6379', `redis://cache.site-${site}:6379`],
    [1, 'network.yaml', 'shop.example.com', `site-${site}.example.com`],
    [5, 'config.yaml', 'workers = 4', 'workers = 16'],
    [10, 'deployment.yaml', '--port=8080', '--port=9090'],
    [20, 'deployment.yaml', 'memory: 512Mi', 'memory: 2Gi'],
  ];
  return edits
    .filter(([every]) => site % every === 0)
    .map(([, file, from, to]) => ({ file, from, to }));
}

/** The same files, which no parse is kept for. */
export function unparsed(files: FileTree): FileTree {
  return new Map([...files].map(([name, file]) => [name, { ...file }]));
}
