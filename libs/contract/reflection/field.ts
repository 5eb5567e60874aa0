import { z } from 'zod';

/** Which side of a schema's defaults and transforms is meant. */
export type Direction = 'input' | 'output';

/** A schema without its wrappers, and what the wrappers said. */
export interface Field {
  readonly type: z.core.$ZodType;
  /** The `id` that names the type in OpenAPI and GraphQL. */
  readonly name?: string;
  readonly description?: string;
  readonly optional: boolean;
  readonly nullable: boolean;
  readonly defaultValue?: unknown;
}

/** `.describe()` and `.refine()` copy a schema without its id, so the originals are asked too. */
function nameOf(schema: z.core.$ZodType | undefined): string | undefined {
  return schema && (z.globalRegistry.get(schema)?.id ?? nameOf(schema._zod.parent));
}

function unwrap(schema: z.core.$ZodType, direction: Direction): Field {
  const inner = (wrapped: z.core.$ZodType): Field => fieldOf(wrapped, direction);
  if (schema instanceof z.ZodOptional) return { ...inner(schema.unwrap()), optional: true };
  if (schema instanceof z.ZodNullable) return { ...inner(schema.unwrap()), nullable: true };
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    const { defaultValue } = schema.def;
    return { ...inner(schema.unwrap()), optional: direction === 'input', defaultValue };
  }
  if (schema instanceof z.ZodReadonly || schema instanceof z.ZodNonOptional) {
    return inner(schema.unwrap());
  }
  if (schema instanceof z.ZodPipe) {
    const isInput = direction === 'input' && !(schema.in instanceof z.ZodTransform);
    return inner(isInput ? schema.in : schema.out);
  }
  const admitsAbsence = schema instanceof z.ZodUnknown || schema instanceof z.ZodAny;
  return { type: schema, optional: admitsAbsence, nullable: admitsAbsence };
}

export function fieldOf(schema: z.core.$ZodType, direction: Direction): Field {
  const field = unwrap(schema, direction);
  return {
    ...field,
    name: field.name ?? nameOf(schema),
    description: z.globalRegistry.get(schema)?.description ?? field.description,
  };
}

export function fieldsOf(object: z.ZodObject, direction: Direction): Map<string, Field> {
  const shape: z.core.$ZodShape = object.shape;
  return new Map(Object.entries(shape).map(([key, schema]) => [key, fieldOf(schema, direction)]));
}

/** The words that a field admits, if it admits only some. */
export function choicesOf({ type }: Field): string[] | undefined {
  const values = [...(type._zod.values ?? [])];
  const words = values.filter((value) => typeof value === 'string');
  return words.length > 0 && words.length === values.length ? words : undefined;
}

export type Kind =
  'string' | 'integer' | 'number' | 'boolean' | 'list' | 'object' | 'map' | 'json' | 'other';

export function kindOf(field: Field): Kind {
  const { type } = field;
  if (type instanceof z.ZodNumber) return type.isInt ? 'integer' : 'number';
  if (choicesOf(field)) return 'string';
  const kinds: Partial<Record<string, Kind>> = {
    string: 'string',
    boolean: 'boolean',
    array: 'list',
    object: 'object',
    record: 'map',
    unknown: 'json',
    any: 'json',
    custom: 'json',
    // What `z.json()` is made of.
    lazy: 'json',
  };
  return kinds[type._zod.def.type] ?? 'other';
}

/** The field of a list's items. */
export function itemOf({ type }: Field, direction: Direction): Field | undefined {
  return type instanceof z.ZodArray ? fieldOf(type.element, direction) : undefined;
}
