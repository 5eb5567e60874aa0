/** How built-in functions, methods and modules are declared, and how they check their arguments. */
import { fail, Fault } from '../errors.js';
import { numberOf } from '../values/floats.js';
import { mention } from '../values/repr.js';
import { isInt, StarObject, Struct, typeOf } from '../values/value.js';
import type { Keywords, Value } from '../values/value.js';

export type Method<Self> = (self: Self, args: readonly Value[], keywords: Keywords) => Value;
export type Methods<Self> = ReadonlyMap<string, Method<Self>>;

/**
 * Bodies by signature, such as `sorted(iterable, key=, reverse=)`. `x?` is optional, and `x=` is
 * also a keyword; once one is, all are. A body gives its optional parameters their defaults.
 */
type Declarations<Leading extends unknown[]> = Record<
  string,
  (...args: [...Leading, ...Value[]]) => Value | void
>;

export class Builtin extends StarObject {
  readonly type = 'builtin_function_or_method';

  constructor(
    readonly name: string,
    override readonly call: (args: readonly Value[], keywords: Keywords) => Value,
    private readonly receiver?: Value,
  ) {
    super();
  }

  override describe(): string {
    if (this.receiver === undefined) return `<built-in function ${this.name}>`;
    return `<built-in method ${this.name} of ${typeOf(this.receiver)} value>`;
  }

  override references(): Iterable<Value | undefined> {
    return [this.receiver];
  }
}

/** Puts a built-in's name before its own complaints, and not before those of code that it called. */
export function named<Self>(name: string, method: Method<Self>): Method<Self> {
  return (self, args, keywords) => {
    try {
      return method(self, args, keywords);
    } catch (error) {
      if (error instanceof Fault && !error.limit && error.calls.length === 0) {
        error.message = `${name}: ${error.message}`;
      }
      throw error;
    }
  };
}

export function methods<Self>(declarations: Declarations<[Self]>, prefix = ''): Methods<Self> {
  const entries = Object.entries(declarations).map(([signature, body]) => {
    const [name = '', ...parameters] = signature.match(/\w+[?=]?/g) ?? [];
    const bind = binder(parameters);
    const method: Method<Self> = (self, args, keywords) =>
      body(self, ...bind(args, keywords)) ?? null;
    return [name, named(prefix + name, method)] as const;
  });
  return new Map(entries);
}

export function functions(declarations: Declarations<[]>, prefix = ''): [string, Builtin][] {
  const bodies: Declarations<[null]> = {};
  for (const [signature, body] of Object.entries(declarations)) {
    bodies[signature] = (_, ...args) => body(...args);
  }
  return Array.from(methods(bodies, prefix), ([name, method]) => [
    name,
    new Builtin(name, (args, keywords) => method(null, args, keywords)),
  ]);
}

/** A function of any number of arguments, whose keywords are as in a signature. */
export function variadic(
  name: string,
  keywordNames: readonly string[],
  body: (args: readonly Value[], ...options: Value[]) => Value,
): Builtin {
  const bind = binder(keywordNames.map((keyword) => `${keyword}=`));
  const method = named<null>(name, (_, args, keywords) => body(args, ...bind([], keywords)));
  return new Builtin(name, (args, keywords) => method(null, args, keywords));
}

export function defineModule(
  name: string,
  declarations: Declarations<[]>,
  constants: Readonly<Record<string, Value>> = {},
): Struct {
  const members = [...functions(declarations, `${name}.`), ...Object.entries(constants)];
  return new Struct(new Map(members), 'module');
}

/** The result has a hole wherever an optional argument was left out. */
function binder(
  parameters: string[],
): (args: readonly Value[], keywords: Keywords) => readonly Value[] {
  const names = parameters.map((parameter) => parameter.replace(/[?=]/, ''));
  const required = parameters.filter((parameter) => !/[?=]/.test(parameter)).length;
  const takesKeywords = parameters.some((parameter) => parameter.endsWith('='));
  return (args, keywords) => {
    if (args.length > names.length) {
      fail(
        `got ${args.length} arguments, want ${required < names.length ? 'at most ' : ''}${names.length}`,
      );
    }
    if (keywords.length === 0 && args.length >= required) return args;
    const bound = [...args];
    for (const [keyword, value] of keywords) {
      const index = takesKeywords ? names.indexOf(keyword) : -1;
      if (index < 0) fail(`unexpected keyword argument ${mention(keyword)}`);
      if (bound[index] !== undefined) fail(`got multiple values for parameter ${keyword}`);
      bound[index] = value;
    }
    const missing = names.slice(0, required).find((_, index) => bound[index] === undefined);
    return missing === undefined ? bound : fail(`missing argument for ${missing}`);
  };
}

export function mismatch(value: Value, wanted: string): never {
  return fail(`got ${typeOf(value)}, want ${wanted}`);
}

export function asString(value: Value): string {
  return typeof value === 'string' ? value : mismatch(value, 'string');
}

export function asInt(value: Value): number {
  if (typeof value === 'number') return value;
  return isInt(value) ? fail(`${mention(value)} is out of range`) : mismatch(value, 'int');
}

export function asNumber(value: Value): number {
  return numberOf(value) ?? mismatch(value, 'float or int');
}
