/** What a bulk update was asked to do, and what it did, without the values of Secrets. */
import type { Conflict } from '../merge/outcome.js';
import { maskAt, maskConflict, maskFinding, type ReportedPlace } from '../secrets/places.js';
import { MASK } from '../yaml/masked-text.js';
import type { Difference } from './differences.js';
import type { GroupChange } from './distinct-change.js';
import { localPlaceholder } from './local-sides.js';

interface BulkRequest {
  readonly select: {
    readonly where?: string;
    readonly resources?: { kind?: string; test?: string };
  };
  readonly operation: {
    readonly set?: { select: { kind?: string }; path: string; value?: unknown };
    readonly function?: { config?: unknown; configMap?: unknown };
  };
}

const ALL: ReportedPlace = { isSecret: true };

/** A selector with no kind may select a Secret. */
export function placeOfSet({
  select,
  path,
}: NonNullable<BulkRequest['operation']['set']>): ReportedPlace {
  return { resource: select.kind || 'Secret', path };
}

const CEL_STRING = /("""|'''|"|')(?:\\.|.)*?\1/gs;

/** A test that reads a Secret's values may spell one out. It runs on resources of `kind`. */
export function maskTest(test: string, kind = ''): string {
  const meetsSecrets = /^secret$/i.test(kind) || /\bSecret\b/.test(test);
  if (!/\bstringData\b/.test(test) && !(meetsSecrets && /\bdata\b/.test(test))) return test;
  return test.replace(CEL_STRING, (all) => (/^.Secret.$/.test(all) ? all : `'${MASK}'`));
}

/**
 * Nothing tells where a function will put its config, so that is always masked. So is any value to
 * be set, where the readers are `outsiders` to some of the packages.
 */
export function maskAsked<Given extends BulkRequest>(
  asked: Given,
  readers: 'outsiders' | 'readers',
): Given {
  const { select, operation } = asked;
  const { set, function: call } = operation;
  const { where, resources } = select;
  return {
    ...asked,
    select: {
      ...select,
      where: where && maskTest(where),
      resources: resources && {
        ...resources,
        test: resources.test && maskTest(resources.test, resources.kind ?? 'Secret'),
      },
    },
    operation: {
      ...operation,
      set: set && maskAt(set, ['value'], readers === 'outsiders' ? ALL : placeOfSet(set)),
      function: call && maskAt(call, [call.config === undefined ? 'configMap' : 'config'], ALL),
    },
  };
}

export function maskDifference(difference: Difference): Difference {
  return difference.kind === 'comments' ? difference : maskAt(difference, ['removed', 'added']);
}

/** The placeholder holds no value, and tells the reviewer that each site has its own. */
export function maskSharedConflict(conflict: Conflict): Conflict {
  const masked = maskConflict(conflict);
  const isPlaceholderHidden = masked !== conflict && conflict.local === localPlaceholder(conflict);
  return isPlaceholderHidden ? { ...masked, local: conflict.local } : masked;
}

export function maskGroup({ differences, conflicts, findings }: GroupChange): GroupChange {
  return {
    differences: differences.map(maskDifference),
    conflicts: conflicts.map(maskSharedConflict),
    findings: findings.map(maskFinding),
  };
}
