import { createHash } from 'node:crypto';
import { allocate, fresh, scan, spend } from '../budget.js';
import { asString, defineModule } from '../builtins/define.js';
import { fail } from '../errors.js';
import { mention } from '../values/repr.js';
import { Bytes, type Value } from '../values/value.js';

const STEPS_PER_BUFFER = 50;

function bufferOf(value: Value): Buffer {
  const text = value instanceof Bytes ? value.data : asString(value);
  spend(STEPS_PER_BUFFER);
  scan(4 * text.length);
  return Buffer.from(text, 'latin1');
}

function variant(encoding: Value): { isUrl: boolean; isRaw: boolean } {
  const [, alphabet, raw] = /^(standard|url)(_raw)?$/.exec(asString(encoding)) ?? [];
  if (!alphabet) fail(`unsupported encoding ${mention(encoding)}`);
  return { isUrl: alphabet === 'url', isRaw: raw !== undefined };
}

function encode(data: Value, encoding: Value = 'standard'): string {
  const [{ isUrl, isRaw }, bytes] = [variant(encoding), bufferOf(data)];
  const padded = 4 * Math.ceil(bytes.length / 3);
  allocate(padded);
  const text = bytes.toString(isUrl ? 'base64url' : 'base64');
  return isRaw ? text.slice(0, Math.ceil((bytes.length * 4) / 3)) : text.padEnd(padded, '=');
}

/** Node's decoder skips what it doesn't know, so the text is checked first. */
function decode(data: Value, encoding: Value = 'standard'): string {
  const { isUrl, isRaw } = variant(encoding);
  spend(STEPS_PER_BUFFER + asString(data).length);
  const text = asString(data).replace(/[\r\n]/g, '');
  const digits = isRaw ? text : text.replace(/={1,2}$/, '');
  const stray = digits.search(isUrl ? /[^\w-]/ : /[^A-Za-z\d+/]/);
  if (stray >= 0) fail(`illegal base64 data at input byte ${stray}`);
  if (isRaw ? text.length % 4 === 1 : text.length % 4 !== 0) fail('illegal base64 data: cut short');
  return fresh(Buffer.from(digits, 'base64').toString('latin1'));
}

export const base64 = defineModule('base64', {
  'encode(data, encoding=)': encode,
  'decode(data, encoding=)': decode,
});

function digest(algorithm: string): (data: Value) => string {
  return (data) => fresh(createHash(algorithm).update(bufferOf(data)).digest('hex'));
}

export const hash = defineModule('hash', {
  'md5(data)': digest('md5'),
  'sha1(data)': digest('sha1'),
  'sha256(data)': digest('sha256'),
});
