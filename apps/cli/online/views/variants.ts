import type { Output } from '#contract/operations.js';
import {
  VARIANT_EFFECTS,
  type VariantSet,
  type VariantSetPreview,
} from '#contract/variant-sets.js';
import { describeFinding } from '#core/findings.js';
import { dataText } from '../../output.js';
import { listLines, recordLines, section } from './values.js';

export function variantSetLines({ spec, faults, ...set }: VariantSet): string[] {
  const saved = dataText('yaml', spec).trimEnd().split('\n');
  return [
    ...recordLines(set),
    ...section('Saved as', saved),
    ...section('Targets that give no package', faults),
  ];
}

export function variantSetTable(sets: readonly VariantSet[]): string[] {
  return listLines(
    sets.map(({ repository, name, upstream, counts, faults, problem }) => {
      return { repository, name, upstream, counts, problem: problem ?? faults[0] };
    }),
  );
}

export function savePreviewLines({ changes, staying, faults }: VariantSetPreview): string[] {
  return [
    `${staying} will stay in the set.`,
    ...changes.flatMap(({ effect, count, packages }) => {
      const more = count > packages.length ? [`and ${count - packages.length} more`] : [];
      return section(`${count} ${VARIANT_EFFECTS[effect]}`, [...packages, ...more]);
    }),
    ...section('Targets that give no package, and until they do none leaves', faults),
  ];
}

export function importLines({ sets, leftOut }: Output<'importVariantSets'>): string[] {
  return [
    ...listLines(sets.map(({ name }) => ({ name }))),
    ...section('Left out', leftOut.map(describeFinding)),
  ];
}
