export type ExpressionFault = 'invalid' | 'failed' | 'too-costly';

/** An expression doesn't compile, can't be evaluated on this input, or went over its budget. */
export class ExpressionError extends Error {
  constructor(
    readonly fault: ExpressionFault,
    message: string,
    /** The id of the parsed node at fault, where there is one. */
    readonly nodeId?: bigint,
  ) {
    super(message);
    this.name = 'ExpressionError';
  }
}
