/** Finds the words and numbers of a site that a merge takes along without reading them. */
import { STAND_IN_MARK } from '../fields/stand-ins.js';
import { groupBy } from '../group-by.js';
import { candidatesOf, matchResources } from '../merge/match.js';
import { eachSide, type Three } from '../merge/sides.js';
import type { PackageFile } from '../package/files.js';
import { yamlOf, type Package } from '../package/package.js';
import { isKptfile, isPackageContext, nameOf, type Resource } from '../package/resource.js';
import { isDeployed } from '../package/roles.js';
import { isDefinition, type SchemaRegistry } from '../schema/registry.js';
import { violationsOf } from '../schema/violations.js';
import { isWholeBlock } from '../yaml/blocks.js';
import { sameValue } from '../yaml/equality.js';
import { scalar, type Node, type Scalar } from '../yaml/node.js';
import { startIn } from '../yaml/origin.js';
import { plainScalar } from '../yaml/scalar-types.js';
import { bufferOf, patternOf, type Span, type TreePattern } from './pattern.js';
import { scalarPlaces, type ScalarPlace } from './places.js';
import { isPlainWord, WORD, wordsIn, wordsOfFile } from './words.js';

export type Blank =
  | { readonly kind: 'word'; readonly standIn: string; readonly isPackageName: boolean }
  /** With a base's value, the number would be no edit. */
  | {
      readonly kind: 'number';
      readonly standIn: string;
      readonly unit: string;
      readonly bases: readonly (Node | undefined)[];
    };

export interface Blanks {
  readonly blanks: readonly Blank[];
  readonly pattern: TreePattern;
}

export interface BlankSearch {
  /** The site is local in each of these. */
  readonly merges: readonly [Three<Package>, ...Three<Package>[]];
  readonly name: string;
  readonly schemas: SchemaRegistry;
  /** The keys of the context that a policy has rules for. */
  readonly inputs: readonly string[];
  /** Tells whether a word means something apart from this site. */
  readonly isTaken: (word: string) => boolean;
}

