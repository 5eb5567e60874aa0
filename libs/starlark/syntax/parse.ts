import { StaticFault } from '../errors.js';
import { none, type Block, type Branch, type LoadedName, type Statement } from './ast.js';
import { Cursor } from './cursor.js';
import {
  parseExpressions,
  parseLoopVariables,
  parseParameters,
  parseTest,
} from './parse-expression.js';

const UPDATES = '+= -= *= /= //= %= &= |= ^= <<= >>='.split(' ');

export function parse(source: string): Block {
  return parseUntil(new Cursor(source), 'end of file');
}

function parseUntil(cursor: Cursor, end: string): Block {
  const block: Statement[] = [];
  while (!cursor.accept(end)) {
    const compound = parseCompound(cursor);
    if (compound) block.push(compound);
    else parseLine(cursor, block);
  }
  return block;
}

function parseSuite(cursor: Cursor): Block {
  cursor.expect(':');
  if (!cursor.accept('newline')) return parseLine(cursor, []);
  cursor.expect('indent');
  return cursor.nested(() => parseUntil(cursor, 'outdent'));
}

function parseCompound(cursor: Cursor): Statement | undefined {
  const { at } = cursor.token;
  if (cursor.accept('def')) {
    const target = cursor.name();
    cursor.expect('(');
    const parameters = parseParameters(cursor, ')');
    const body = parseSuite(cursor);
    const value = { kind: 'function', at, name: target.name, parameters, body } as const;
    return { kind: 'assign', at, target, value };
  }
  if (cursor.accept('for')) {
    const target = parseLoopVariables(cursor);
    return { kind: 'for', at, target, subject: parseExpressions(cursor), body: parseSuite(cursor) };
  }
  if (cursor.accept('while')) return { kind: 'while', at, ...parseBranch(cursor) };
  if (!cursor.accept('if')) return undefined;
  const branches = [parseBranch(cursor)];
  while (cursor.accept('elif')) branches.push(parseBranch(cursor));
  return { kind: 'if', at, branches, otherwise: cursor.accept('else') ? parseSuite(cursor) : [] };
}

function parseBranch(cursor: Cursor): Branch {
  return { test: parseTest(cursor), body: parseSuite(cursor) };
}

function parseLine(cursor: Cursor, block: Statement[]): Block {
  do block.push(parseSimple(cursor));
  while (cursor.accept(';') && !cursor.is('newline'));
  cursor.expect('newline');
  return block;
}

function parseSimple(cursor: Cursor): Statement {
  const { at } = cursor.token;
  for (const kind of ['break', 'continue', 'pass'] as const) {
    if (cursor.accept(kind)) return { kind, at };
  }
  if (cursor.accept('load')) return parseLoad(cursor, at);
  if (cursor.accept('return')) {
    const value = cursor.is('newline', ';') ? none(at) : parseExpressions(cursor);
    return { kind: 'return', at, value };
  }
  const target = parseExpressions(cursor);
  if (!cursor.is('=', ...UPDATES)) return { kind: 'expression', at, value: target };
  const sign = cursor.advance();
  const parts = { at: sign.at, target, value: parseExpressions(cursor) };
  if (sign.kind === '=') return { kind: 'assign', ...parts };
  return { kind: 'update', operator: sign.kind.slice(0, -1), ...parts };
}

function parseLoad(cursor: Cursor, at: number): Statement {
  cursor.expect('(');
  const module = parseString(cursor);
  if (!cursor.is(')')) cursor.expect(',');
  const names = cursor.separated(')', () => parseLoadedName(cursor));
  if (names.length === 0) throw new StaticFault(at, 'load statement must import at least 1 symbol');
  return { kind: 'load', at, module, names };
}

function parseLoadedName(cursor: Cursor): LoadedName {
  const { at } = cursor.token;
  const alias = cursor.is('identifier') ? cursor.name() : undefined;
  if (alias) cursor.expect('=');
  const original = parseString(cursor);
  return { local: alias ?? { kind: 'name', at, name: original }, original };
}

function parseString(cursor: Cursor): string {
  const { value } = cursor.token;
  if (typeof value !== 'string' || !cursor.accept('literal')) cursor.unexpected('a string literal');
  return value;
}
