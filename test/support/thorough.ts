/** Set by `npm run test:long`, which runs what CI has no time for: more cases, and every database. */
export const IS_THOROUGH = process.env.THOROUGH === '1';
