/** The syntax tree. `at` is the offset that errors name: an operator, a bracket or a keyword. */
import type { Value } from '../values/value.js';

type Located<Kind extends string, Fields = unknown> = Readonly<{ kind: Kind; at: number } & Fields>;

export type Name = Located<'name', { name: string }>;
export type Binary = Located<'binary', { operator: string; left: Expression; right: Expression }>;
export type Call = Located<'call', { callee: Expression; args: readonly Argument[] }>;
type Index = Located<'index', { object: Expression; index: Expression }>;
type Dot = Located<'dot', { object: Expression; name: string }>;
type Slice = Located<'slice', { object: Expression; bounds: readonly Expression[] }>;
type Display = Located<'list' | 'tuple', { items: readonly Expression[] }>;
export type DictEntry = Readonly<{ at: number; key: Expression; value: Expression }>;

export type Comprehension = Located<
  'comprehension',
  { body: Expression | DictEntry; clauses: readonly Clause[] }
>;

export type Clause =
  | Located<'for', { target: Expression; subject: Expression }>
  | Located<'if', { subject: Expression }>;

export type Argument = Located<
  'positional' | 'keyword' | '*' | '**',
  { name: string; value: Expression }
>;

/** A bare `*` has no name. */
export type Parameter = Located<'plain' | '*' | '**', { name?: Name; fallback?: Expression }>;

/** A `lambda`, or the value that a `def` assigns. */
export type FunctionLiteral = Located<
  'function',
  { name: string; parameters: readonly Parameter[]; body: readonly Statement[] }
>;

export type Expression =
  | Name
  | Located<'literal', { value: Value }>
  | Display
  | Located<'dict', { entries: readonly DictEntry[] }>
  | Comprehension
  | Located<'unary', { operator: string; operand: Expression }>
  | Binary
  | Located<'conditional', { test: Expression; then: Expression; otherwise: Expression }>
  | Call
  | Index
  | Dot
  | Slice
  | FunctionLiteral;

export type Block = readonly Statement[];
export type Branch = Readonly<{ test: Expression; body: Block }>;
export type Update = Located<'update', { operator: string; target: Expression; value: Expression }>;
export type Load = Located<'load', { module: string; names: readonly LoadedName[] }>;
export type LoadedName = Readonly<{ local: Name; original: string }>;

export type Statement =
  | Located<'expression' | 'return', { value: Expression }>
  | Located<'assign', { target: Expression; value: Expression }>
  | Update
  | Located<'if', { branches: readonly Branch[]; otherwise: Block }>
  | Located<'for', { target: Expression; subject: Expression; body: Block }>
  | Located<'while', Branch>
  | Located<'break' | 'continue' | 'pass'>
  | Load;

export function none(at: number): Expression {
  return { kind: 'literal', at, value: null };
}
