import { StaticFault } from '../errors.js';
import { none } from './ast.js';
import type { Argument, Clause, DictEntry, Expression, Parameter } from './ast.js';
import type { Cursor } from './cursor.js';

/** From the loosest to the tightest. Between operands, `not` can only begin `not in`. */
const LEVELS = [
  'or',
  'and',
  '',
  '== != < > <= >= in not',
  '|',
  '^',
  '&',
  '<< >>',
  '+ -',
  '* / // %',
];
const NOT = 2;
const COMPARISON = 3;
const PRECEDENCE = new Map(
  LEVELS.flatMap((operators, level) => operators.split(' ').map((each) => [each, level] as const)),
);

/** One expression, or several as a tuple without parentheses. */
export function parseExpressions(cursor: Cursor, parse = parseTest): Expression {
  const first = parse(cursor);
  if (!cursor.is(',')) return first;
  const items = [first];
  while (cursor.accept(',')) {
    if (cursor.is('newline', '=', ':', ';', ']', 'in')) {
      throw new StaticFault(cursor.token.at, 'unparenthesized tuple with trailing comma');
    }
    items.push(parse(cursor));
  }
  return { kind: 'tuple', at: first.at, items };
}

export function parseLoopVariables(cursor: Cursor): Expression {
  const target = parseExpressions(cursor, parsePrimary);
  cursor.expect('in');
  return target;
}

export function parseTest(cursor: Cursor): Expression {
  if (cursor.is('lambda')) return parseLambda(cursor, parseTest);
  const then = parseBinary(cursor, 0);
  if (!cursor.is('if')) return then;
  const { at } = cursor.advance();
  const test = parseBinary(cursor, 0);
  cursor.expect('else');
  return { kind: 'conditional', at, test, then, otherwise: cursor.nested(() => parseTest(cursor)) };
}

/** In a comprehension, a following `if` begins the next clause. */
function parseUnconditional(cursor: Cursor): Expression {
  return cursor.is('lambda') ? parseLambda(cursor, parseUnconditional) : parseBinary(cursor, 0);
}

function parseLambda(cursor: Cursor, parseBody: typeof parseTest): Expression {
  const { at } = cursor.advance();
  return cursor.nested(() => {
    const parameters = parseParameters(cursor, ':');
    const body = [{ kind: 'return', at, value: parseBody(cursor) }] as const;
    return { kind: 'function', at, name: 'lambda', parameters, body };
  });
}

export function parseParameters(cursor: Cursor, close: string): Parameter[] {
  return cursor.separated(close, (): Parameter => {
    const { at } = cursor.token;
    if (cursor.accept('**')) return { kind: '**', at, name: cursor.name() };
    if (cursor.accept('*')) {
      return { kind: '*', at, name: cursor.is('identifier') ? cursor.name() : undefined };
    }
    const name = cursor.name();
    return {
      kind: 'plain',
      at,
      name,
      fallback: cursor.accept('=') ? parseTest(cursor) : undefined,
    };
  });
}

function parseBinary(cursor: Cursor, loosest: number): Expression {
  let left = loosest <= NOT && cursor.is('not') ? parseUnary(cursor) : parsePrimary(cursor);
  let previous = -1;
  for (;;) {
    const level = PRECEDENCE.get(cursor.token.kind) ?? -1;
    if (level < loosest) return left;
    const { kind, at } = cursor.advance();
    if (level === COMPARISON && previous === COMPARISON) {
      throw new StaticFault(at, 'comparisons cannot be chained (use parentheses or "and")');
    }
    const operator = kind === 'not' ? `not ${cursor.expect('in').kind}` : kind;
    const right = cursor.nested(() => parseBinary(cursor, level + 1));
    left = { kind: 'binary', at, operator, left, right };
    previous = level;
  }
}

function parseUnary(cursor: Cursor): Expression {
  const { kind: operator, at } = cursor.advance();
  const operand = cursor.nested(() =>
    operator === 'not' ? parseBinary(cursor, NOT) : parsePrimary(cursor),
  );
  return { kind: 'unary', at, operator, operand };
}

