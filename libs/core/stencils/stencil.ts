/** One merge, made with stand-ins in a site's blanks, whose result holds for every site that fits. */
import { isDeepStrictEqual } from 'node:util';
import type { Blame, Origin } from '../blame/origins.js';
import { holdsStandIn } from '../fields/stand-ins.js';
import type { DistinctChange } from '../fleet/distinct-change.js';
import { sameFile, type FileTree, type PackageFile } from '../package/files.js';
import { readPackage } from '../package/package.js';
import { schemasOf } from '../package/schemas.js';
import { definitionsOf } from '../revision/governance.js';
import type { Merged, MergeInput } from '../revision/tasks.js';
import type { SchemaRegistry } from '../schema/registry.js';
import type { Schema } from '../schema/schema.js';
import { SHORT, spellings } from '../secrets/messages.js';
import { copiedInto, PackageSecrets, settingsIn } from '../secrets/package.js';
import { isWholeBlock } from '../yaml/blocks.js';
import type { Node, Scalar } from '../yaml/node.js';
import { fits, isBaseValue, type Blank, type Blanks } from './blanks.js';
import { StandIns, type Filler } from './filling.js';
import { bufferOf, filledFile } from './pattern.js';
import { scalarPlaces } from './places.js';
import { heededWords } from './steps.js';
import { isPlainWord, NUMBER, readableWords, wordsOfTree } from './words.js';

export type ReviewedInput = MergeInput & { readonly review: { readonly package: string } };
export type ReviewedMerge = Merged & { readonly review?: DistinctChange };

type Check = (values: readonly string[]) => boolean;

export function sharedTreesOf({
  base,
  upstream,
  carriedBefore,
  carriedAfter,
}: MergeInput): FileTree[] {
  return carriedBefore && carriedAfter
    ? [base, upstream, carriedBefore, carriedAfter]
    : [base, upstream];
}

const isSigned = (origin: Origin): boolean => origin.kind === 'edit' && origin.by !== undefined;

/** A merge only passes on who made an edit and when, so those are blanks too. */
export function unsignedBlame(blame: Blame): Blame {
  const texts = blame.origins.map((origin) => JSON.stringify(origin));
  const origins = blame.origins.map((origin, at): Origin =>
    isSigned(origin) ? { kind: 'edit', by: String(texts.indexOf(texts[at] ?? '')) } : origin,
  );
  return { ...blame, origins };
}

function resigned(blame: Blame, prior: Blame | undefined): Blame {
  const origins = blame.origins.map((origin) =>
    origin.kind === 'edit' && isSigned(origin)
      ? (prior?.origins[Number(origin.by)] ?? origin)
      : origin,
  );
  return { ...blame, origins };
}

export function withStandIns<Input extends ReviewedInput>(
  input: Input,
  { blanks, pattern }: Blanks,
): Input {
  const standIns = blanks.map(({ standIn }) => standIn);
  const local = new Map(
    [...input.local].map(([path, file]) => {
      const own = pattern.get(path);
      return [path, own?.gaps.length ? filledFile(own, standIns) : file];
    }),
  );
  const name = blanks.find((blank) => blank.kind === 'word' && blank.isPackageName)?.standIn;
  return {
    ...input,
    local,
    baseline: local,
    priors: input.priors?.map((prior) => ({
      ...prior,
      files: local,
      blame: unsignedBlame(prior.blame),
    })),
    review: { ...input.review, package: name ?? input.review.package },
  };
}

/** The values must be as valid as their stand-ins were. Gives nothing where that can't be checked. */
function schemaChecks(
  files: FileTree,
  schemas: SchemaRegistry,
  standIns: StandIns,
): Map<string, Check> | undefined {
  const checks = new Map<string, Check>();
  const schemaIds = new Map<Schema | undefined, number>();
  const holdsStandIn = (node: Node): boolean =>
    node.kind === 'scalar'
      ? standIns.areIn(node.text)
      : !isWholeBlock(node) || standIns.areIn(node.origin?.source.text ?? '');
  for (const resource of readPackage(files).resources) {
    for (const place of scalarPlaces(resource, schemas, [], holdsStandIn)) {
      const { node, schema } = place;
      if (place.isEntangled || !fits(node, node.text, place)) return undefined;
      if (!schemaIds.has(schema)) schemaIds.set(schema, schemaIds.size);
      const fill = standIns.textFiller(node.text);
      checks.set(`${schemaIds.get(schema)} ${node.style} ${node.text}`, (values) =>
        fits(node, fill(values), { schema }),
      );
    }
  }
  return checks;
}

/**
 * Secrets are masked wherever they stand, even inside a word. So a word may neither be a part of one
 * nor hold one, and one that is itself in a Secret must be long enough to be looked for as its stand-in was.
 */
function secretChecks(trees: readonly FileTree[], blanks: readonly Blank[], told: string): Check[] {
  const secrets = [...new Set(new PackageSecrets(trees).values.flatMap(spellings))];
  return blanks.flatMap(({ kind, standIn }, at): Check[] => {
    if (kind === 'number' || secrets.length === 0) return [];
    const isInSecret = secrets.some((secret) => secret.includes(standIn));
    const check: Check = (values) => {
      const word = values[at] ?? '';
      const overlaps = (text: string): boolean =>
        text.includes(word) || (text.length >= SHORT && word.includes(text));
      if (secrets.some(overlaps)) return false;
      if (!isInSecret) return true;
      return (
        word.length >= SHORT && !told.includes(word) && !values.toSpliced(at, 1).some(overlaps)
      );
    };
    return [check];
  });
}

