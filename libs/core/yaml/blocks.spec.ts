import { describe, expect, test } from 'vitest';
import { treeOf } from '../../../test/support/packages.js';
import { leavesOf } from '../blame/leaves.js';
import { readPackage, writePackage } from '../package/package.js';
import { withRoot } from '../package/resource.js';
import { PackageSecrets } from '../secrets/package.js';
import { setString } from './edit.js';
import { nodeAt } from './node.js';
import { lineOf } from './origin.js';
import { parseLeniently, parseYaml } from './parse.js';
import { toJson } from './json.js';

const values = (indent) =>
  Array.from({ length: 60 }, (_, at) => `${indent}key${at}:   'value ${at}' # note\n`).join('');
const resource = (name, kind = 'ConfigMap') =>
  `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: ${name}\ndata:\n${values('  ')}`;
const item = (name, kind) =>
  resource(name, kind)
    .replace(/^(?=.)/gm, '  ')
    .replace('  ', '- ');
const documents = (...names) => names.map((name) => resource(name)).join('---\n');
const list = (...items) => `apiVersion: v1\nkind: List\nitems:\n${items.join('')}`;
const resourcesOf = (text) => readPackage(treeOf({ 'a.yaml': text })).resources;

const FILES = {
  documents: `# head\n---\n\n${documents('a', 'b')}# foot\n--- # next\n# above\n${resource('c')}---\n`,
  'a List': list(item('a'), '# between\n', item('b'), item('c')),
  'twin documents': documents('a', 'a', 'a'),
  'twin values': `${resource('a')}binaryData:\n${values('  ')}---\n${resource('b')}`,
  CRLF: documents('a', 'b', 'c').replaceAll('\n', '\r\n'),
  'mixed line breaks': documents('a', 'b') + `---\n${resource('c')}`.replaceAll('\n', '\r\n'),
  'a document for the full parser': `${documents('a', 'b')}  tabbed: "\t"\n---\n${resource('c')}`,
  'an anchor': `${documents('a', 'b')}  one: &x 1\n  two: *x\n---\n${resource('c')}`,
  'an end marker': `${documents('a', 'b')}...\n---\n${resource('c')}`,
};

describe.each(Object.entries(FILES))('a large file with %s', (_, text) => {
  test('reads as it does when parsed whole', () => {
    const read = ({ documents: all, ...rest }) => ({
      ...rest,
      documents: all.map(({ root, frame }) => [
        toJson(root),
        frame.separator,
        frame.above,
        frame.below,
      ]),
    });
    expect(read(parseLeniently(text, 'a.yaml'))).toEqual(read(parseYaml(text, 'a.yaml')));
  });

  test('tells the line of each field, wherever else its text stands', () => {
    const others = resourcesOf(`\n\n\n${text}`);
    const lines = text.split('\n');
    const found = resourcesOf(text).flatMap(({ root, frame }) =>
      leavesOf(root, undefined).map(({ slot }) => [lineOf(slot, frame), slot.key]),
    );
    const wanted = lines.flatMap((line, at) => {
      const key = /^[- ]*(\w+): +\S/.exec(line)?.[1];
      return key && !(text.includes('kind: List') && at < 2) ? [[at + 1, key]] : [];
    });
    expect(found).toEqual(wanted);
    expect(lineOf(others[0].root.entries[0], others[0].frame)).toBe(wanted[0][0] + 3);
  });

  test('keeps every byte but an edited value’s', () => {
    const pkg = readPackage(treeOf({ 'a.yaml': text }));
    const last = pkg.resources.at(-1);
    const edited = withRoot(last, setString(last.root, ['data', 'key7'], 'new'));
    const files = writePackage({ ...pkg, resources: pkg.resources.with(-1, edited) });
    const at = text.lastIndexOf("'value 7'");
    const wanted = `${text.slice(0, at)}'new'${text.slice(at + "'value 7'".length)}`;
    expect(Buffer.from(files.get('a.yaml').bytes).toString()).toBe(wanted);
  });
});

test('files share the resources, items and large values that they have in common', () => {
  const [a, b, c] = resourcesOf(documents('a', 'b', 'c'));
  const [x, sameB] = resourcesOf(`# other\n${documents('x', 'b', 'z')}`);
  expect(sameB.root).toBe(b.root);
  expect(x.root).not.toBe(a.root);
  expect(nodeAt(x.root, 'data')).toBe(nodeAt(c.root, 'data'));
  const [first, second] = [
    ['a', 'b', 'c'],
    ['c', 'x', 'y'],
  ].map((names) => resourcesOf(list(...names.map((name) => item(name)))));
  expect(second[0].root).toBe(first[2].root);
});

test('a fault in one document names its line in the file', () => {
  const text = `${documents('a', 'b')}---\nkey: [\n---\n${resource('c')}`;
  const faultOf = (parse) => {
    try {
      return parse(text, 'a.yaml');
    } catch ({ results }) {
      return results;
    }
  };
  expect(faultOf(parseLeniently)).toEqual(faultOf(parseYaml));
  expect(faultOf(parseLeniently)[0].line).toBeGreaterThan(130);
});

describe('a resource that has items, and is no List', () => {
  const items = ['s', 's', 't'].map((name) => item(name, 'Secret'));
  const text = `${resource('a')}---\napiVersion: a.org/v1\nkind: Bundle\nmetadata:\n  name: b\nitems:\n${items.join('')}`;

  test('tells the line of each field', () => {
    const { root, frame } = resourcesOf(text)[1];
    const found = leavesOf(root, undefined).filter(({ slot }) => slot.key === 'key7');
    const wanted = text.split('\n').flatMap((line, at) => (/^ {4}key7:/.test(line) ? at + 1 : []));
    expect(found.map(({ slot }) => lineOf(slot, frame))).toEqual(wanted);
  });

  test('has its Secrets masked', () => {
    const files = treeOf({ 'a.yaml': text });
    const masked = new PackageSecrets([files]).maskedText(files, 'a.yaml');
    expect(masked).toBe(text.replace(/(?<=^ {4}key\d+: +)'value \d+'/gm, '***'));
  });
});

test('a Secret among shared blocks is masked where it stands', () => {
  const secret = (text) => text.replaceAll('value', 'hidden');
  const text = `${documents('a', 'b')}---\n${secret(resource('s', 'Secret'))}---\n${list(item('c'), secret(item('t', 'Secret')))}`;
  const files = treeOf({ 'a.yaml': text });
  const masked = new PackageSecrets([files]).maskedText(files, 'a.yaml');
  expect(masked).toBe(text.replace(/'hidden \d+'/g, '***'));
});
