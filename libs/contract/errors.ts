import type { Finding, Problem } from './common.js';

/** Each problem's HTTP status. The CLI exits 1 for all of them. */
export const ERROR_STATUS = {
  INVALID_INPUT: 400,
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,

  ALREADY_EXISTS: 409,
  APPROVAL_NOT_ALLOWED: 403,
  CLUSTER_IN_USE: 409,
  ILLEGAL_TRANSITION: 409,
  MERGE_CONFLICT: 409,
  NOT_CONFIGURED: 409,
  NOT_FAST_FORWARD: 409,
  NOT_PROPOSABLE: 409,
  NOT_PUBLISHED: 409,
  READ_ONLY: 409,
  RENDER_FAILED: 409,
  REPOSITORY_NOT_EMPTY: 409,
  REVISION_IN_USE: 409,
  STALE_DIGEST: 409,
  STALE_PARENT: 409,
  STALE_RENDER: 409,
  STALE_VERSION: 409,
  UNRESOLVED_CONFLICTS: 409,

  RESOURCE_VERSION_EXPIRED: 410,
  LIMIT_EXCEEDED: 413,

  FUNCTION_FAILED: 422,
  EXPECTATION_MISSED: 422,
  IDEMPOTENCY_KEY_REUSED: 422,
  INVALID_FIELD_PATH: 422,
  INVALID_LINEAGE: 422,
  INVALID_PACKAGE: 422,
  INVALID_PATH: 422,
  INVALID_RESOLUTION: 422,
  INVALID_SCHEMA: 422,
  INVALID_YAML: 422,
  POLICY_VIOLATION: 422,

  RATE_LIMITED: 429,

  INTERNAL: 500,
  UNAVAILABLE: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

/** A refusal, on any transport. `results` names the files, resources or fields at fault. */
export class ProblemError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly results: readonly Finding[] = [],
  ) {
    super(message);
    this.name = 'ProblemError';
  }

  static from({ code, message, results }: Problem): ProblemError {
    return new ProblemError(code, message, results);
  }

  toProblem(): Problem {
    return { code: this.code, message: this.message, results: [...this.results] };
  }
}
