/** The static rules for the order of parameters and arguments. */
import { StaticFault } from '../errors.js';
import type { Argument, Parameter } from './ast.js';

const ARGUMENT_ORDER = ['positional', 'keyword', '*', '**'];
const ARGUMENT_NAMES = ['positional argument', 'keyword argument', '*args', '**kwargs'];

export function checkArguments(args: readonly Argument[]): void {
  const names = new Set<string>();
  let reached = 0;
  for (const { kind, name, at } of args) {
    const rank = ARGUMENT_ORDER.indexOf(kind);
    if (rank < reached || (rank === reached && kind.startsWith('*'))) {
      throw new StaticFault(
        at,
        `${ARGUMENT_NAMES[rank]} may not follow ${ARGUMENT_NAMES[reached]}`,
      );
    }
    if (names.has(name)) throw new StaticFault(at, `keyword argument "${name}" is repeated`);
    if (kind === 'keyword') names.add(name);
    reached = rank;
  }
}

export function checkParameters(parameters: readonly Parameter[]): void {
  const names = new Set<string>();
  let [afterOptional, afterStar] = [false, false];
  parameters.forEach(({ kind, name, fallback, at }, index) => {
    const refuse = (message: string): never => {
      throw new StaticFault(at, message);
    };
    if (parameters[index - 1]?.kind === '**') refuse('no parameter may follow **kwargs');
    if (name && names.has(name.name)) refuse(`duplicate parameter: ${name.name}`);
    if (kind === '*' && afterStar) refuse('multiple * parameters not allowed');
    if (!name && parameters[index + 1]?.kind !== 'plain') {
      refuse('bare * must be followed by keyword-only parameters');
    }
    if (kind === 'plain' && !fallback && afterOptional && !afterStar) {
      refuse('required parameter may not follow optional');
    }
    if (name) names.add(name.name);
    afterOptional ||= fallback !== undefined;
    afterStar ||= kind === '*';
  });
}
