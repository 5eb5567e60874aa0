/** Puts a site's own values in the places of the stand-ins in a result. */
import { holdsStandIn, STAND_IN_MARK, StandInRead } from '../fields/stand-ins.js';
import { Memo } from '../memoise.js';
import type { FileTree, PackageFile } from '../package/files.js';
import { NUMBER_MARK, type Blank } from './blanks.js';
import { bufferOf, filledFile, patternOf, type Span } from './pattern.js';

export type Filler<T> = (values: readonly string[]) => T;

/** Objects that the results of many stencils share are searched once. */
const withoutStandIns = new Memo<object, true>();

function holdsNumberStandIn(data: unknown): boolean {
  return (
    (typeof data === 'string' || typeof data === 'number') && String(data).includes(NUMBER_MARK)
  );
}

export class StandIns {
  private readonly pattern: RegExp;
  private readonly blanks: ReadonlyMap<string, number>;

  constructor(blanks: readonly Blank[]) {
    this.blanks = new Map(blanks.map(({ standIn }, blank) => [standIn, blank]));
    this.pattern = new RegExp([STAND_IN_MARK + '\\d\\d', ...this.blanks.keys()].join('|'), 'g');
  }

  spansIn(text: string): Span[] {
    return [...text.matchAll(this.pattern)].flatMap(({ 0: standIn, index: start }) => {
      const blank = this.blanks.get(standIn);
      return blank === undefined ? [] : { blank, start, end: start + standIn.length };
    });
  }

  areIn(text: string): boolean {
    return text.search(this.pattern) >= 0;
  }

  textFiller(text: string): Filler<string> {
    const spans = this.spansIn(text);
    const afters = spans.map(({ end }, at) => text.slice(end, spans[at + 1]?.start));
    const head = text.slice(0, spans[0]?.start);
    return (values) =>
      spans.reduce((all, { blank }, at) => `${all}${values[blank]}${afters[at]}`, head);
  }

  /**
   * Gives nothing for data with no stand-in. The parts that have none are shared by all results.
   * Throws `StandInRead` for a number's, which the merge was only to carry along.
   */
  dataFiller<T>(data: T): Filler<T> | undefined {
    if (holdsNumberStandIn(data)) throw new StandInRead();
    if (typeof data === 'string')
      return holdsStandIn(data) ? (this.textFiller(data) as Filler<T>) : undefined;
    if (typeof data !== 'object' || data === null || withoutStandIns.get(data)) return undefined;
    const fillers = Object.entries(data).flatMap(([key, value]: [string, unknown]) => {
      const fill = this.dataFiller(value);
      return fill ? { key, fill } : [];
    });
    if (fillers.length === 0) return void withoutStandIns.set(data, true);
    return (values) => {
      const copy = (Array.isArray(data) ? [...data] : { ...data }) as Record<string, unknown>;
      for (const { key, fill } of fillers) copy[key] = fill(values);
      return copy as T;
    };
  }

  /** A file that the merge left as it was is the site's own, which is hashed and stored already. */
  treeFiller(
    files: FileTree,
    local: FileTree,
  ): (values: readonly string[], own: FileTree) => FileTree {
    type FileFiller = (values: readonly string[], own: FileTree) => PackageFile;
    const fillers = [...files].map(([path, file]): [string, FileFiller] => {
      if (file === local.get(path)) return [path, (_, own) => own.get(path) as PackageFile];
      const spans = this.spansIn(bufferOf(file).toString('latin1'));
      if (spans.length === 0) return [path, () => file];
      const pattern = patternOf(file, spans, 'latin1');
      return [path, (values) => filledFile(pattern, values)];
    });
    return (values, own) => new Map(fillers.map(([path, fill]) => [path, fill(values, own)]));
  }
}
