/** Who may bind to what. It is checked when a binding is added or changed, by whatever write. */
import { ProblemError } from '#contract/errors.js';
import type { BindingSummary } from '#core/bindings/resolve.js';
import { describeSource, type SourceRef } from '#core/bindings/source.js';
import { describeFinding } from '#core/findings.js';
import { isAdmin, may, type Caller } from '../access/caller.js';
import { parsePackageRef } from '../lookup.js';
import type { RevisionRecord } from '../ports/records.js';
import type { Tables } from '../ports/store.js';

type Summaries = readonly BindingSummary[] | undefined;

function isAmong(held: Summaries, { digest }: BindingSummary): boolean {
  return held?.some((each) => each.digest === digest && !each.isImported) ?? false;
}

/**
 * Those of a revision from git, whose author has no rights here. They are followed only if its parent
 * had them all: a proposal for one would render, and so vouch for, the others too.
 */
export function importedBindings(found: readonly BindingSummary[], held: Summaries): Summaries {
  if (found.length === 0) return held?.length ? [] : undefined;
  const isKnown = found.every((binding) => isAmong(held, binding));
  return isKnown ? found : found.map((binding) => ({ ...binding, isImported: true }));
}

export function followedBindings({ render }: RevisionRecord): BindingSummary[] {
  return render.bindings?.filter(({ isImported }) => !isImported) ?? [];
}

export class Rights {
  private constructor(
    private readonly caller: Caller | undefined,
    /** Each as `repository/cluster`. */
    private readonly given: ReadonlySet<string>,
  ) {}

  /** For packages in these repositories. With no caller, nothing may be read. */
  static async load(
    tables: Tables,
    caller: Caller | undefined,
    repositories: readonly string[],
  ): Promise<Rights> {
    const given = await tables.clusters.givenTo([...new Set(repositories)]);
    return new Rights(caller, new Set(given.map((each) => `${each.repository}/${each.name}`)));
  }

  /** The words are the same whether or not the source exists. */
  objection(repository: string, ref: SourceRef): string | undefined {
    const { caller } = this;
    const refusal = `${caller?.name ?? 'a disabled user'} may not read ${describeSource(ref)}`;
    if (!caller) return refusal;
    if (ref.package !== undefined)
      return may(caller, 'read', parsePackageRef(ref.package)) ? undefined : refusal;
    if (isAdmin(caller) || this.given.has(`${repository}/${ref.cluster}`)) return undefined;
    return `${refusal}: no such cluster is given to the repository ${repository}`;
  }

  /** `held` are the bindings that the package has already. */
  refusal(repository: string, bindings: Summaries, held: Summaries): ProblemError | undefined {
    const added = bindings?.filter((binding) => !isAmong(held, binding));
    const findings = (added ?? []).flatMap(({ file, name, reads }) =>
      reads.flatMap(({ ref }) => {
        const message = this.objection(repository, ref);
        return message
          ? { severity: 'error' as const, file, resource: `Binding/${name}`, message }
          : [];
      }),
    );
    return findings[0] && new ProblemError('FORBIDDEN', describeFinding(findings[0]), findings);
  }
}
