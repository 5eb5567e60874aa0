import { z } from 'zod';
import { Problem } from './common.js';

/** A refusal as REST sends it (RFC 9457). */
export const ProblemDetails = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string(),
    code: Problem.shape.code,
    results: Problem.shape.results,
    requestId: z.string(),
  })
  .meta({ id: 'Problem' });
export type ProblemDetails = z.infer<typeof ProblemDetails>;
