import { createRequire } from 'node:module';
import { Command } from 'commander';
import { acceptContextOption } from './context-option.js';
import { addHelp } from './help/help.js';
import { acceptOutputOption } from './output.js';
import { operations, VERBS, type Source } from './verbs.js';

/** The words that name a command, past the options that may stand before them. */
function commandWords(args: readonly string[]): string[] {
  const words = args.filter(
    (word, index) =>
      !word.startsWith('-') && !/^(-o|--output|--context)$/.test(args[index - 1] ?? ''),
  );
  return words[0] === 'help' ? words.slice(1) : words;
}

/** The operations come last, since they join the groups that the others declare. */
function allSources(): Source[] {
  const all = new Set([...VERBS.values()].flatMap(({ sources }) => sources));
  all.delete(operations);
  return [...all, operations];
}

function sourcesFor([verb]: readonly string[]): Source[] {
  return verb === undefined ? [] : (VERBS.get(verb)?.sources ?? allSources());
}

/** The whole command line. Given `args`, it loads and holds only what they need. */
export async function createProgram(args?: readonly string[]): Promise<Command> {
  const program = new Command('stemma')
    .description('Publish configuration blueprints, clone them, and rebase the copies.')
    .enablePositionalOptions()
    .helpCommand(true)
    .exitOverride();
  const words = commandWords(args ?? []);
  if (words.length === 0 || args?.[0]?.startsWith('-')) {
    const manifest = createRequire(import.meta.url)('stemma/package.json') as { version: string };
    program.version(manifest.version);
  }
  const sources = args ? sourcesFor(words) : allSources();
  for (const declare of await Promise.all(sources.map((load) => load())))
    declare(program, VERBS.has(words[0] ?? '') ? words : []);
  // With no command below it, the parser would take no words as nothing to do.
  if (program.commands.length === 0) for (const name of VERBS.keys()) program.command(name);

  acceptContextOption(program, (verb) => !VERBS.get(verb.name())?.isLocal);
  acceptOutputOption(program);
  addHelp(program);
  return program;
}
