import { getIntrospectionQuery, parse } from 'graphql';
import { expect, it } from 'vitest';
import { checkLimits } from './limits.js';
import { buildSchema } from './schema.js';

const schema = buildSchema();
const repeat = (count: number, part: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => part(n)).join(' ');
const nested = (pages: string) =>
  `listPackages${pages} { nodes { revisions${pages} { nodes { id } } } }`;
const doubling = (body: string) =>
  `${repeat(60, (n) => `fragment f${n} on Query { ...f${n + 1} ...f${n + 1} }`)} fragment f60 on Query { ${body} }`;

it.each([
  ['introspection', getIntrospectionQuery()],
  [
    'a full page with relations',
    '{ listPackages(limit: 1000) { items { latest { id } upstream { id } } } }',
  ],
  ['nested pages of the usual size', `{ ${nested('')} }`],
  ['a cycle, which validation explains', '{ ...a } fragment a on Query { ...a ...unknown }'],
])('lets through %s', (_name, query) => {
  expect(() => checkLimits(schema, parse(query), {})).not.toThrow();
});

it('cuts the default pages of relations only as far as the query needs', () => {
  const sizeFor = (query: string) => checkLimits(schema, parse(query), {});
  const three = (fields: string) =>
    `{ listRepositories { nodes { packages { nodes { revisions { nodes { ${fields} } } } } } } }`;
  expect(sizeFor(`{ ${nested('')} }`)).toBeUndefined();
  expect(sizeFor(three('ref lifecycle'))).toBe(10);
  expect(sizeFor(three('ref upstream { ref } parent { ref }'))).toBe(5);
});

it.each([
  [
    'page sizes, multiplied',
    `{ ${nested('(first: 200)')} }`,
    {},
    /costs 444301, over the cost limit of 300000/,
  ],
  [
    'a size in a variable',
    `query ($n: Int) { ${nested('(limit: $n)')} }`,
    { n: 200 },
    /costs 444301/,
  ],
  [
    "a variable's default",
    `query ($n: Int = 200) { ${nested('(limit: $n)')} }`,
    {},
    /costs 444301/,
  ],
  ['a size beside a null one', `{ ${nested('(limit: null, first: 200)')} }`, {}, /costs 444301/],
  [
    'aliases',
    `{ ${repeat(30, (n) => `a${n}: listPackages(limit: 1000) { next }`)} }`,
    {},
    /cost limit/,
  ],
  [
    'each use of a fragment',
    `{ ${repeat(30, (n) => `a${n}: getRepository(name: "a") { ...f }`)} }
     fragment f on Repository { ... on Repository { packages(first: 1000) { next } } }`,
    {},
    /cost limit/,
  ],
  [
    'depth, through a fragment',
    `{ getRevision(id: "a") { ...f } } fragment f on Revision { ${'parent { '.repeat(14)} id ${'}'.repeat(14)} }`,
    {},
    /id is nested past the depth limit of 15/,
  ],
  [
    'fragments that double',
    `{ ...f0 } ${doubling('__typename')}`,
    undefined,
    /limit of 2000 fields/,
  ],
  [
    'the same, unused',
    `{ __typename } ${doubling('__typename')}`,
    undefined,
    /limit of 2000 fields/,
  ],
])('counts %s', (_name, query, variables, message) => {
  expect(() => checkLimits(schema, parse(query), variables)).toThrow(message);
});
