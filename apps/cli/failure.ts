import { CommanderError } from 'commander';
import { EngineError } from '#core/errors.js';
import { describeFinding, type Finding } from '#core/findings.js';
import { coloured } from './colour.js';
import { dataText, indent, printLines, type Format } from './output.js';

/** The code of wrong usage, the one failure that exits 2. */
export const USAGE = 'USAGE';

interface Particulars {
  readonly results?: readonly Finding[];
  /** This tells the user what to do next. */
  readonly hint?: string;
  /** More members for the object that `-o json` and `-o yaml` print. */
  readonly extra?: object;
}

/** A command refuses or fails, for a reason that its user can act on. */
export class CommandError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly particulars: Particulars = {},
  ) {
    super(message);
    this.name = 'CommandError';
  }
}

function toCommandError(error: unknown): CommandError {
  if (error instanceof CommandError) return error;
  if (error instanceof EngineError) {
    return new CommandError(error.code, error.message, { results: error.results });
  }
  if (error instanceof CommanderError) {
    const isHelp = error.code === 'commander.help';
    return new CommandError(
      USAGE,
      isHelp ? 'name a command' : error.message.replace(/^error: /, ''),
    );
  }
  if (!(error instanceof Error)) return new CommandError('INTERNAL', String(error));
  if ('syscall' in error) return new CommandError('SYSTEM', error.message);
  return new CommandError('INTERNAL', error.stack ?? error.message);
}

function describe({ message, particulars: { results = [], hint } }: CommandError): string[] {
  // The message tells of a move already.
  const findings = results.filter(({ code }) => code !== 'MOVED').map(describeFinding);
  const isSaid = findings.length === 1 && findings.every((finding) => message.includes(finding));
  return [
    ...`${coloured('red', 'error:')} ${message}`.split('\n'),
    ...indent(isSaid ? [] : findings),
    ...(hint === undefined ? [] : [hint]),
  ];
}

/** The raw words are read, since wrong usage stops the parser before it reaches the option. */
function formatIn(args: readonly string[]): Format | undefined {
  const joined = args.map((word, index) =>
    /^(-o|--output)$/.test(word) ? `-o${args[index + 1]}` : word,
  );
  return (['json', 'yaml'] as const).find(
    (format) => joined.includes(`-o${format}`) || joined.includes(`--output=${format}`),
  );
}

/** Tells of whatever a command threw, and returns the exit code. */
export function reportFailure(error: unknown, args: readonly string[]): number {
  const isFromParser = error instanceof CommanderError;
  if (isFromParser && error.exitCode === 0) return 0;
  const failure = toCommandError(error);
  if (!isFromParser) printLines(describe(failure), process.stderr);
  const format = formatIn(args);
  if (format) {
    const { results = [], hint, extra } = failure.particulars;
    const { code, message } = failure;
    process.stdout.write(dataText(format, { code, message, results, hint, ...extra }));
  }
  return failure.code === USAGE ? 2 : 1;
}