function parsePrimary(cursor: Cursor): Expression {
  if (cursor.is('-', '+', '~')) return parseUnary(cursor);
  return cursor.nested(() => {
    let object = parseOperand(cursor);
    for (;;) {
      const { at } = cursor.token;
      if (cursor.accept('.')) object = { kind: 'dot', at, object, name: cursor.name().name };
      else if (cursor.accept('[')) object = parseSubscript(cursor, object, at);
      else if (cursor.accept('(')) {
        const args = cursor.separated(')', () => parseArgument(cursor));
        object = { kind: 'call', at, callee: object, args };
      } else return object;
    }
  });
}

function parseSubscript(cursor: Cursor, object: Expression, at: number): Expression {
  const index = cursor.is(':') ? none(at) : parseExpressions(cursor);
  if (cursor.accept(']')) return { kind: 'index', at, object, index };
  if (!cursor.is(':')) cursor.unexpected("']'");
  const bound = (): Expression =>
    cursor.accept(':') && !cursor.is(':', ']') ? parseTest(cursor) : none(at);
  const bounds = [index, bound(), bound()];
  cursor.expect(']');
  return { kind: 'slice', at, object, bounds };
}

function parseArgument(cursor: Cursor): Argument {
  const { at } = cursor.token;
  for (const kind of ['*', '**'] as const) {
    if (cursor.accept(kind)) return { kind, at, name: '', value: parseTest(cursor) };
  }
  const value = parseTest(cursor);
  if (!cursor.accept('=')) return { kind: 'positional', at, name: '', value };
  if (value.kind !== 'name') throw new StaticFault(at, 'keyword argument must have form name=expr');
  return { kind: 'keyword', at, name: value.name, value: parseTest(cursor) };
}

function parseOperand(cursor: Cursor): Expression {
  const { at, value } = cursor.token;
  if (cursor.is('identifier')) return cursor.name();
  if (cursor.accept('literal')) return { kind: 'literal', at, value };
  if (cursor.accept('(')) return parseParenthesized(cursor, at);
  if (cursor.accept('[')) return parseList(cursor, at);
  return cursor.accept('{') ? parseDict(cursor, at) : cursor.unexpected('an expression');
}

function parseParenthesized(cursor: Cursor, at: number): Expression {
  if (cursor.accept(')')) return { kind: 'tuple', at, items: [] };
  const first = parseTest(cursor);
  if (cursor.accept(')')) return first;
  return { kind: 'tuple', at, items: cursor.separated(')', () => parseTest(cursor), [first]) };
}

function parseList(cursor: Cursor, at: number): Expression {
  if (cursor.accept(']')) return { kind: 'list', at, items: [] };
  const body = parseTest(cursor);
  if (cursor.is('for')) return { kind: 'comprehension', at, body, clauses: clauses(cursor, ']') };
  return { kind: 'list', at, items: cursor.separated(']', () => parseTest(cursor), [body]) };
}

function parseDict(cursor: Cursor, at: number): Expression {
  if (cursor.accept('}')) return { kind: 'dict', at, entries: [] };
  const entry = (): DictEntry => {
    const key = parseTest(cursor);
    return { key, at: cursor.expect(':').at, value: parseTest(cursor) };
  };
  const body = entry();
  if (cursor.is('for')) return { kind: 'comprehension', at, body, clauses: clauses(cursor, '}') };
  return { kind: 'dict', at, entries: cursor.separated('}', entry, [body]) };
}

function clauses(cursor: Cursor, close: string): Clause[] {
  const found: Clause[] = [];
  while (!cursor.accept(close)) {
    const { at } = cursor.token;
    if (cursor.accept('for')) {
      const target = parseLoopVariables(cursor);
      found.push({ kind: 'for', at, target, subject: parseBinary(cursor, 0) });
    } else if (cursor.accept('if')) {
      found.push({ kind: 'if', at, subject: parseUnconditional(cursor) });
    } else cursor.unexpected(`'${close}', 'for' or 'if'`);
  }
  return found;
}
