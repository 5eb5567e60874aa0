/** Options with which the `yaml` library reads and writes exact numbers. */
import type { ScalarTag, SchemaOptions } from 'yaml';
import {
  exactNumber,
  isExactNumber,
  JSON_NUMBER,
  numberText,
  printAsSpelt,
  type ExactNumber,
} from './numbers.js';

const EXACT: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  test: JSON_NUMBER,
  resolve: (text) => exactNumber(text),
  identify: isExactNumber,
  stringify: ({ value }) => numberText(value as ExactNumber),
};

/** Kubernetes reads a file mode such as 0644 as octal, and YAML 1.2 doesn't. */
const OCTAL: ScalarTag = {
  tag: 'tag:yaml.org,2002:int',
  default: true,
  test: /^0[0-7]+$/,
  resolve: (digits) => parseInt(digits, 8),
};

export const WITH_EXACT_NUMBERS: SchemaOptions & { readonly stringKeys: true } = {
  customTags: (tags) => [EXACT, OCTAL, ...tags],
  stringKeys: true,
};

/** These options also keep a spelling that only YAML has, for what people read and type. */
export const WITH_SPELLINGS: typeof WITH_EXACT_NUMBERS = {
  customTags: (tags) => [
    { ...EXACT, stringify: ({ value }) => printAsSpelt(value) },
    { ...OCTAL, resolve: (digits: string) => exactNumber(String(parseInt(digits, 8)), digits) },
    ...tags,
  ],
  stringKeys: true,
};
