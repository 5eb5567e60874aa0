import { z } from 'zod';
import { ERROR_STATUS, type ErrorCode } from './error-codes.js';

/** Any JSON value, passed on untouched: zod's own JSON schema drops a `__proto__` key. */
export const Json = z.unknown().meta({ id: 'JSON' });

export const Timestamp = z.string().describe('An RFC 3339 time');

/** A top-level field of a mutation's output that is never stored for an idempotency key. */
export const Secret = z
  .string()
  .nullable()
  .describe('Shown only once: a repeated request gets null');

/** Text that PostgreSQL can store. */
export function text(maxLength: number, base = z.string()): z.ZodString {
  return base
    .max(maxLength)
    .refine((value) => !/[\0\p{Cs}]/u.test(value), 'must be Unicode text with no NUL character');
}

/** A pasted address often brings a space or a line break with it. */
export function address(maxLength: number): z.ZodString {
  return text(maxLength, z.string().trim());
}

const DnsLabel = z
  .string()
  .max(63)
  .regex(/^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/, 'must be lower-case letters, digits and inner dashes');

export const RepositoryName = DnsLabel;

export const PackageName = z
  .string()
  .max(255)
  .regex(/^\w[\w.-]*(\/\w[\w.-]*)*$/, 'must be a path of letters, digits, ".", "_" and "-"')
  .refine(
    (name) => !/\.\.|\.(lock)?(\/|$)/.test(name),
    'must be usable in a git tag: no "..", and no segment that ends in "." or ".lock"',
  )
  .describe("The package's path in its repository");

export const Workspace = DnsLabel.describe("The revision's name until it has a number");

export const PackageRef = text(400).min(1).describe('A package: repo/package');

export const RevisionRef = text(400)
  .min(1)
  .describe('A revision: its id, repo/package@v3, repo/package@workspace or repo/package');

export const Labels = z.record(z.string(), z.string()).describe('Kubernetes labels');

export const Strings = z.record(z.string(), z.string());

/** The fields by which a step chooses resources. */
export const selector = {
  apiVersion: z.string().optional(),
  kind: z.string().optional(),
  name: z.string().optional(),
  namespace: z.string().optional(),
  labels: Strings.optional(),
  annotations: Strings.optional(),
};

export const Finding = z
  .object({
    severity: z.enum(['error', 'warning', 'info']),
    message: z.string(),
    code: z.string().optional(),
    function: z.string().optional(),
    file: z.string().optional(),
    line: z.int().optional(),
    resource: z.string().optional(),
    path: z.string().optional(),
  })
  .meta({ id: 'Finding' });
export type Finding = z.infer<typeof Finding>;

export const Problem = z
  .object({
    code: z.enum(Object.keys(ERROR_STATUS) as ErrorCode[]),
    message: z.string(),
    results: z.array(Finding),
  })
  .meta({ id: 'OperationError' });
export type Problem = z.infer<typeof Problem>;

/** An input field of each query whose answer may hold the values of Secrets. */
export const reveal = z.boolean().optional().describe("Show Secrets' values, in place of ***");

/** These input fields narrow an answer to the files of one page of a diff. */
export const fileRange = {
  firstFile: text(1024).optional().describe('Only this file, and those after it in a diff'),
  lastFile: text(1024).optional().describe('Only this file, and those before it in a diff'),
};

/** The input fields of every list. */
export const paging = {
  limit: z.int().min(1).max(1000).default(100).describe('Items in a page'),
  cursor: text(2000).optional().describe("The previous page's `next`"),
};

export function pageOf<Item extends z.ZodType>(
  id: string,
  item: Item,
): z.ZodObject<{
  items: z.ZodArray<Item>;
  next: z.ZodNullable<z.ZodString>;
  resourceVersion: z.ZodString;
}> {
  const next = z.string().nullable().describe('The cursor of the next page, if there is one');
  const resourceVersion = z.string().describe('Watch from here to miss no change to the list');
  return z.object({ items: z.array(item), next, resourceVersion }).meta({ id });
}