/** With a blank's number after it, this fits in 32 bits, and is too long to be in a package by chance. */
export const NUMBER_MARK = '19482736';
const MOST_BLANKS = 100;
/** The engine gives meaning to such values, and to those under such keys. */
const ENGINE_WORD = /^(kind|apiVersion)$|kpt\.dev|stemma\.dev|config\.kubernetes\.io/;
const QUANTITY = /^(0|[1-9]\d{0,8})([a-zA-Z]{0,2})$/;
/** A merge reads such a text as data or as lines. */
const STRUCTURED_TEXT = /\n|^\s*[[{]/;

const AFTER_KEY = /^["']? ?(:(\s|["'[{]|$)|=)/;

const wordStandIn = (blank: number): string => STAND_IN_MARK + String(blank).padStart(2, '0');
const numberStandIn = (blank: number): string => NUMBER_MARK + String(blank).padStart(2, '0');

export function fits(node: Scalar, text: string, { schema }: Pick<ScalarPlace, 'schema'>): boolean {
  const filled = node.style === 'plain' ? plainScalar(text) : scalar(text);
  const isAlike = typeof filled.value === typeof node.value;
  return isAlike && (!schema || violationsOf(filled, schema).length === 0);
}

export function isBaseValue(blank: Blank, value: string): boolean {
  if (blank.kind === 'word') return false;
  const node = plainScalar(value + blank.unit);
  return blank.bases.some((base) => sameValue(node, base));
}

/** Tells whether the value is for a cluster, or a setting that functions only copy. */
function isContent(
  resource: Resource,
  { keys, node }: ScalarPlace,
  inputs: readonly string[],
): boolean {
  const { root } = resource;
  const [first, second = ''] = keys;
  if ([...keys, node.text].some((text) => ENGINE_WORD.test(text))) return false;
  if (first === 'metadata') return true;
  if (isKptfile(resource)) return first === 'pipeline' && keys[2] === 'configMap';
  if (isPackageContext(root)) return !inputs.includes(second);
  if (nameOf(root).kind === 'ConfigMap') return true;
  return isDeployed(resource) && !isDefinition(root) && nameOf(root).group !== 'stemma.dev';
}

/** Spans count in the file's text, which must then be its bytes. An alias would stand in two places. */
function canHoldBlanks(
  file: PackageFile | undefined,
  { file: path, root, frame }: Resource,
): boolean {
  const form = file && yamlOf(path, file).form;
  return form?.encoding === 'utf8' && !form.byteOrderMark && !frame.seal && !root.origin?.linked;
}

interface Found extends Omit<Span, 'blank'> {
  readonly file: string;
  readonly word?: string;
  /** It is in a text or a list that upstream changed too, where a merge may compare its spelling. */
  readonly isContested?: boolean;
  readonly number?: { readonly unit: string; readonly bases: readonly (Node | undefined)[] };
}

/** Upstream has left it alone, so the merge keeps it whatever it is. */
function numberAt(place: ScalarPlace): Omit<Found, 'file'> | undefined {
  const { node, schema, base, identifies, isLeftAlone } = place;
  const [, digits, unit = ''] = QUANTITY.exec(node.text) ?? [];
  const isAmount = schema?.type === 'integer' || schema?.format === 'quantity';
  if (!digits || !isAmount || node.style !== 'plain' || identifies || !isLeftAlone)
    return undefined;
  if (base === 'unknown' || sameValue(base, node)) return undefined;
  return fits(node, numberStandIn(0) + unit, place)
    ? { start: 0, end: digits.length, number: { unit, bases: [base] } }
    : undefined;
}

function wordsAt(
  place: ScalarPlace,
  written: string,
  { isTaken }: BlankSearch,
): Omit<Found, 'file'>[] {
  const { node, identifies, isLeftAlone } = place;
  const { text } = node;
  if (node.style === 'double' && written.includes('\\')) return [];
  const isOwn = (word: string): boolean => !isTaken(word) && isPlainWord(word);
  const words = [...written.matchAll(WORD)].filter(([word]) => isOwn(word));
  // The header of a block scalar may hold a comment.
  if (words.length === 0 || words.length !== wordsIn(text).filter(isOwn).length) return [];
  const generic = text.replace(WORD, (word) => (isOwn(word) ? wordStandIn(0) : word));
  if (!fits(node, generic, place)) return [];
  const isContested = !isLeftAlone && (STRUCTURED_TEXT.test(text) || (identifies && !isOwn(text)));
  return words.flatMap(({ 0: word, index: start }) => {
    const end = start + word.length;
    return isContested && AFTER_KEY.test(written.slice(end, end + 4))
      ? []
      : { word, start, end, isContested };
  });
}

function foundAt(resource: Resource, place: ScalarPlace, search: BlankSearch): Found[] {
  const { node } = place;
  const { origin } = node;
  const shift = origin && startIn(resource.frame, origin.source);
  if (!origin || shift === undefined || place.isEntangled) return [];
  // Such a text may be a Secret's manifest, which is masked by its keys.
  if (node.text.includes('ecret') || !isContent(resource, place, search.inputs)) return [];
  const [file, offset] = [resource.file, shift + origin.start];
  const number = numberAt(place);
  const written = origin.source.text.slice(origin.start, origin.end);
  return (number ? [number] : wordsAt(place, written, search)).map((found) => {
    return { ...found, file, start: offset + found.start, end: offset + found.end };
  });
}

function findIn(sides: Three<Package>, search: BlankSearch): Found[] {
  const { schemas } = search;
  const { base, upstream, local } = eachSide(sides, ({ resources, folders }) =>
    candidatesOf(resources, folders),
  );
  const matches = matchResources(base, upstream, local);
  // A lock follows a copy of its resource, which is known by how many of their values agree.
  const addedKinds = new Set(matches.map((match) => !match.base && match.local?.own.kind));
  return matches.flatMap((match) => {
    const { local: resource, ...others } = eachSide(match, (each) => each?.resource);
    if (!resource || !canHoldBlanks(sides.local.files.get(resource.file), resource)) return [];
    const inherited = new Set(
      others.base?.root.entries.map(({ value }) => value).filter(isWholeBlock),
    );
    const enters = (node: Node): boolean => node.kind !== 'map' || !inherited.has(node);
    // Resources that share a `generateName` are paired by their values too.
    const { kind, name } = nameOf(resource.root);
    const counterparts = addedKinds.has(kind) || name === '' ? [] : [others.base, others.upstream];
    return scalarPlaces(resource, schemas, counterparts, enters).flatMap((place) =>
      foundAt(resource, place, search),
    );
  });
}

/** A value must be fit for a blank in every merge. */
function findAll(search: BlankSearch): Found[] {
  const placeOf = ({ file, start, word }: Found): string => `${start}\0${word}\0${file}`;
  return search.merges
    .map((sides) => findIn(sides, search))
    .reduce((earlier, later) => {
      const places = new Map(later.map((each) => [placeOf(each), each]));
      return earlier.flatMap((found) => {
        const twin = places.get(placeOf(found));
        if (!twin) return [];
        const bases = [found, twin].flatMap(({ number }) => number?.bases ?? []);
        const isContested = [found, twin].some((each) => each.isContested);
        return { ...found, isContested, number: found.number && { ...found.number, bases } };
      });
    });
}

/** A word is a blank only if it stands nowhere else: in no key, comment, path or value that is read. */
function standsOnlyAt(word: string, found: readonly Found[], { files }: Package): boolean {
  const pattern = new RegExp(`(?<![\\w-])${word}(?![\\w-])`, 'g');
  return [...files].every(([path, file]) => {
    if (wordsIn(path).includes(word)) return false;
    if (!wordsOfFile(files, path).has(word)) return true;
    const count = found.filter((each) => each.file === path).length;
    return count > 0 && bufferOf(file).toString().match(pattern)?.length === count;
  });
}

export function findBlanks(search: BlankSearch): Blanks | undefined {
  const [{ local }] = search.merges;
  const blanks: Blank[] = [];
  const spans: (Span & { readonly file: string })[] = [];
  for (const found of groupBy(findAll(search), (each) => each.word ?? each).values()) {
    const [blank, { word, number } = {}] = [blanks.length, found[0]];
    if (number) blanks.push({ kind: 'number', standIn: numberStandIn(blank), ...number });
    else if (
      word &&
      found.some(({ isContested }) => !isContested) &&
      standsOnlyAt(word, found, local)
    )
      blanks.push({
        kind: 'word',
        standIn: wordStandIn(blank),
        isPackageName: word === search.name,
      });
    else continue;
    if (blanks.length > MOST_BLANKS) return undefined;
    for (const { file, start, end } of found) spans.push({ file, blank, start, end });
  }
  const byFile = groupBy(
    spans.sort((a, b) => a.start - b.start),
    ({ file }) => file,
  );
  const files = [...local.files].map(
    ([path, file]) => [path, patternOf(file, byFile.get(path) ?? [], 'utf8')] as const,
  );
  return { blanks, pattern: new Map(files) };
}
