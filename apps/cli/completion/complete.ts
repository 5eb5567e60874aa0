/** `stemma __complete WORDS…`: what the last word may become, one a line, with a tab before its help. */
import type { Argument, Command, Option } from 'commander';
import { pathOf } from '../help/derived.js';
import { createProgram } from '../program.js';
import { VERBS } from '../verbs.js';
import type { NameKind } from './names.js';

const FILES = ':files';
const PATH_NAMES = /^(dirs?|folder|file|source|destination|base|overlays|target|out|kubeconfig)$/;
const REF_NAMES = /^(revision|package|upstream|ref|scope|against|to|revision id)$/;

interface Place {
  readonly command: Command;
  readonly option?: Option;
  readonly argument?: Argument;
  readonly context?: string;
}

/** Where the parser would stand after these words. */
function placeAfter(program: Command, words: readonly string[]): Place {
  let [command, position] = [program, 0];
  let option: Option | undefined;
  let context: string | undefined;
  for (const word of words) {
    const child = command.commands.find((each) => each.name() === word);
    if (option) {
      if (option.flags === '--context <name>') context = word;
      option = undefined;
    } else if (word.startsWith('-')) {
      option = command.options.find((it) => it.required && [it.long, it.short].includes(word));
    } else if (child) command = child;
    else position++;
  }
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[position] ?? (last?.variadic ? last : undefined);
  return { command, option, argument, context };
}

function kindOf(path: string, name: string): NameKind | undefined {
  const inGroup = `${path.split(' ')[0]} ${name}`;
  if (name === 'context' && !VERBS.get(path)?.isLocal) return 'context';
  if (name === 'repository' || inGroup === 'repo name') return 'repository';
  return REF_NAMES.test(name) || REF_NAMES.test(inGroup) ? 'ref' : undefined;
}

async function valuesFor(
  { command, option, argument, context }: Place,
  word: string,
): Promise<string[]> {
  const slot = option ?? argument;
  if (!slot) return [];
  if (slot.argChoices) return slot.argChoices;
  if (option ? /<(dir|file|path)>/.test(option.flags) : PATH_NAMES.test(slot.name()))
    return [FILES];
  const kind = kindOf(pathOf(command), slot.name());
  if (!kind) return [];
  const { namesOf } = await import('./names.js');
  const names = await namesOf(kind, word, context).catch(() => []);
  return argument?.defaultValue === '.' && !option ? [...names, FILES] : names;
}

async function candidates(place: Place, word: string): Promise<string[]> {
  const { command, option } = place;
  if (!option && word.startsWith('-')) {
    const options = command.createHelp().visibleOptions(command);
    return options.map(({ long, description }) => `${long}\t${description}`);
  }
  if (option || command.commands.length === 0) return valuesFor(place, word);
  return command.parent
    ? command.commands.map((child) => `${child.name()}\t${child.description()}`)
    : [...VERBS].map(([name, { summary }]) => `${name}\t${summary}`);
}

export async function complete(words: readonly string[]): Promise<string[]> {
  const [before, word = ''] = [words.slice(0, -1), words.at(-1)];
  const all = await candidates(placeAfter(await createProgram(before), before), word);
  return all.filter((line) => line === FILES || line.startsWith(word));
}
