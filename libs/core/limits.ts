const MEBIBYTE = 1024 * 1024;

export const LIMITS = {
  packageBytes: 64 * MEBIBYTE,
  fileBytes: 16 * MEBIBYTE,
  files: 10_000,
  nesting: 200,
  /** Values that the aliases of one file may stand for, in all. */
  aliasedValues: 100_000,
} as const;
