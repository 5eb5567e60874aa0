/**
 * The fast path of a bulk rebase or carry. Most sites differ only in words and numbers that a merge
 * just takes along: a name, a host, a replica count. Those are a site's blanks, and the sites that fit
 * one pattern share one merge.
 *
 * The first site gives the pattern. The second takes the full path twice, with its own values and
 * with stand-ins, and the two results must agree. Each later site has its values checked and filled
 * in. Anything else takes the full path.
 */
import { inheritanceFrom } from '../control/inheritance.js';
import { EngineError } from '../errors.js';
import { StandInRead } from '../fields/stand-ins.js';
import { KeysMemo } from '../memoise.js';
import { readSides } from '../merge/merge.js';
import { baseName } from '../package/files.js';
import { schemasOf } from '../package/schemas.js';
import { definitionsOf } from '../revision/governance.js';
import { findBlanks, isBaseValue, type Blank, type Blanks, type BlankSearch } from './blanks.js';
import { valuesIn, type Extents } from './pattern.js';
import {
  sameResult,
  sharedTreesOf,
  stencilOf,
  unsignedBlame,
  withStandIns,
  type ReviewedInput,
  type ReviewedMerge,
  type Stencil,
} from './stencil.js';
import { heededWords } from './steps.js';
import { wordsOfTree } from './words.js';

/** Looking for a pattern costs credit, and each site that is filled in earns one. So a fleet of unlike sites soon stops looking. */
const FIRST_CREDIT = 24;
const BYTES_A_CREDIT = 2 ** 16;
const MOST_PATTERNS = 200;
const MOST_PATTERN_BYTES = 16 * 2 ** 20;

const EXTENTS = { word: /^[\w-]+/, number: /^\d+/ };

type Found = Blanks & Pick<BlankSearch, 'isTaken'>;

interface Shape<Output> extends Found {
  readonly extents: Extents;
  /** The prior blame without its signatures, and the package's name where that is no blank. */
  readonly blame: string;
  readonly name: string | undefined;
  stencil?: Stencil<Output> | 'none';
}

interface Site {
  readonly input: ReviewedInput;
  readonly name: string;
  readonly blame: string;
}

function valuesOf(shape: Shape<unknown>, { input, name, blame }: Site): string[] | undefined {
  if (shape.blame !== blame || (shape.name ?? name) !== name) return undefined;
  const values = valuesIn(input.local, shape.pattern, shape.extents);
  // Many sites may have a value of the blueprint's, or of a carry's source. They get a pattern that holds it.
  const isBlank = (blank: Blank, at: number): boolean => {
    const value = values?.[at] ?? '';
    if (blank.kind === 'number') return !isBaseValue(blank, value);
    return blank.isPackageName === (value === name) && !shape.isTaken(value);
  };
  return values && shape.blanks.every(isBlank) ? values : undefined;
}

function blanksOf({ input, name }: Site): Found | undefined {
  const { carriedBefore: base, carriedAfter: upstream, local } = input;
  const sides = readSides(input);
  const carried = base && upstream ? [readSides({ base, upstream, local })] : [];
  const arriving = [sides, ...carried].map((each) => each.upstream);
  const heeded = heededWords([sides.local, ...arriving], input.admission);
  if (!heeded) return undefined;
  const taken = [...sharedTreesOf(input), ...input.ancestors].map(wordsOfTree);
  const isTaken = (word: string): boolean =>
    taken.some((words) => words.has(word)) || heeded.some((each) => each.test(word));
  const blanks = findBlanks({
    merges: [sides, ...carried],
    name,
    schemas: schemasOf([sides.upstream, sides.local, sides.base], definitionsOf(input)),
    inputs: inheritanceFrom(input.ancestors).inputs.map(({ key }) => key),
    isTaken,
  });
  return blanks && { ...blanks, isTaken };
}

