import { z } from 'zod';
import { PackageName, PackageRef, RepositoryName, text } from './common.js';
import { mutation, query } from './operation.js';

/** The caller may move a package in spite of these, having seen to them. */
export const ACCEPTABLE_OBSTACLES = ['bindings', 'delivery'] as const;

const MoveObstacle = z
  .object({
    kind: z.enum([
      'name',
      'remote',
      'deletion',
      'approval',
      'policy',
      'freeze',
      'cluster',
      'rollout',
      'bulk-update',
      'variant-set',
      'source',
      ...ACCEPTABLE_OBSTACLES,
    ]),
    message: z.string().describe('The reason, and the way on'),
    acceptable: z.boolean().describe('Naming its kind under `accept` lets the move go on'),
  })
  .meta({ id: 'MoveObstacle' });
export type MoveObstacle = z.infer<typeof MoveObstacle>;

export const PackageMove = z
  .object({
    from: z.string(),
    to: z.string(),
    moved: z.boolean().describe('It is false in a preview'),
    digest: z.string().nullable().describe("Of the latest revision's files"),
    obstacles: z.array(MoveObstacle).describe('After a move, these are the accepted ones'),
    effects: z.array(z.string()).describe('What else the move changes'),
  })
  .meta({ id: 'PackageMove' });
export type PackageMove = z.infer<typeof PackageMove>;

const move = {
  ref: PackageRef,
  to: text(400)
    .refine((ref) => {
      const [repository, ...path] = ref.split('/');
      const name = PackageName.safeParse(path.join('/'));
      return RepositoryName.safeParse(repository).success && name.success;
    }, 'must be repo/package, with a path of letters, digits, ".", "_" and "-" that git takes in a tag')
    .describe('Its new name: repo/package'),
};

export const moveOperations = {
  previewMove: query({
    summary: 'Show what moving a package would do, and what stands in the way',
    input: z.strictObject(move),
    output: PackageMove,
    errors: ['NOT_FOUND'],
    permission: 'administer',
    http: 'GET /packages/:ref/move',
    cli: 'package preview-move <ref> <to>',
  }),
  movePackage: mutation({
    summary: 'Rename a package or move it to another repository, with all its revisions',
    input: z.strictObject({
      ...move,
      accept: z
        .array(z.enum(ACCEPTABLE_OBSTACLES))
        .optional()
        .describe('Go on in spite of these obstacles'),
      digest: text(100).optional().describe('Refuse unless the latest revision has this digest'),
    }),
    output: PackageMove,
    errors: ['NOT_FOUND', 'NOT_MOVABLE', 'STALE_DIGEST'],
    // A move changes who may read the package, as a grant does, so it takes this at both places.
    permission: 'administer',
    http: 'POST /packages/:ref/move',
    cli: 'package move <ref> <to>',
  }),
};
