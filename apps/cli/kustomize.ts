/** Runs the user's own kustomize, and reads what lies between an overlay and its base. */
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { readManifests } from '#core/imports/manifests.js';
import { LIMITS } from '#core/limits.js';
import type { Resource } from '#core/package/resource.js';
import { KUSTOMIZATION_FILES } from '#core/pipeline/resource-check.js';
import { itemsAt, textAt, type Node } from '#core/yaml/node.js';
import { parseYaml } from '#core/yaml/parse.js';
import { CommandError } from './failure.js';

const PROGRAMS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;

export async function build(folder: string, flags: readonly string[]): Promise<Resource[]> {
  const options = { encoding: 'buffer', maxBuffer: LIMITS.packageBytes } as const;
  for (const [program, verb] of PROGRAMS) {
    const output = await promisify(execFile)(
      program,
      [verb, path.resolve(folder), ...flags],
      options,
    ).catch((error: Error & { code?: unknown; stderr?: Buffer }) => {
      if (error.code === 'ENOENT') return undefined;
      const why = error.stderr?.toString().trim() || error.message;
      throw new CommandError('KUSTOMIZE_FAILED', `${program} could not build ${folder}: ${why}`);
    });
    if (output) return readManifests(new Map([[`the build of ${folder}`, output.stdout]]));
  }
  throw new CommandError('NOT_FOUND', 'neither kustomize nor kubectl is on the PATH');
}

function kustomizationIn(folder: string): Node | undefined {
  const file = KUSTOMIZATION_FILES.map((name) => path.join(folder, name)).find(fs.existsSync);
  return file === undefined ? undefined : parseYaml(fs.readFileSync(file), file).documents[0]?.root;
}

/** The local folders that a kustomization lists under these keys. */
function foldersIn(folder: string, kustomization: Node | undefined, ...keys: string[]): string[] {
  return keys
    .flatMap((key) => itemsAt(kustomization, key))
    .map((item) => path.resolve(folder, textAt(item) ?? ''))
    .filter((each) => fs.existsSync(each) && fs.statSync(each).isDirectory())
    .map((each) => fs.realpathSync(each));
}

/** A kustomization, after the components that change its resources before it does. */
function withComponents(folder: string): Node[] {
  const own = kustomizationIn(folder);
  return own ? [...foldersIn(folder, own, 'components').flatMap(withComponents), own] : [];
}

function waysDown(folder: string, base: string): Node[][] {
  if (folder === base) return [[]];
  return foldersIn(folder, kustomizationIn(folder), 'resources', 'bases')
    .flatMap((inner) => waysDown(inner, base))
    .map((layers) => [...layers, ...withComponents(folder)]);
}

/** Innermost first. Build the overlay before this: kustomize refuses a cycle. */
export function layersOver(base: string, overlay: string): Node[] {
  const [layers, second] = waysDown(fs.realpathSync(overlay), fs.realpathSync(base));
  if (layers && !second) return layers;
  const [message, hint] = layers
    ? [
        `takes ${base} more than once, and a package has one upstream`,
        'Import each of the overlays that it joins.',
      ]
    : [
        `does not have ${base} among its resources`,
        'Name the folder that it builds on as the base.',
      ];
  throw new CommandError('INVALID_INPUT', `${overlay} ${message}`, { hint });
}