/** The sites that one update moves from one base to one upstream. */
class Fleet<Input extends ReviewedInput, Output extends ReviewedMerge> {
  private readonly shapes: Shape<Output>[] = [];
  private readonly seen = new WeakSet<Uint8Array>();
  private heldBytes = 0;
  private credit = FIRST_CREDIT;

  async merge(input: Input, inFull: (input: Input) => Promise<Output>): Promise<Output> {
    const priors = input.priors?.map(({ blame, formerUpstream }) => [
      unsignedBlame(blame),
      formerUpstream,
    ]);
    const site = {
      input,
      name: baseName(input.review.package),
      blame: JSON.stringify(priors ?? []),
    };
    for (const shape of this.shapes) {
      const values = valuesOf(shape, site);
      if (!values) continue;
      const { stencil } = shape;
      if (stencil === 'none' || (stencil && !stencil.admits(values))) return inFull(input);
      if (stencil) {
        this.credit++;
        return stencil.fill(values, input);
      }
      const output = await inFull(input);
      shape.stencil ??= await this.proven(shape, values, input, output, inFull);
      return output;
    }
    const output = await inFull(input);
    if (output.render.status === 'Succeeded') this.learn(site);
    return output;
  }

  /** Gives nothing where this site can't be the witness, so that a later one may. */
  private async proven(
    shape: Shape<Output>,
    values: readonly string[],
    input: Input,
    output: Output,
    inFull: (input: Input) => Promise<Output>,
  ): Promise<Shape<Output>['stencil']> {
    const generic = withStandIns(input, shape);
    try {
      const stencil = stencilOf(generic, await inFull(generic), shape.blanks);
      if (stencil && !stencil.admits(values) && this.credit-- > 0) return undefined;
      return stencil?.admits(values) && sameResult(stencil.fill(values, input), output)
        ? stencil
        : 'none';
    } catch (error) {
      if (error instanceof StandInRead || error instanceof EngineError) return 'none';
      throw error;
    }
  }

  private learn(site: Site): void {
    if (this.credit <= 0 || this.shapes.length >= MOST_PATTERNS) return;
    const files = [...site.input.local.values()].filter(({ bytes }) => !this.seen.has(bytes));
    const size = files.reduce((sum, { bytes }) => sum + bytes.length, 0);
    // The first site brings the files that all share. A later one pays for reading and keeping its own.
    this.credit -= this.shapes.length === 0 ? 1 : 1 + size / BYTES_A_CREDIT;
    this.heldBytes += size;
    const found = this.heldBytes <= MOST_PATTERN_BYTES ? blanksOf(site) : undefined;
    if (!found) return;
    for (const { bytes } of files) this.seen.add(bytes);
    const isNameBlank = found.blanks.some((blank) => blank.kind === 'word' && blank.isPackageName);
    const extents = found.blanks.map(({ kind }) => EXTENTS[kind]);
    this.shapes.push({
      ...found,
      extents,
      blame: site.blame,
      name: isNameBlank ? undefined : site.name,
    });
  }
}

const fleets = new KeysMemo<object>();

/** Gives what `inFull` gives. A fleet is remembered for as long as its upstream's tree is. */
export function mergeInFleet<Input extends ReviewedInput, Output extends ReviewedMerge>(
  input: Input,
  inFull: (input: Input) => Promise<Output>,
): Promise<Output> {
  const {
    base,
    upstream,
    carriedBefore,
    carriedAfter,
    local,
    baseline,
    ancestors,
    priors = [],
    definitions,
    review,
    ...rest
  } = input;
  const isPlain =
    input.mode !== 'refresh' &&
    baseline === local &&
    !input.waivers &&
    priors.length <= 1 &&
    priors.every(({ files }) => files === local) &&
    !Object.values(rest).some((value) => value instanceof Map);
  if (!isPlain) return inFull(input);
  const trees = [upstream, base, carriedBefore, carriedAfter] as const;
  const keys = [...trees, definitions, JSON.stringify(rest), ...ancestors] as const;
  const fleet = fleets.obtain(keys, () => new Fleet()) as Fleet<Input, Output>;
  return fleet.merge(input, inFull);
}
