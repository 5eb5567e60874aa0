import type { ReactNode } from 'react';
import { Variant, type VariantSet, type VariantSetKey } from '#contract/variant-sets.js';
import { Badge, toneOf } from '../../ui/badge.js';
import type { Part } from '../../ui/meter.js';
import { count } from '../../ui/text.js';

export const STATES = Variant.shape.state.options;

export function setAddress({ repository, name }: VariantSetKey): string {
  return `/variant-sets/${repository}/${name}`;
}

export function stateParts({ counts }: VariantSet): Part[] {
  return STATES.flatMap((name) => {
    const size = counts[name];
    return size ? { name, size, tone: name === 'Updating' ? undefined : toneOf(name) } : [];
  });
}

export function SetTroubles({ set }: { set: VariantSet }): ReactNode {
  const { problem, faults, reconciling } = set;
  return (
    <>
      {problem && <Badge tone="danger">Stopped</Badge>}
      {faults.length > 0 && <Badge tone="warning">{count(faults.length, 'fault')}</Badge>}
      {reconciling && <Badge tone="info">Reconciling</Badge>}
    </>
  );
}
