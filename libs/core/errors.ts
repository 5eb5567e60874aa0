import { describeFinding, type Finding } from './findings.js';

export type EngineErrorCode =
  | 'FUNCTION_FAILED'
  | 'INVALID_YAML'
  | 'INVALID_PACKAGE'
  | 'INVALID_PATH'
  | 'INVALID_FIELD_PATH'
  | 'INVALID_SCHEMA'
  | 'INVALID_RESOLUTION'
  | 'LIMIT_EXCEEDED'
  | 'MERGE_CONFLICT'
  | 'NOT_FAST_FORWARD'
  | 'NOT_WAIVABLE'
  | 'POLICY_VIOLATION';

/** The engine refuses its input. Conflicts and failed renders are results, and are not thrown. */
export class EngineError extends Error {
  constructor(
    readonly code: EngineErrorCode,
    message: string,
    readonly results: readonly Finding[] = [],
  ) {
    super(message);
    this.name = 'EngineError';
  }
}

/** A refusal whose message is its first finding. */
export function refusal(code: EngineErrorCode, results: readonly Finding[]): EngineError {
  const more = results.length > 1 ? ` (and ${results.length - 1} more)` : '';
  return new EngineError(code, results[0] ? describeFinding(results[0]) + more : code, results);
}

/** Returns nothing where the engine refuses what `read` reads. */
export function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof EngineError) return undefined;
    throw error;
  }
}
