import { expect, it } from 'vitest';
import { z } from 'zod';
import { fieldOf } from '#contract/reflection/field.js';
import { TypeConverter, withoutNulls } from './types.js';

it.each([
  [z.string().optional(), 'String'],
  [z.array(z.int()), '[Int!]!'],
  [z.enum(['fast-forward']).meta({ id: 'Strategy' }), 'String!'],
  [z.enum(['Draft']).meta({ id: 'Lifecycle' }).describe('A copy'), 'Lifecycle!'],
  [z.record(z.string(), z.string()), 'JSON!'],
  [z.object({ a: z.number() }).nullable(), 'Place'],
])('converts schema %#', (schema, type) => {
  expect(String(new TypeConverter().output(fieldOf(schema, 'output'), 'Place'))).toBe(type);
});

it('refuses a shape that GraphQL lacks, and says where it is', () => {
  const input = z.object({ source: z.union([z.object({ a: z.int() }), z.string()]) });
  expect(() => new TypeConverter().inputFields(input, 'Create')).toThrow(/union at CreateSource/);
});

it('reads null as absent, except where null is a value', () => {
  const item = z.object({ note: z.string().optional(), value: z.unknown().optional() });
  const field = fieldOf(z.object({ items: z.array(item) }), 'input');
  expect(withoutNulls({ items: [{ note: null, value: null }] }, field)).toEqual({
    items: [{ value: null }],
  });
});
