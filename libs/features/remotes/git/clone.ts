/** A clone only caches a remote's objects: whatever is missing is fetched again. */
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Errors, indexPack, readObject } from 'isomorphic-git';
import { holdsObjectOver } from '#platform/git/pack-sizes.js';
import { RemoteFault, type Refs, type RemoteObject } from '../transport.js';
import { fetchPack } from './protocol.js';
import { sizeFault, type Bounds, type GitTransport } from './transport.js';

/** Past this, starting again with one pack is cheaper than looking through them all. */
const MOST_PACKS = 200;
const MOST_HAVES = 1000;

/** The library fails on a damaged pack in many ways. Only the disk's faults are not the remote's. */
function packFault(error: unknown): unknown {
  if (error instanceof Error && 'syscall' in error) return error;
  return new RemoteFault('BAD_ANSWER', 'The remote sent a damaged pack.');
}

/** The library unpacks each object whole, and a gigabyte of zeros travels in a megabyte. */
async function checkSizes(pack: Buffer, bounds: Pick<Bounds, 'mostBytes'>): Promise<void> {
  const isTooLarge = await holdsObjectOver(pack, bounds.mostBytes).catch((error: unknown) => {
    throw packFault(error);
  });
  if (isTooLarge) throw sizeFault(bounds, 'an object that unpacks to ');
}

export class Clone {
  private folder?: string;
  private packs: string[] = [];
  /** These are the last fetch's refs, branches first. All that they reach is in the packs. */
  private tips = new Set<string>();

  /** With `only`, it brings in that object and its files, and no history. */
  async fetch(
    transport: GitTransport,
    bounds: Pick<Bounds, 'mostBytes'>,
    only?: string,
  ): Promise<Refs> {
    const isIntact = this.packs.every((pack) =>
      ['pack', 'idx'].every((end) => fs.existsSync(`${pack}.${end}`)),
    );
    if (!isIntact || this.packs.length >= MOST_PACKS) await this.remove();
    const haves = [...this.tips].slice(0, MOST_HAVES);
    const isWanted = (id: string): boolean => (only ? id === only : !this.tips.has(id));
    const { refs, pack } = await fetchPack(transport, isWanted, haves, only !== undefined);
    if (pack) {
      await checkSizes(pack, bounds);
      const gitdir = (this.folder ??= await mkdtemp(path.join(tmpdir(), 'stemma-remote-')));
      const dir = path.join(gitdir, 'objects', 'pack');
      const name = `pack-${randomUUID()}`;
      await mkdir(dir, { recursive: true, mode: 0o700 });
      await writeFile(path.join(dir, `${name}.pack`), pack);
      await indexPack({ fs, dir, gitdir, filepath: `${name}.pack` }).catch(
        async (error: unknown) => {
          await this.remove();
          throw packFault(error);
        },
      );
      this.packs.push(path.join(dir, name));
    }
    if (!only) this.tips = new Set(refs.values());
    return refs;
  }

  /** `cache` holds the packs in memory, for as long as the caller keeps it. */
  async read(oid: string, cache: object): Promise<RemoteObject | undefined> {
    if (this.folder === undefined) return undefined;
    try {
      const read = await readObject({ fs, gitdir: this.folder, oid, format: 'content', cache });
      const { buffer, byteOffset, length } = read.object as Uint8Array;
      return {
        type: read.type as RemoteObject['type'],
        bytes: Buffer.from(buffer, byteOffset, length),
      };
    } catch (error) {
      // If the folder is gone, a missing object says nothing of the remote.
      if (error instanceof Errors.NotFoundError && fs.existsSync(this.folder)) return undefined;
      throw error;
    }
  }

  async remove(): Promise<void> {
    const { folder } = this;
    [this.folder, this.packs, this.tips] = [undefined, [], new Set()];
    if (folder) await rm(folder, { recursive: true, force: true });
  }
}
