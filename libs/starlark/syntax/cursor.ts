import { StaticFault } from '../errors.js';
import type { Name } from './ast.js';
import { KINDS, tokenize, type Token } from './lexer.js';

const MAX_NESTING = 200;

export function nestedTooDeeply(at: number): StaticFault {
  return new StaticFault(at, 'depth limit exceeded: the source is nested too deeply', 'depth');
}

/** The parser's place among the tokens. */
export class Cursor {
  private readonly tokens: Generator<Token, never>;
  private nesting = 0;
  token: Token;

  constructor(source: string) {
    this.tokens = tokenize(source);
    this.token = this.tokens.next().value;
  }

  is(...kinds: readonly string[]): boolean {
    return kinds.includes(this.token.kind);
  }

  advance(): Token {
    const { token } = this;
    this.token = this.tokens.next().value;
    return token;
  }

  accept(kind: string): boolean {
    if (this.token.kind !== kind) return false;
    this.advance();
    return true;
  }

  expect(kind: string): Token {
    return this.is(kind) ? this.advance() : this.unexpected(describe(kind));
  }

  name(): Name {
    const { at, value } = this.expect('identifier');
    return { kind: 'name', at, name: typeof value === 'string' ? value : '' };
  }

  /** Items up to a closing token, which is consumed. A comma may follow the last. */
  separated<T>(close: string, item: () => T, items: T[] = []): T[] {
    while (!this.accept(close)) {
      if (items.length > 0) {
        if (!this.accept(',')) this.unexpected(`',' or '${close}'`);
        if (this.accept(close)) break;
      }
      items.push(item());
    }
    return items;
  }

  /** Every recursion of the parser goes through here. */
  nested<T>(parse: () => T): T {
    if (++this.nesting > MAX_NESTING) throw nestedTooDeeply(this.token.at);
    const result = parse();
    this.nesting--;
    return result;
  }

  unexpected(wanted: string): never {
    throw new StaticFault(this.token.at, `got ${describe(this.token.kind)}, want ${wanted}`);
  }
}

function describe(kind: string): string {
  return KINDS.includes(kind) ? kind : `'${kind}'`;
}
