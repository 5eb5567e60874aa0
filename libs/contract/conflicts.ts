import { z } from 'zod';
import { Json } from './common.js';

export const place = {
  file: z.string(),
  resource: z.string().optional(),
  path: z.string().optional(),
};

export const ChangeKind = z.enum(['added', 'changed', 'removed']);

export const change = { change: ChangeKind, before: Json.optional(), after: Json.optional() };

export const Conflict = z
  .object({
    id: z.string(),
    ...place,
    part: z
      .string()
      .optional()
      .describe('The contested items, lines or inner field. The values are just that part'),
    reason: z.string(),
    base: Json.optional(),
    upstream: Json.optional(),
    local: Json.optional(),
    merge: z
      .enum(['refresh', 'undo', 'carry'])
      .optional()
      .describe(
        'Absent in a rebase. In a refresh, `upstream` is the latest revision; in an undo, the one before the update; in a carry, the source',
      ),
    took: z.enum(['local', 'upstream']).describe('The side that the draft holds'),
    resolution: z
      .enum(['local', 'upstream', 'value', 'accepted', 'policy'])
      .optional()
      .describe('How it was settled; absent while it is open'),
  })
  .meta({ id: 'Conflict' });
export type Conflict = z.infer<typeof Conflict>;

export const OnConflict = z
  .enum(['local', 'upstream', 'fail'])
  .describe('Which side stands in a conflict (default: local)');

export const Strategy = z
  .enum(['resource-merge', 'fast-forward', 'force-delete-replace', 'copy-merge'])
  .describe("How to update (default: the Kptfile's updateStrategy, else resource-merge)");
