/** Who or what made each change of a diff, from the revision's blame and its merge report. */
import { ArrowDownToLine, Cable, SquareFunction, User } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Blame, FieldOrigin } from '#contract/blame.js';
import type { MergeReport } from '#contract/merges.js';
import type { ChangeAt, FileDiff, Place } from '../../diff/file-diffs.js';
import { Badge } from '../../ui/badge.js';

export type OriginKind = FieldOrigin['kind'];

export interface Origin {
  readonly kind: OriginKind;
  readonly name: string;
}

export const ORIGIN_LOOKS = {
  edit: { tone: 'info', icon: User, word: 'Person' },
  function: { tone: 'violet', icon: SquareFunction, word: 'Function' },
  binding: { tone: 'success', icon: Cable, word: 'Binding' },
  upstream: { tone: 'neutral', icon: ArrowDownToLine, word: 'Upstream' },
} as const;

export function originOf(origin: FieldOrigin): Origin {
  const { kind, by, function: name, binding, revision, carriedFrom } = origin;
  const [upstream, source] = [revision, carriedFrom].map((link) => link?.ref.split('/').at(-1));
  const edit = source && by ? `${source}, by ${by}` : by;
  const names = { edit, function: name, binding, upstream };
  return { kind, name: names[kind] ?? ORIGIN_LOOKS[kind].word };
}

export function OriginBadge({ kind, name }: Origin): ReactNode {
  const { tone, icon, word } = ORIGIN_LOOKS[kind];
  return (
    <Badge tone={tone} icon={icon} title={word}>
      <span className="unseen">{word}: </span>
      {name}
    </Badge>
  );
}

const UPSTREAM: Origin = { kind: 'upstream', name: 'upstream' };
/** A rebase moves these fields of the Kptfile, which have no blame. */
const POINTER = /^upstream(Lock)?\b/;

export function isWithin(path: string | undefined, outer: string | undefined): boolean {
  if (outer === undefined) return true;
  return path !== undefined && path.startsWith(outer) && /^($|[.[])/.test(path.slice(outer.length));
}

const LAST_STEP = /(?:\[(?:'(?:[^'\\]|\\.)*'|[^\]'])*\]|\.?[^.[\]]+)$/;

function distinct(origins: readonly FieldOrigin[]): Origin[] {
  const all = origins.map(originOf);
  return [...new Map(all.map((each) => [`${each.kind} ${each.name}`, each])).values()];
}

export class Origins {
  constructor(
    private readonly blame: Blame['items'] = [],
    private readonly report?: MergeReport,
    /** Where the diff is against the parent, only this revision's edits can be in it. */
    private readonly editedIn?: string,
  ) {}

  at(change: ChangeAt): Origin[] {
    const { file, resource, path, before, after } = change;
    const blamed = this.blame.filter(
      (each) => each.file === file && (resource === undefined || each.resource === resource),
    );
    const fields = blamed.flatMap((each) => each.fields);
    const isRemoval = before !== undefined && after === undefined;
    // A diff gives both sides of a list only where its items changed places.
    const isReorder = Array.isArray(before) && Array.isArray(after);
    if (!isRemoval && !isReorder) {
      const held = fields.filter((field) => isWithin(field.path, path));
      return held.length > 0 ? distinct(held.map(({ origin }) => origin)) : this.reported(change);
    }

    // What now stands at the path is not what changed.
    const reported = this.reported(change, isRemoval);
    if (reported.length > 0) return reported;
    const holder = isRemoval ? path?.replace(LAST_STEP, '') : path;
    // A map or list that is left empty is a field.
    const origins = [...fields, ...blamed.flatMap(({ rearranged }) => rearranged)]
      .flatMap((each) => (each.path === holder ? each.origin : []))
      .filter(
        ({ kind, revision }) => kind !== 'edit' || !this.editedIn || revision?.id === this.editedIn,
      );
    return distinct(origins);
  }

  private reported({ file, resource, path }: Place, isRemoval = false): Origin[] {
    if (this.report && resource?.startsWith('Kptfile/') && POINTER.test(path ?? ''))
      return [UPSTREAM];
    const isHere = (each: Place & { change: string }): boolean =>
      each.file === file &&
      each.resource === resource &&
      isWithin(path, each.path) &&
      (!isRemoval || each.path !== path || each.change === 'removed');
    const name = this.report?.fromFunctions.find(isHere)?.function;
    if (name !== undefined) return [{ kind: 'function', name }];
    return this.report?.fromUpstream.some(isHere) ? [UPSTREAM] : [];
  }

  atLine(file: string, line: number): Origin | undefined {
    const field = this.blame
      .flatMap((each) => (each.file === file ? each.fields : []))
      .find((each) => each.line === line);
    return field && originOf(field.origin);
  }

  /** Leaves out only what is known to come from elsewhere. */
  narrow(files: readonly FileDiff[], kind: OriginKind): FileDiff[] {
    const keeps = (place: ChangeAt): boolean => {
      const origins = this.at(place);
      return origins.length === 0 || origins.some((origin) => origin.kind === kind);
    };
    return files.flatMap((diff) => {
      const { file } = diff;
      const resources = diff.resources.flatMap((each) => {
        const { resource } = each;
        const fields = each.fields.filter((field) => keeps({ file, resource, ...field }));
        const isKept = each.fields.length > 0 ? fields.length > 0 : keeps({ file, resource });
        return isKept ? { ...each, fields } : [];
      });
      return diff.resources.length === 0 || resources.length > 0 ? { ...diff, resources } : [];
    });
  }
}
