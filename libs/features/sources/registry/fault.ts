export type FetchFaultCode =
  | 'UNREACHABLE'
  | 'CERTIFICATE_UNTRUSTED'
  | 'CREDENTIAL_REFUSED'
  | 'NOT_FOUND'
  | 'RATE_LIMITED'
  | 'TOO_LARGE'
  | 'BAD_ANSWER';

/** A vendor's server gave no answer that can be used. The message holds no credential or token. */
export class FetchFault extends Error {
  constructor(
    readonly code: FetchFaultCode,
    message: string,
    /** The server asked not to be called again for this long. */
    readonly retryAfterMs?: number,
  ) {
    super(message);
    this.name = 'FetchFault';
  }
}
