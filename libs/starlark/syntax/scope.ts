/** Resolves each name to a slot in the frame of a function or of the module. */
import { StaticFault } from '../errors.js';
import type { Block, Expression, Name } from './ast.js';

export interface Variable {
  /** How many enclosing functions out its frame is. */
  readonly hops: number;
  readonly slot: number;
  readonly isGlobal: boolean;
}

/** The module, a function or a comprehension. A comprehension's slots are in the frame around it. */
export class Scope {
  readonly slots = new Map<string, number>();
  /** The globals that the top level has bound so far. */
  private readonly bound = new Set<string>();

  constructor(
    private readonly parent?: Scope,
    readonly frame: { size: number } = { size: 0 },
  ) {}

  /** Gives a slot to a name, or to each name that an assignment's target binds. */
  declare(target: Expression): void {
    if (target.kind === 'name' && !this.slots.has(target.name)) {
      this.slots.set(target.name, this.frame.size++);
    } else if (target.kind === 'list' || target.kind === 'tuple') {
      for (const item of target.items) this.declare(item);
    }
  }

  /** A name that is bound anywhere in a block is local to the whole of it. */
  declareAll(block: Block): void {
    for (const statement of block) {
      if ('target' in statement) this.declare(statement.target);
      if ('body' in statement) this.declareAll(statement.body);
      if (statement.kind === 'load') statement.names.forEach(({ local }) => this.declare(local));
      if (statement.kind !== 'if') continue;
      for (const { body } of statement.branches) this.declareAll(body);
      this.declareAll(statement.otherwise);
    }
  }

  /** The slot that an assignment in this scope writes. */
  bind({ name, at }: Name): number {
    const slot = this.slots.get(name);
    if (slot === undefined) throw new StaticFault(at, `cannot assign to ${name}`);
    this.bound.add(name);
    return slot;
  }

  /** Until the top level binds a global, the name there still means the built-in that it hides. */
  lookUp(name: string): Variable | undefined {
    return this.parent || this.bound.has(name) ? this.find(name, 0) : undefined;
  }

  private find(name: string, hops: number): Variable | undefined {
    const slot = this.slots.get(name);
    if (slot !== undefined) return { hops, slot, isGlobal: !this.parent };
    return this.parent?.find(name, this.parent.frame === this.frame ? hops : hops + 1);
  }
}