/** A setting that stands in a Secret is masked too, so a site's words may put no other setting there. */
function settingChecks(trees: readonly FileTree[], standIns: StandIns): Check[] {
  return trees.flatMap((files): Check | [] => {
    const secrets = new PackageSecrets([files]);
    const fillers = (nodes: readonly Scalar[]): Filler<string>[] =>
      nodes.map(({ text }) => standIns.textFiller(text));
    const own = fillers(secrets.values.filter(({ text }) => standIns.areIn(text)));
    if (own.length === 0) return [];
    const settings = fillers(settingsIn(files).filter((each) => !secrets.has(each)));
    return (values) => {
      const isCopied = copiedInto(own.map((fill) => fill(values)));
      return !settings.some((fill) => isCopied(fill(values)));
    };
  });
}

/** This is what the merge says in words, besides its changes. */
function messagesOf({ admission }: ReviewedInput, output: ReviewedMerge): string {
  const { render, conflicts, report, review } = output;
  return JSON.stringify([
    admission,
    render,
    conflicts,
    report.notes,
    report.masked,
    review?.change.findings,
  ]);
}

/** Only a number that is carried along is a blank: it is in the files once. */
function carriesNumbers(files: FileTree, blanks: readonly Blank[]): boolean {
  const numbers = blanks.filter(({ kind }) => kind === 'number');
  return numbers.every(({ standIn }) => {
    const holders = [...files.values()].map(bufferOf).filter((bytes) => bytes.includes(standIn));
    return (
      holders.length === 1 && holders[0]?.indexOf(standIn) === holders[0]?.lastIndexOf(standIn)
    );
  });
}

/** A stand-in that became a part of a longer word could spell, for some site, a word that is taken. */
function keepsWordsApart(files: FileTree, blanks: readonly Blank[]): boolean {
  const isApart = (word: string): boolean =>
    !holdsStandIn(word) || blanks.some(({ standIn }) => standIn === word);
  return [...wordsOfTree(files)].every(isApart);
}

export interface Stencil<Output> {
  /** Tells whether these values can't make the merge go another way than it did with the stand-ins. */
  admits(values: readonly string[]): boolean;
  fill(values: readonly string[], input: ReviewedInput): Output;
}

/** `input` holds the stand-ins, and `output` is its result. Gives nothing where that is theirs alone. */
export function stencilOf<Output extends ReviewedMerge>(
  input: ReviewedInput,
  output: Output,
  blanks: readonly Blank[],
): Stencil<Output> | undefined {
  const standIns = new StandIns(blanks);
  const { files, blame, ...reports } = output;
  const trees = [...sharedTreesOf(input), input.local, files];
  const packages = [input.local, files].map(readPackage);
  const heeded = heededWords(packages, input.admission);
  // The review's key is a hash, in which nothing can be filled in.
  const sharesKey = !standIns.dataFiller(output.review?.change);
  if (!heeded || !sharesKey || output.render.status !== 'Succeeded') return undefined;
  if (!carriesNumbers(files, blanks) || !keepsWordsApart(files, blanks)) return undefined;
  const schemas = schemasOf(packages.toReversed(), definitionsOf(input));
  const [before, after] = [input.local, files].map((tree) => schemaChecks(tree, schemas, standIns));
  if (!before || !after) return undefined;

  const told = messagesOf(input, output);
  const checks = [
    ...before.values(),
    ...after.values(),
    ...secretChecks(trees, blanks, told),
    ...settingChecks([input.local, files], standIns),
  ];
  const taken = [...[...trees, ...input.ancestors].map(wordsOfTree), readableWords(told)];
  const isOwnWord = (word: string): boolean =>
    isPlainWord(word) &&
    !taken.some((words) => words.has(word)) &&
    !heeded.some((pattern) => pattern.test(word));
  const fillFiles = standIns.treeFiller(files, input.local);
  const fillReports = standIns.dataFiller(reports) ?? ((): typeof reports => reports);
  return {
    admits: (values) =>
      blanks.every((blank, at) => {
        const value = values[at] ?? '';
        return blank.kind === 'word'
          ? isOwnWord(value) && values.indexOf(value) === at
          : NUMBER.test(value) && !isBaseValue(blank, value);
      }) && checks.every((check) => check(values)),
    fill: (values, { local, priors }) =>
      ({
        ...fillReports(values),
        files: fillFiles(values, local),
        blame: resigned(blame, priors?.[0]?.blame),
      }) as Output,
  };
}

export function sameResult(
  { files, ...rest }: ReviewedMerge,
  { files: others, ...otherRest }: ReviewedMerge,
): boolean {
  const isSame = ([path, file]: [string, PackageFile]): boolean => sameFile(file, others.get(path));
  return (
    files.size === others.size && [...files].every(isSame) && isDeepStrictEqual(rest, otherRest)
  );
}
