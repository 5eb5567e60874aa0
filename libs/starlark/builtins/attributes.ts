import { fail } from '../errors.js';
import { List } from '../values/sequences.js';
import { Dict, StarSet } from '../values/tables.js';
import { Bytes, StarObject, typeOf, type Value } from '../values/value.js';
import { DICT_METHODS, LIST_METHODS, SET_METHODS } from './collection-methods.js';
import { Builtin, type Method, type Methods } from './define.js';
import { BYTES_METHODS, STRING_METHODS } from './string-methods.js';

function methodsOf(value: Value): Methods<never> | undefined {
  if (typeof value === 'string') return STRING_METHODS;
  if (value instanceof Dict) return DICT_METHODS;
  if (value instanceof List) return LIST_METHODS;
  if (value instanceof StarSet) return SET_METHODS;
  return value instanceof Bytes ? BYTES_METHODS : undefined;
}

/** A method of a built-in type, which must be called on that same value. */
export function findMethod(value: Value, name: string): Method<Value> | undefined {
  return methodsOf(value)?.get(name) as Method<Value> | undefined;
}

export function findAttribute(value: Value, name: string): Value | undefined {
  const method = findMethod(value, name);
  if (method) return new Builtin(name, (args, keywords) => method(value, args, keywords), value);
  return value instanceof StarObject ? value.attribute?.(name) : undefined;
}

export function getAttribute(value: Value, name: string): Value {
  const found = findAttribute(value, name);
  return found === undefined ? fail(`${typeOf(value)} has no .${name} field or method`) : found;
}

export function attributeNames(value: Value): string[] {
  const own = value instanceof StarObject ? value.attributeNames?.() : undefined;
  return [...(own ?? methodsOf(value)?.keys() ?? [])].sort();
}
